/* Moves a rank's part of a distributed array to or from the host in blocks. One block travels while
 * the caller has the next:
 *
 *     struct sb_transfer store = sb_begin_store(&array, &staging);
 *     for (struct sb_block block; sb_transfer_next(&store, &block);)
 *         use block.data;
 *
 * The array is [planes][rows][row], and its rows are contiguous in memory. The arrays of a batch
 * count as further planes. Nothing here is collective. */
#ifndef SB_TRANSFER_H
#define SB_TRANSFER_H

#include "kernels/base/device.h"
#include "kernels/base/shape.h"
#include "mpi/array/array.h"

/* Elements without padding. They are in host memory, unless their transfer stays on the device. */
struct sb_block {
    void *data;
    struct sb_range elements;
    /* The largest modulus of any real or imaginary part, if read on the device. */
    double largest;
};

/* The buffers of a staging. They start zeroed, and each is allocated when it is first needed. */
struct sb_block_memory {
    const struct sb_device *device;
    char *pinned[2];
    char *on_device; /* Two blocks, until the transfer that stays on the device has ended. */
};

/* The largest size of a block that stays on the device. */
#define SB_DEVICE_BLOCK_BYTES (64 * SB_MIB)

/* The buffers through which an array moves to and from the host. */
struct sb_staging {
    const struct sb_device *device; /* Where the array is. */
    struct sb_block_memory *memory;
    int64_t buffer_bytes;
    /* How many planes beyond the array's this rank loads next. They may be read ahead. */
    int64_t later_planes;
};

struct sb_transfer {
    struct sb_array array;
    struct sb_staging staging;
    bool loading, stays_on_device;

    /* The rest is private to transfer.c. */
    bool is_one_run;         /* The rank's elements are consecutive in the whole array. */
    struct sb_shape shape;   /* Of the rank's part, with as few axes as the gaps allow. */
    int64_t stride[SB_AXES]; /* In memory, along those axes. */
    int64_t turn;
    struct sb_range current; /* Counted through the rank's part of the whole batch. */
    struct sb_mark moved[2];
    struct sb_block rest; /* What sb_transfer_next() has yet to give out of the current block. */
};

void sb_release_block_memory(struct sb_block_memory *memory);

/* These begin a transfer into the array or out of it, after waiting for the device's work. A load
 * leaves the gaps between the rows as they are. */
struct sb_transfer sb_begin_load(const struct sb_array *array, const struct sb_staging *staging);
struct sb_transfer sb_begin_store(const struct sb_array *array, const struct sb_staging *staging);

/* Makes the transfer give its blocks in the device's memory. Call it before the first block, and
 * only for an array on a GPU. No queue uses a block while the caller has it. */
void sb_stay_on_device(struct sb_transfer *transfer);

/* Gives the next run of consecutive elements, which are counted through the whole array. It is
 * valid until the next call. False once all have arrived. */
bool sb_transfer_next(struct sb_transfer *transfer, struct sb_block *block);

/* Replaces sb_transfer_next() for reading and writing files. It gives whole blocks, which may span
 * several planes of a pencil. Their elements are counted through sb_transfer_region(). */
bool sb_transfer_next_in_region(struct sb_transfer *transfer, struct sb_block *block);

/* The region that the blocks come from, in a file of this shape. It has all the planes, which count
 * through the file's leading axes. Of a pencil's planes it has only the rank's rows and columns. */
struct sb_subarray sb_transfer_region(const struct sb_transfer *transfer,
                                      const struct sb_shape *shape);

/* Returns the `read_ahead_limit` for sb_input_read_region(): the index in sb_transfer_region() at
 * which this rank's consecutive elements end, from the current block on. */
int64_t sb_transfer_read_ahead_limit(const struct sb_transfer *transfer);

#endif

/* Moves a slab to or from the host in blocks, one block travelling while the caller has the next:
 *
 *     for (struct sb_block block; sb_transfer_next(&transfer, &block);)
 *         fill or use block.data;
 */
#ifndef SB_TRANSFER_H
#define SB_TRANSFER_H

#include "kernels/base/device.h"

/* Consecutive elements of the whole array, in host memory, without padding. */
struct sb_block {
    void *data;
    struct sb_range elements;
};

struct sb_transfer {
    const struct sb_device *device;
    bool loading;
    char *slab;
    int64_t element_bytes, row; /* The array's rows have `row` elements... */
    int64_t pitch;              /* ...and lie this many bytes apart in the slab. */
    struct sb_range part;       /* The elements of the array that the slab holds. */
    int64_t horizon;            /* Where this rank's elements end, later rounds included. */
    char *buffers[2];
    int64_t buffer_bytes;

    /* Progress; starts zeroed. */
    int64_t turn;
    struct sb_range current; /* Within the part. */
    struct sb_mark moved[2];
};

/* Gives the next block, valid until the next call. False once all have arrived. */
bool sb_transfer_next(struct sb_transfer *transfer, struct sb_block *block);

#endif

/* Makes the records of records.h, and sorts them by two keys. The first key is the rank that owns
 * the record's cell, which the exchange between ranks needs. The second key is a part of that
 * rank's pencil, so that the additions stay within a cache. Each pair of keys is one bin. */
#ifndef SB_SORT_H
#define SB_SORT_H

#include "kernels/deposit/records.h"

/* Floats or doubles on the device. `data` may be NULL for none. */
struct sb_reals_at {
    const void *data;
    enum sb_precision precision;
};

SB_POINT double sb_real_at(struct sb_reals_at reals, int64_t i)
{
    return reals.precision == SB_DOUBLE ? ((const double *)reals.data)[i]
                                        : (double)((const float *)reals.data)[i];
}

/* A particle lies at position * cells_per_length. It is then moved along z by the z component of
 * its velocity, times cells_per_speed. Both products must be finite. */
struct sb_particle_batch {
    struct sb_reals_at positions, velocities; /* Three numbers for each particle. */
    struct sb_reals_at weights;
    double cells_per_length, cells_per_speed;
};

enum sb_record_origin { SB_FROM_PARTICLES, SB_FROM_LIST, SB_FROM_GHOSTS };

/* The things from which records are made, which must be fewer than 2^31. They are particles, a list
 * of masses, or ghost cells. The records of a list and of ghost cells are of type struct
 * sb_cell_mass. */
struct sb_record_source {
    enum sb_record_origin origin;
    int64_t count;
    struct sb_particle_batch particles;
    struct sb_clouds clouds;
    const struct sb_cell_mass *list;
    struct sb_mass_sums sums; /* Its ghost cells are taken from number `first_ghost` on. */
    int64_t first_ghost;
};

static inline int sb_record_words(const struct sb_record_source *source)
{
    return source->origin == SB_FROM_PARTICLES ? source->clouds.words : SB_POSITION_WORDS;
}

/* The bins of a sort. Rank p * ranks[1] + q owns part p of x and part q of y, as sb_share() divides
 * them. Each rank has `parts` consecutive bins. A bin has 2^line_bits of the rank's lines along
 * z. */
struct sb_bins {
    int length[3], ranks[2];
    int each[2], extra[2]; /* The quotient and the remainder of length / ranks. */
    int parts, line_bits;
    int teams; /* The source is cut into this many ranges, and one CPU thread counts each. */
};

struct sb_bins sb_choose_bins(const struct sb_device *device, const int length[3], int p, int q);

/* Returns the scratch memory that a sort needs on the device. It needs as much again on the
 * host. */
int64_t sb_sort_scratch_bytes(const struct sb_bins *bins);

struct sb_sort {
    struct sb_record_source source;
    struct sb_bins bins;
    uint32_t *counts;  /* The scratch on the device. */
    uint64_t *records; /* Room for the result, on the device. */
};

/* Sorts the records, and sets `counts` to the number that each rank gets. The function waits for
 * the device to count them. It then queues the placing of the records in SB_COMPUTE, and does not
 * wait for that. */
void sb_sort_records(const struct sb_device *device, const struct sb_sort *sort,
                     uint32_t *host_scratch, int64_t *counts);

#endif

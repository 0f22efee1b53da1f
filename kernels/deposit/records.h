/* The data types of a deposit, which adds the masses of particles to the cells of a grid. A record
 * carries a particle, or the mass for one cell, to the rank that owns the cell. That rank adds it
 * to its sums.
 *
 * Masses and positions are in fixed point. Integers can be added in any order, so no result depends
 * on the ranks, the threads or the order of the particles. */
#ifndef SB_RECORDS_H
#define SB_RECORDS_H

#include <stdalign.h>

#include "kernels/base/device.h"

/* A particle's record has two words for its position, and a third for its mass unless all masses
 * are equal. Each coordinate has SB_COORDINATE_BITS bits, which hold the index of the cell and the
 * fraction of a cell. */
enum { SB_POSITION_WORDS = 2, SB_COORDINATE_BITS = 42, SB_WORD_BYTES = 8 };

/* A mass for one cell. The cell's three indices have SB_INDEX_BITS each. */
enum { SB_INDEX_BITS = 21 };

struct sb_cell_mass {
    alignas(16) uint64_t cell;
    int64_t mass;
};

SB_POINT struct sb_cell_mass sb_cell_mass_of(int x, int y, int z, int64_t mass)
{
    struct sb_cell_mass record = {
        ((uint64_t)x << SB_INDEX_BITS | (uint64_t)y) << SB_INDEX_BITS | (uint64_t)z, mass};
    return record;
}

SB_POINT int sb_index_of_cell(uint64_t cell, int axis)
{
    return (int)(cell >> (2 - axis) * SB_INDEX_BITS & ((1 << SB_INDEX_BITS) - 1));
}

/* Wraps an index into a periodic axis. The index must not be negative, and should be at most a few
 * lengths too large. */
SB_POINT int sb_wrapped(int index, int length)
{
    while (index >= length)
        index -= length;
    return index;
}

/* The sums of one rank's pencil of a periodic grid. The pencil has all of z, and no padding. Where
 * the ranks split x or y, the pencil may be followed by ghost cells, which collect the mass that
 * belongs to the next ranks. */
struct sb_mass_sums {
    int64_t *masses;
    int length[3];          /* Of the whole grid. */
    int first[2], count[2]; /* The rank's own cells along x and y. */
    int room[2];            /* The same counts, including the ghost cells. */
};

static inline int64_t sb_sums_size(const struct sb_mass_sums *sums)
{
    return (int64_t)sums->room[0] * sums->room[1] * sums->length[2];
}

static inline int64_t sb_ghost_count(const struct sb_mass_sums *sums)
{
    return sb_sums_size(sums) - (int64_t)sums->count[0] * sums->count[1] * sums->length[2];
}

/* Says how particles are spread over a cubic grid. A particle's cloud is the cube of cells that get
 * a part of its mass. */
struct sb_clouds {
    int order; /* The order of the B-spline, from 1 to 4. It is also a cloud's side in cells. */
    int fraction_bits; /* The bits of a coordinate that hold the fraction of a cell. */
    int words;         /* The length of a record. */
    /* The fixed-point mass of a particle of weight 1. It is a power of two, so that scaling by it
     * causes no rounding. */
    double unit_mass;
};

#endif

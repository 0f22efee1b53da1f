/* An image in slabs of rows, each with a copy of the nearest row of its neighbours. Every function
 * is collective, also on a rank that has no rows, unless it says otherwise. */
#ifndef SB_WATERSHED_HALO_H
#define SB_WATERSHED_HALO_H

#include "mpi/array/halo.h"

enum sb_side { SB_ABOVE, SB_BELOW, SB_SIDES };

struct sb_slab {
    int64_t rows, columns;     /* Of the image. */
    struct sb_range own, held; /* Rows of the image, without and with the halos. */
    int neighbours[SB_SIDES];  /* Ranks, or negative. */
};

/* Not collective. */
struct sb_slab sb_cut_slab(int64_t rows, int64_t columns, int rank, int ranks);

/* Where the outermost own row, and the halo, lie among the held rows. Not collective. */
int64_t sb_edge_row(const struct sb_slab *slab, enum sb_side side);
int64_t sb_halo_row(const struct sb_slab *slab, enum sb_side side);

/* Held rows on a device, whose halos can be brought up to date. */
struct sb_halos {
    struct sb_slab slab;
    struct sb_array held;
    struct sb_context context;
    struct sb_redistribution *exchange;
};

/* `rows` are a slab's held rows, with elements of 4 or 8 bytes. `halos` must not be moved. */
void sb_open_halos(struct sb_halos *halos, const struct sb_slab *slab,
                   const struct sb_device *device, void *rows, int64_t element_bytes);
void sb_close_halos(struct sb_halos *halos);

/* Brings them up to date. Returns whether that has changed any rank's. */
bool sb_refresh_halos(struct sb_halos *halos);

#endif

/* An image in slabs of rows, each with a copy of the nearest row of its neighbours. Every function
 * is collective, also on a rank that has no rows, unless it says otherwise. */
#ifndef SB_HALO_H
#define SB_HALO_H

#include "kernels/base/device.h"

enum sb_side { SB_ABOVE, SB_BELOW, SB_SIDES };

struct sb_slab {
    int64_t columns;
    struct sb_range own, held; /* Rows of the image, without and with the halos. */
    int neighbours[SB_SIDES];  /* Ranks, or negative. */
};

/* Not collective. */
struct sb_slab sb_cut_slab(int64_t rows, int64_t columns, int rank, int ranks);

/* Where the outermost own row, and the halo, lie among the held rows. Not collective. */
int64_t sb_edge_row(const struct sb_slab *slab, enum sb_side side);
int64_t sb_halo_row(const struct sb_slab *slab, enum sb_side side);

/* Sends each of two rows to that side's neighbour, and receives two. Both are on the host, and have
 * elements of 4 or 8 bytes. A side without a neighbour is left as it is. */
void sb_swap_rows(const struct sb_slab *slab, int64_t element_bytes, const void *sent,
                  void *received);

/* Brings the halos of the held rows on a device up to date. Whether that has changed any rank's. */
bool sb_refresh_halos(const struct sb_slab *slab, const struct sb_device *device, void *rows,
                      int64_t element_bytes);

#endif

#include "src/methods/watershed/halo.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/world.h"

struct sb_slab sb_cut_slab(int64_t rows, int64_t columns, int rank, int ranks)
{
    struct sb_range own = sb_share(rows, rank, ranks);
    bool above = own.count > 0 && own.first > 0, below = own.first + own.count < rows;
    return (struct sb_slab){
        .columns = columns,
        .own = own,
        .held = {own.first - above, own.count + above + below},
        .neighbours = {above ? rank - 1 : -1, below ? rank + 1 : -1},
    };
}

int64_t sb_edge_row(const struct sb_slab *slab, enum sb_side side)
{
    return slab->own.first - slab->held.first + (side == SB_ABOVE ? 0 : slab->own.count - 1);
}

int64_t sb_halo_row(const struct sb_slab *slab, enum sb_side side)
{
    return side == SB_ABOVE ? 0 : slab->held.count - 1;
}

static int rank_at(const struct sb_slab *slab, int side)
{
    return slab->neighbours[side] < 0 ? MPI_PROC_NULL : slab->neighbours[side];
}

void sb_swap_rows(const struct sb_slab *slab, int64_t element_bytes, const void *sent,
                  void *received)
{
    MPI_Datatype type = element_bytes == 4 ? MPI_INT32_T : MPI_INT64_T;
    int64_t bytes = slab->columns * element_bytes;
    for (int to = 0, from = SB_SIDES - 1; to < SB_SIDES; to++, from--)
        MPI_Sendrecv((const char *)sent + to * bytes, (int)slab->columns, type, rank_at(slab, to),
                     0, (char *)received + from * bytes, (int)slab->columns, type,
                     rank_at(slab, from), 0, sb_world()->all, MPI_STATUS_IGNORE);
}

bool sb_refresh_halos(const struct sb_slab *slab, const struct sb_device *device, void *rows,
                      int64_t element_bytes)
{
    int64_t bytes = slab->columns * element_bytes;
    char *edges = sb_allocate((2 * SB_SIDES + 1) * bytes), *fresh = edges + SB_SIDES * bytes;
    char *stale = fresh + SB_SIDES * bytes;
    for (enum sb_side side = 0; side < SB_SIDES; side++) {
        if (slab->neighbours[side] >= 0)
            sb_copy_now(device, edges + side * bytes,
                        (char *)rows + sb_edge_row(slab, side) * bytes, bytes);
    }
    sb_swap_rows(slab, element_bytes, edges, fresh);

    bool changed = false;
    for (enum sb_side side = 0; side < SB_SIDES; side++) {
        if (slab->neighbours[side] < 0)
            continue;
        char *halo = (char *)rows + sb_halo_row(slab, side) * bytes;
        sb_copy_now(device, stale, halo, bytes);
        sb_copy_now(device, halo, fresh + side * bytes, bytes);
        changed |= memcmp(stale, fresh + side * bytes, bytes) != 0;
    }
    free(edges);
    return !sb_true_on_all(!changed);
}

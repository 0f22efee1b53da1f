/* Swaps the outermost layers of each rank's part of a frame with its neighbours, on the host.
 *
 * This is the exchange of mpi/array/halo.h, on copies of those layers. The copies let one exchange
 * serve every array of a slab and the keys of seams.h, and let a slab see whether its halo has
 * changed. Between the slabs of one rank, slabs.h copies the layers itself. */
#ifndef SB_BORDERS_H
#define SB_BORDERS_H

#include "mpi/array/halo.h"
#include "src/run/owner.h"

enum sb_side { SB_ABOVE, SB_BELOW, SB_SIDES };

/* Each layer has room for 8 bytes a voxel. */
struct sb_borders {
    bool has_neighbour[SB_SIDES];
    void *outgoing[SB_SIDES], *incoming[SB_SIDES];
    struct sb_context context;
    struct sb_redistribution *exchange;
};

/* The host memory that they take for each voxel of a layer. */
enum { SB_BORDER_BYTES = 4 * 8 + 4 * 8 };

/* What the summary calls their transport. Not collective. */
struct sb_text sb_border_transport_text(void);

/* Collective, for a frame whose layers are shared out by sb_share(). The owner gets the result. */
struct sb_borders *sb_open_borders(struct sb_owner *owner, int64_t layers, int64_t layer_size);

/* Collective, also on a rank that has no layers. */
void sb_swap_borders(struct sb_borders *borders);

#endif

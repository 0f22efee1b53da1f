/* Sums into slabs that other ranks own. Each slab goes round the ranks that have something to add
 * to it, and ends at its owner, so a rank holds one slab however far its contributions reach:
 *
 *     for (struct sb_range planes; sb_relay_next(&relay, &planes);)
 *         add to `relay.slab`, which now stands for `planes`;
 */
#ifndef SB_RELAY_H
#define SB_RELAY_H

#include "kernels/base/device.h"

/* The host memory that a relay takes. */
#define SB_RELAY_BLOCK_BYTES (4 * SB_MIB)

struct sb_relay {
    const struct sb_device *device;
    char *slab; /* As large as the largest rank's share of the planes. It starts as zeros. */
    int64_t planes, plane_bytes;
    int64_t reach; /* A rank adds only to planes this near its own, periodically. */

    /* Progress; starts zeroed. */
    double seconds; /* In handing slabs on. */
    bool begun;
    int shift; /* The slab here is that of this many ranks further on. */
};

/* Collective. False once every slab is with its owner, and has had its additions. */
bool sb_relay_next(struct sb_relay *relay, struct sb_range *planes);

#endif

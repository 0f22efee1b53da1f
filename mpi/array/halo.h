/* A halo exchange is a redistribution within one array, from each rank's own region to the larger
 * regions that include the halos. A halo may be of any width, and may reach past the next rank.
 * Both functions are collective. */
#ifndef SB_HALO_H
#define SB_HALO_H

#include "mpi/array/redistribution.h"

/* Plans the exchange. `with_halos` is this rank's array with its halos, and `own` is its interior.
 * The ranks' interiors must tile the whole array. Release the result with
 * sb_redistribution_destroy(). It is NULL on all ranks after a failure. */
struct sb_redistribution *sb_halo_create(const struct sb_context *context,
                                         const struct sb_array *with_halos,
                                         const struct sb_region *own,
                                         const struct sb_transport *transport);

/* Fills each rank's halos from the ranks that own those elements. It is ordered with the work in
 * SB_COMPUTE as sb_redistribute() is. */
void sb_halo_exchange(struct sb_redistribution *halo);

#endif

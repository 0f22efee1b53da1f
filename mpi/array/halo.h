/* A halo exchange is a redistribution within one array, from each rank's own region to all that it
 * holds. A halo may be of any width, and may reach past the next rank. Both are collective. */
#ifndef SB_HALO_H
#define SB_HALO_H

#include "mpi/array/redistribution.h"

/* The ranks' `own` regions tile the array, and each lies within the region of `held`. The result is
 * for sb_redistribution_destroy(), or is NULL on all ranks after a failure. */
struct sb_redistribution *sb_halo_create(const struct sb_context *context,
                                         const struct sb_array *held, const struct sb_region *own,
                                         const struct sb_transport *transport);

/* Brings the halos up to date, as sb_redistribute() would. */
void sb_halo_exchange(struct sb_redistribution *halo);

#endif

/* The table of basins. */
#ifndef SB_REGIONS_H
#define SB_REGIONS_H

#include "kernels/watershed/watershed.h"
#include "src/run/stream/spool.h"

/* Collective. */
struct sb_spool *sb_open_regions(struct sb_job *job);

/* Adds basins with consecutive labels from `label`, unless `regions` is NULL. See sb_spool_rows()
 * for `place`. */
void sb_list_basins(struct sb_spool *regions, int64_t place, int64_t frame, int64_t label,
                    const struct sb_basin *basins, int64_t count);

#endif

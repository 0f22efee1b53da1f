/* The table of basins. */
#ifndef SB_REGIONS_H
#define SB_REGIONS_H

#include "kernels/watershed/watershed.h"
#include "src/run/stream/spool.h"

struct sb_basin_row {
    int64_t frame, area;
    double y, x;
    int32_t label;
};

/* Adds basins with consecutive labels from `label`, unless `regions` is NULL. See sb_spool_rows()
 * for `place`. */
void sb_list_basins(struct sb_spool *regions, int64_t place, int64_t frame, int64_t label,
                    const struct sb_basin *basins, int64_t count);

#endif

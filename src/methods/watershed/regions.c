#include "src/methods/watershed/regions.h"

void sb_list_basins(struct sb_spool *regions, int64_t place, int64_t frame, int64_t label,
                    const struct sb_basin *basins, int64_t count)
{
    for (int64_t i = 0; regions && i < count; i++) {
        double area = (double)basins[i].area;
        struct sb_basin_row region = {frame, basins[i].area, (double)basins[i].y / area,
                                      (double)basins[i].x / area, (int32_t)(label + i)};
        sb_spool_rows(regions, place, &region, 1);
    }
}

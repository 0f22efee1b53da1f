#include "src/methods/watershed/regions.h"

struct region {
    int64_t frame, area;
    double y, x;
    int32_t label;
};

static const struct sb_column region_columns[] = {
    {"regions/frame", SB_INT64, offsetof(struct region, frame)},
    {"regions/label", SB_INT32, offsetof(struct region, label)},
    {"regions/area", SB_INT64, offsetof(struct region, area), "px^2"},
    {"regions/y", SB_FLOAT64, offsetof(struct region, y), "px"},
    {"regions/x", SB_FLOAT64, offsetof(struct region, x), "px"},
    {0},
};

struct sb_spool *sb_open_regions(struct sb_job *job)
{
    return sb_open_spool(job, region_columns, sizeof(struct region));
}

void sb_list_basins(struct sb_spool *regions, int64_t place, int64_t frame, int64_t label,
                    const struct sb_basin *basins, int64_t count)
{
    for (int64_t i = 0; regions && i < count; i++) {
        double area = (double)basins[i].area;
        struct region region = {frame, basins[i].area, (double)basins[i].y / area,
                                (double)basins[i].x / area, (int32_t)(label + i)};
        sb_spool_rows(regions, place, &region, 1);
    }
}

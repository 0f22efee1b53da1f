#include "kernels/watershed/watershed.h"

#include <stddef.h>

#include "kernels/base/arena.h"
#include "kernels/watershed/points.h"
#include "kernels/watershed/tiles.h"

#define IN_PRECISION(relief, name)                                                                 \
    ((relief)->image.precision == SB_SINGLE ? name##_single : name##_double)
#define IN_DIMS(relief, name)                                                                      \
    ((relief)->voxels.dims == 2 ? IN_PRECISION(relief, name##_2d) : IN_PRECISION(relief, name##_3d))

static struct sb_forest lay_out_forest(struct sb_arena *arena, const struct sb_voxels *voxels,
                                       int32_t **finding)
{
    struct sb_forest forest = {.nodes = sb_voxel_count(voxels)};
    *finding = sb_take(arena, 1, sizeof **finding);
    forest.parents = sb_take(arena, forest.nodes, sizeof *forest.parents);
    forest.work = sb_take(arena, sb_forest_work_bytes(forest.nodes, voxels->frames), 1);
    return forest;
}

/* The CPU's queues take no more than the parents. */
int64_t sb_relief_scratch_bytes(const struct sb_voxels *voxels)
{
    struct sb_arena arena = {0};
    int32_t *finding = NULL;
    lay_out_forest(&arena, voxels, &finding);
    return sb_max(arena.bytes, sb_tile_scratch_bytes(voxels));
}

static struct stage stage_of(const struct sb_relief *relief)
{
    return (struct stage){sb_voxel_grid(&relief->voxels, relief->voxels.columns), *relief};
}

static int32_t fetch_finding(const struct sb_device *device, const struct stage *stage)
{
    int32_t finding = 0;
    sb_copy_now(device, &finding, stage->finding, sizeof finding);
    return finding;
}

int64_t sb_find_bad_marker(const struct sb_device *device, const struct sb_relief *relief)
{
    struct stage stage = stage_of(relief);
    stage.finding = relief->scratch;
    sb_device_clear(device, SB_COMPUTE, stage.finding, sizeof *stage.finding);
    check_marker(device, stage, sb_voxel_count(&relief->voxels));
    int32_t finding = fetch_finding(device, &stage);
    return finding ? INT32_MAX - finding : -1;
}

void sb_raise_levels(const struct sb_device *device, const struct sb_relief *relief, double depth)
{
    struct stage stage = stage_of(relief);
    stage.depth = depth;
    IN_PRECISION(relief, raise_level)(device, stage, sb_voxel_count(&relief->voxels));
}

void sb_sink_markers(const struct sb_device *device, const struct sb_relief *relief)
{
    IN_PRECISION(relief, sink_marker)(device, stage_of(relief), sb_voxel_count(&relief->voxels));
}

void sb_relax(const struct sb_device *device, const struct sb_relief *relief,
              enum sb_relaxation relaxation, bool again)
{
    if (device->kind == SB_GPU)
        SB_RUN_ON_GPU(sb_cuda_relax(device, relief, relaxation, again));
    else
        sb_cpu_relax(relief, relaxation, again);
}

void sb_leave_out(const struct sb_device *device, const struct sb_relief *relief)
{
    IN_PRECISION(relief, leave_out)(device, stage_of(relief), sb_voxel_count(&relief->voxels));
}

void sb_find_slopes(const struct sb_device *device, const struct sb_relief *relief)
{
    struct stage stage = stage_of(relief);
    if (device->kind != SB_GPU)
        stage.grid = sb_voxel_grid(&relief->voxels, 1);
    IN_DIMS(relief, find_slope)(device, &stage);
}

static bool join_minima(const struct sb_device *device, const struct stage *stage)
{
    sb_device_clear(device, SB_COMPUTE, stage->finding, sizeof *stage->finding);
    (stage->relief.voxels.dims == 2 ? join_minima_2d : join_minima_3d)(device, stage);
    return fetch_finding(device, stage);
}

void sb_number_basins(const struct sb_device *device, const struct sb_relief *relief,
                      int32_t *before)
{
    /* An arena without memory only measures, which the static analyser would take for a fault. */
    if (!relief->scratch)
        __builtin_unreachable();
    struct stage stage = stage_of(relief);
    struct sb_forest forest =
        lay_out_forest(&(struct sb_arena){relief->scratch}, &relief->voxels, &stage.finding);
    stage.parents = forest.parents;
    IN_DIMS(relief, drain)(device, &stage);
    /* Joining would crawl along the long paths of a large minimum. */
    sb_flatten_forest(device, forest);
    if (!relief->markers.data && join_minima(device, &stage))
        sb_flatten_forest(device, forest);
    sb_number_trees(device, forest, relief->marks);
    sb_count_trees(device, forest, &relief->voxels, NULL, before);
}

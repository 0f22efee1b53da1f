#include "src/methods/watershed/flood.h"

#include <math.h>

#include "src/base/error.h"
#include "src/base/world.h"

struct sb_number sb_level_number(const struct sb_watershed *watershed)
{
    return sb_number_of(watershed->stack.element);
}

static int64_t array_bytes(const struct sb_watershed *watershed, struct sb_extent size,
                           int64_t element_bytes)
{
    return sb_aligned(size.frames * size.rows * watershed->stack.columns * element_bytes);
}

int64_t sb_flood_scratch_bytes(const struct sb_watershed *watershed, struct sb_extent size)
{
    return array_bytes(watershed, size, sb_number_bytes(sb_level_number(watershed))) +
           array_bytes(watershed, size, sizeof(int32_t)) +
           sb_relief_work_bytes(size.frames, size.rows, watershed->stack.columns);
}

int64_t sb_flood_host_bytes(const struct sb_watershed *watershed, struct sb_extent size)
{
    return 2 * sb_relief_work_bytes(size.frames, size.rows, watershed->stack.columns);
}

struct sb_relief sb_lay_out_relief(const struct sb_watershed *watershed, struct sb_extent size,
                                   const void *image, int32_t *labels, void *scratch)
{
    struct sb_number number = sb_level_number(watershed);
    char *parents = (char *)scratch + array_bytes(watershed, size, sb_number_bytes(number));
    return (struct sb_relief){
        .precision = number.precision,
        .frames = (int)size.frames,
        .rows = (int)size.rows,
        .columns = (int)watershed->stack.columns,
        .own = {0, size.rows},
        .image = image,
        .sign = watershed->invert ? -1 : 1,
        .levels = scratch,
        .marks = labels,
        .parents = (int32_t *)parents,
        .work = parents + array_bytes(watershed, size, sizeof(int32_t)),
    };
}

static void settle(const struct sb_device *device, const struct sb_relief *relief,
                   const struct sb_slab *slab, enum sb_relaxation relaxation)
{
    void *values = relaxation == SB_LOWER_LEVELS ? relief->levels : relief->marks;
    int64_t bytes =
        relaxation == SB_LOWER_LEVELS ? sb_real_bytes(relief->precision) : (int64_t)sizeof(int32_t);
    sb_relax(device, relief, relaxation, false);
    if (!slab || sb_world()->ranks == 1)
        return;
    struct sb_halos halos;
    sb_open_halos(&halos, slab, device, values, bytes);
    while (sb_refresh_halos(&halos))
        sb_relax(device, relief, relaxation, true);
    sb_close_halos(&halos);
}

struct sb_trees sb_flood(const struct sb_watershed *watershed, const struct sb_device *device,
                         const struct sb_relief *relief, const struct sb_slab *slab)
{
    sb_raise_levels(device, relief, watershed->min_depth);
    if (watershed->min_depth > 0)
        settle(device, relief, slab, SB_LOWER_LEVELS);
    if (isfinite(watershed->min_value))
        sb_leave_out_below(device, relief, watershed->min_value);
    sb_find_slopes(device, relief);
    settle(device, relief, slab, SB_SHORTEN_DISTANCES);
    sb_grow_forest(device, relief);

    int64_t rows = (int64_t)relief->frames * relief->rows;
    struct sb_trees trees = {.before = sb_allocate((rows + 1) * (int64_t)sizeof(int32_t))};
    sb_number_trees(device, relief, trees.before);
    trees.count = trees.before[rows];
    trees.basins = sb_allocate(trees.count * (int64_t)sizeof *trees.basins);
    sb_measure_basins(device, relief, slab ? slab->held.first : 0, trees.count, trees.basins);
    return trees;
}

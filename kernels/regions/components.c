#include "kernels/regions/components.h"

#include "kernels/base/arena.h"

#include "kernels/regions/components_points.h"

static int64_t row_count(const struct sb_voxels *voxels)
{
    return sb_voxel_count(voxels) / voxels->columns;
}

/* Lays out the scratch, and returns where the forest's work area is. */
static void *lay_out(struct sb_arena *arena, struct runs *runs)
{
    const struct sb_voxels *voxels = &runs->voxels;
    runs->row_words = (int)sb_ceil_div(voxels->columns, SB_WORD_BITS);
    runs->grid = sb_voxel_grid(voxels, runs->row_words);
    int64_t words = row_count(voxels) * runs->row_words;
    int64_t most_runs = row_count(voxels) * sb_ceil_div(voxels->columns, 2);
    runs->bits = sb_take(arena, words, sizeof *runs->bits);
    runs->starts = sb_take(arena, sb_bitmap_room(words), sizeof *runs->starts);
    runs->parents = sb_take(arena, most_runs, sizeof *runs->parents);
    return sb_take(arena, sb_forest_work_bytes(most_runs, voxels->frames), 1);
}

int64_t sb_components_scratch_bytes(const struct sb_voxels *voxels)
{
    struct sb_arena arena = {0};
    lay_out(&arena, &(struct runs){.voxels = *voxels});
    return arena.bytes;
}

SB_WIDE_LOOP static void pack_row(const struct sb_components *components, int64_t row,
                                  uint32_t *bits)
{
    struct sb_foreground foreground = components->foreground;
    int columns = components->voxels.columns;
    for (int left = 0; left < columns; left += SB_WORD_BITS) {
        int64_t first = row * columns + left;
        int count = (int)sb_min(SB_WORD_BITS, columns - left);
        uint32_t word = 0;
        if (components->image.precision == SB_SINGLE) {
            const float *values = (const float *)components->image.data + first;
            for (int i = 0; i < count; i++)
                word |= (uint32_t)sb_is_foreground_single(foreground, values[i]) << i;
        } else {
            const double *values = (const double *)components->image.data + first;
            for (int i = 0; i < count; i++)
                word |= (uint32_t)sb_is_foreground_double(foreground, values[i]) << i;
        }
        *bits++ = word;
    }
}

static void pack_foreground(const struct sb_device *device, const struct sb_components *components,
                            const struct runs *runs)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_pack_foreground(device, components, runs->bits));
        return;
    }
#pragma omp parallel for
    for (int64_t row = 0; row < row_count(&runs->voxels); row++)
        pack_row(components, row, runs->bits + row * runs->row_words);
}

void sb_number_components(const struct sb_device *device, const struct sb_components *components,
                          int32_t *before)
{
    /* An arena without memory only measures, which the static analyser would take for a fault. */
    if (!components->scratch)
        __builtin_unreachable();
    const struct sb_voxels *voxels = &components->voxels;
    struct runs runs = {.voxels = *voxels,
                        .connectivity = components->connectivity,
                        .numbers = components->numbers};
    void *work = lay_out(&(struct sb_arena){components->scratch}, &runs);
    int64_t words = row_count(voxels) * runs.row_words;
    pack_foreground(device, components, &runs);
    find_starts(device, &runs);
    sb_count_bits(device, runs.starts, words);
    int32_t count = 0;
    sb_copy_now(device, &count, &runs.starts[words].before, sizeof count);

    struct sb_forest forest = {runs.parents, count, work};
    plant(device, runs, count);
    join_runs(device, &runs);
    sb_flatten_forest(device, forest);
    sb_number_trees(device, forest, forest.parents);
    runs.grid = sb_voxel_grid(voxels, sb_ceil_div(voxels->columns, QUAD));
    paint(device, &runs);
    sb_count_trees(device, forest, voxels, runs.starts, before);
}

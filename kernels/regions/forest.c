#include "kernels/regions/forest.h"

#include <stddef.h>

#include "kernels/regions/forest_points.h"

/* The work area has a flag, the bitmap of the roots, and then room for sb_count_trees(). */
enum { FLAG_WORDS = 32 };

static int64_t root_words(int64_t nodes)
{
    return sb_ceil_div(nodes, SB_WORD_BITS);
}

int64_t sb_forest_work_bytes(int64_t nodes, int64_t frames)
{
    return (FLAG_WORDS + sb_bitmap_room(root_words(nodes))) * (int64_t)sizeof(struct sb_bit_word) +
           (frames + 2) * (int64_t)sizeof(int32_t);
}

static struct numbering numbering_of(struct sb_forest forest, int32_t *numbers)
{
    return (struct numbering){forest.parents, numbers, forest.work,
                              (struct sb_bit_word *)forest.work + FLAG_WORDS};
}

void sb_flatten_forest(const struct sb_device *device, struct sb_forest forest)
{
    struct numbering numbering = numbering_of(forest, NULL);
    int64_t words = FLAG_WORDS + root_words(forest.nodes) + 1;
    for (int32_t is_unfinished = 1; is_unfinished;) {
        sb_device_clear(device, SB_COMPUTE, forest.work,
                        words * (int64_t)sizeof(struct sb_bit_word));
        climb(device, numbering, forest.nodes);
        sb_copy_now(device, &is_unfinished, numbering.is_unfinished, sizeof is_unfinished);
    }
}

void sb_number_trees(const struct sb_device *device, struct sb_forest forest, int32_t *numbers)
{
    struct numbering numbering = numbering_of(forest, numbers);
    sb_count_bits(device, numbering.roots, root_words(forest.nodes));
    take_number(device, numbering, forest.nodes);
}

void sb_count_trees(const struct sb_device *device, struct sb_forest forest,
                    const struct sb_voxels *voxels, const struct sb_bit_word *runs, int32_t *before)
{
    struct sb_bit_word *roots = numbering_of(forest, NULL).roots;
    int64_t layer =
        runs ? voxels->rows * sb_ceil_div(voxels->columns, SB_WORD_BITS) : sb_layer_size(voxels);
    struct root_count root_count = {
        .roots = roots,
        .runs = runs,
        .first = voxels->own.first * layer,
        .step = voxels->own.count * layer,
        .last = layer * voxels->layers * voxels->frames,
        .frames = voxels->frames,
        .before = (int32_t *)(roots + sb_bitmap_room(root_words(forest.nodes))),
    };
    count_roots(device, root_count, root_count.frames + 2);
    sb_copy_now(device, before, root_count.before,
                (root_count.frames + 2) * (int64_t)sizeof *before);
}

void sb_rename_trees(const struct sb_device *device, int32_t *numbers, int64_t count,
                     const void *labels, int64_t *wide)
{
    (wide ? rename_wide : rename_narrow)(device, (struct renaming){numbers, labels, wide}, count);
}

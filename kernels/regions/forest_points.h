/* The pointwise kernels of forest.h. */
#ifndef SB_FOREST_POINTS_H
#define SB_FOREST_POINTS_H

#include "kernels/regions/atomics.h"
#include "kernels/regions/forest.h"

enum { HOPS = 32 };

/* A forest, with the parts of its work area. */
struct numbering {
    int32_t *parents, *numbers, *is_unfinished;
    struct sb_bit_word *roots;
};

struct root_count {
    const struct sb_bit_word *roots, *runs;
    int64_t first, step, last; /* These are indices of voxels, or of the words of `runs`. */
    int64_t frames;
    int32_t *before;
};

struct renaming {
    int32_t *numbers;
    const void *labels;
    int64_t *wide;
};

#define SB_SUFFIX

/* Marks the roots, and points every other node at an ancestor up to HOPS steps above its parent. So
 * a long path becomes at least HOPS times shorter. */
SB_DEVICE_POINT void climb_at(struct numbering a, int64_t node)
{
    int32_t parent = sb_relaxed_load(&a.parents[node]), ancestor = parent;
    if (parent == node)
        sb_set_bits(&a.roots[node / SB_WORD_BITS].bits, 1U << node % SB_WORD_BITS);
    if (parent == node || parent == SB_NO_TREE)
        return;
    int hops = 0;
    for (int32_t above = 0;
         hops < HOPS && (above = sb_relaxed_load(&a.parents[ancestor])) != ancestor; hops++)
        ancestor = above;
    if (ancestor != parent)
        sb_relaxed_store(&a.parents[node], ancestor);
    if (hops == HOPS)
        sb_relaxed_store(a.is_unfinished, 1);
}
SB_ATOMIC_KERNEL_OF(numbering, climb)

SB_DEVICE_POINT int32_t roots_before(const struct sb_bit_word *roots, uint32_t node)
{
    return sb_bits_before(roots[node / SB_WORD_BITS], (int)(node % SB_WORD_BITS));
}

SB_DEVICE_POINT void take_number_at(struct numbering a, int64_t node)
{
    int32_t root = a.parents[node];
    a.numbers[node] = root == SB_NO_TREE ? 0 : 1 + roots_before(a.roots, root);
}
SB_KERNEL_OF(numbering, take_number)

SB_DEVICE_POINT void count_roots_at(struct root_count a, int64_t cut)
{
    int64_t place = cut > a.frames ? a.last : a.first + cut * a.step;
    a.before[cut] = roots_before(a.roots, a.runs ? a.runs[place].before : (int32_t)place);
}
SB_KERNEL_OF(root_count, count_roots)

SB_DEVICE_POINT void rename_narrow_at(struct renaming a, int64_t i)
{
    if (a.numbers[i])
        a.numbers[i] = ((const int32_t *)a.labels)[a.numbers[i] - 1];
}
SB_KERNEL_OF(renaming, rename_narrow)

SB_DEVICE_POINT void rename_wide_at(struct renaming a, int64_t i)
{
    a.wide[i] = a.numbers[i] ? ((const int64_t *)a.labels)[a.numbers[i] - 1] : 0;
}
SB_KERNEL_OF(renaming, rename_wide)

#undef SB_SUFFIX

#endif

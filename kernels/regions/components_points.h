/* The pointwise kernels of components.h. One call handles a word of 32 voxels, unless its comment
 * says otherwise. */
#ifndef SB_COMPONENTS_POINTS_H
#define SB_COMPONENTS_POINTS_H

#include "kernels/regions/components.h"
#include "kernels/regions/trees.h"

struct runs {
    struct sb_grid grid;
    struct sb_voxels voxels;
    int connectivity, row_words;
    uint32_t *bits; /* A bit is set for each voxel of the foreground. */
    /* A bit is set where a run starts. The runs are numbered from 0 in this order. */
    struct sb_bit_word *starts;
    int32_t *parents, *numbers;
};

/* A stretch is one word of a row, which is 32 voxels. */
struct stretch {
    uint32_t set;
    uint32_t reached; /* The voxels that are set, or that follow one that is. */
    struct sb_bit_word starts;
};

SB_DEVICE_POINT uint32_t follows_set(const struct runs *a, int32_t word, int x)
{
    return a->bits[word] << 1 | (x > 0 ? a->bits[word - 1] >> (SB_WORD_BITS - 1) : 0);
}

SB_DEVICE_POINT struct stretch stretch_at(const struct runs *a, int32_t word, int x)
{
    struct stretch stretch = {a->bits[word], a->bits[word] | follows_set(a, word, x),
                              a->starts[word]};
    return stretch;
}

/* Joins the runs that touch in two neighbouring rows. Two runs are joined at the voxel where the
 * later one starts. The voxels in the mask `bridged` are skipped, because other rows are known to
 * join the runs there. That saves most of the work. */
SB_DEVICE_POINT void join_stretches(const struct runs *a, struct stretch own, struct stretch other,
                                    bool is_diagonal, uint32_t bridged)
{
    uint32_t meetings = (own.starts.bits & (is_diagonal ? other.reached : other.set)) |
                        (other.starts.bits & (is_diagonal ? own.reached : own.set));
    for (meetings &= ~bridged; meetings; meetings &= meetings - 1) {
        int bit = sb_bits_set(~meetings & (meetings - 1));
        sb_join_trees(a->parents, sb_bits_up_to(own.starts, bit) - 1,
                      sb_bits_up_to(other.starts, bit) - 1);
    }
}

#define SB_SUFFIX

SB_DEVICE_POINT void find_starts_at(const struct runs *a, int64_t plane, int y, int x)
{
    int32_t word = (int32_t)sb_grid_index(&a->grid, plane, y, x);
    struct sb_bit_word starts = {a->bits[word] & ~follows_set(a, word, x), 0};
    a->starts[word] = starts;
}
SB_GRID_KERNEL_OF(runs, find_starts)

/* Makes one run the root of a tree of its own. */
SB_DEVICE_POINT void plant_at(struct runs a, int64_t run)
{
    a.parents[run] = (int32_t)run;
}
SB_KERNEL_OF(runs, plant)

/* Joins the runs of a word to those of the four earlier rows that touch it. */
SB_DEVICE_POINT void join_runs_at(const struct runs *a, int64_t plane, int y, int x)
{
    struct sb_voxel_row row = sb_row_at(&a->voxels, a->voxels.dims, plane, y);
    int32_t word = row.index * a->row_words + x, back = word - a->voxels.rows * a->row_words;
    struct stretch own = stretch_at(a, word, x), none = {0, 0, {0, 0}};
    if (!own.reached)
        return;
    struct stretch above = row.row > 0 ? stretch_at(a, word - a->row_words, x) : none;
    join_stretches(a, own, above, a->connectivity > 1, 0);
    if (row.layer == 0)
        return;
    struct stretch behind = stretch_at(a, back, x);
    struct stretch behind_above = row.row > 0 ? stretch_at(a, back - a->row_words, x) : none;
    join_stretches(a, own, behind, a->connectivity > 1, above.set & behind_above.set);
    if (a->connectivity == 1)
        return;
    join_stretches(a, own, behind_above, a->connectivity > 2, behind.set | above.set);
    if (row.row < a->voxels.rows - 1)
        join_stretches(a, own, stretch_at(a, back + a->row_words, x), a->connectivity > 2,
                       behind.set | a->bits[word + a->row_words]);
}
SB_SCATTER_KERNEL_OF(runs, join_runs)

enum { QUAD = 4 };

struct __attribute__((aligned(16), may_alias)) quad {
    int32_t at[QUAD];
};

/* Labels four voxels with the numbers that their runs have in `parents`. */
SB_DEVICE_POINT void paint_at(const struct runs *a, int64_t plane, int y, int point)
{
    int32_t row = (int32_t)plane * a->grid.count[1] + y;
    uint32_t x = QUAD * point, word = row * a->row_words + x / SB_WORD_BITS;
    int first = (int)(x % SB_WORD_BITS), columns = a->voxels.columns;
    uint32_t set = a->bits[word] >> first;
    struct sb_bit_word starts = a->starts[word];
    struct quad quad;
    SB_UNROLLED
    for (int i = 0; i < QUAD; i++)
        quad.at[i] = set >> i & 1 ? a->parents[sb_bits_up_to(starts, first + i) - 1] : 0;

    int32_t *to = a->numbers + (int64_t)row * columns + x;
    if (columns % QUAD == 0) {
        *(struct quad *)to = quad;
        return;
    }
    SB_UNROLLED
    for (int i = 0; i < QUAD; i++) {
        if ((int)x + i < columns)
            to[i] = quad.at[i];
    }
}
SB_SCATTER_KERNEL_OF(runs, paint)

#undef SB_SUFFIX

#endif

/* The watershed of smoothed noise.
 *
 * Finding the basins takes a search, but confirming them takes only local rules. Each level must be
 * as low as its neighbours allow, and each pixel must have the label of its lowest neighbour. A
 * minimum must stand at its full depth, and have the next label. */
#include "src/commands/watershed.h"
#include "src/base/allocation.h"

#include <math.h>
#include <stdlib.h>

#include "src/bench/regions.h"
#include "src/bench/table.h"

enum { NEIGHBOURS = 26 };

struct frame {
    const struct sb_watershed *watershed;
    struct sb_voxels voxels;
    const float *image, *levels;
    const int32_t *labels;
    bool *is_done; /* The pixel has a way down, is left out, or has had its plateau checked. */
};

/* Both are in the order in which ties are broken, and return how many there are. */
static int neighbours_in_plane(const struct sb_voxels *voxels, int32_t pixel, int32_t *others)
{
    static const int downs[] = {-1, -1, -1, 0, 1, 1, 1, 0}, rights[] = {-1, 0, 1, 1, 1, 0, -1, -1};
    int row = pixel / voxels->columns, column = pixel % voxels->columns, count = 0;
    for (int i = 0; i < SB_LENGTH(downs); i++) {
        int y = row + downs[i], x = column + rights[i];
        if (y >= 0 && y < voxels->layers && x >= 0 && x < voxels->columns)
            others[count++] = y * voxels->columns + x;
    }
    return count;
}

static int neighbours_in_space(const struct sb_voxels *voxels, int32_t pixel, int32_t *others)
{
    int line = pixel / voxels->columns, column = pixel % voxels->columns, count = 0;
    int layer = line / voxels->rows, row = line % voxels->rows;
    for (int z = layer - (layer > 0); z <= layer + 1 && z < voxels->layers; z++) {
        for (int y = row - (row > 0); y <= row + 1 && y < voxels->rows; y++) {
            for (int x = column - (column > 0); x <= column + 1 && x < voxels->columns; x++) {
                int32_t other = (z * voxels->rows + y) * voxels->columns + x;
                if (other != pixel)
                    others[count++] = other;
            }
        }
    }
    return count;
}

static int neighbours_of(const struct frame *frame, int32_t pixel, int32_t others[NEIGHBOURS])
{
    return frame->voxels.dims == 2 ? neighbours_in_plane(&frame->voxels, pixel, others)
                                   : neighbours_in_space(&frame->voxels, pixel, others);
}

static bool is_own(const struct frame *frame, int32_t pixel)
{
    return sb_is_own_layer(&frame->voxels, (int)(pixel / sb_layer_size(&frame->voxels)));
}

static float ground_at(const struct frame *frame, int32_t pixel)
{
    return frame->watershed->invert ? -frame->image[pixel] : frame->image[pixel];
}

static float brim_at(const struct frame *frame, int32_t pixel)
{
    return ground_at(frame, pixel) + (float)frame->watershed->min_depth;
}

static bool is_right_pixel(const struct frame *frame, int32_t pixel)
{
    float level = frame->levels[pixel];
    frame->is_done[pixel] = true;
    if (frame->image[pixel] < frame->watershed->min_value)
        return level == INFINITY && frame->labels[pixel] == 0;

    int32_t others[NEIGHBOURS], lowest = pixel;
    float allowed = brim_at(frame, pixel), least = level;
    bool borders_gap = false;
    for (int i = 0, count = neighbours_of(frame, pixel, others); i < count; i++) {
        float other = frame->levels[others[i]];
        lowest = other < least ? others[i] : lowest;
        least = other < least ? other : least;
        allowed = other < allowed ? other : allowed;
        borders_gap |= other == INFINITY;
    }
    allowed = allowed > ground_at(frame, pixel) ? allowed : ground_at(frame, pixel);
    frame->is_done[pixel] = lowest != pixel;
    /* Water may have drained through a neighbour before that was left out. */
    bool is_level =
        borders_gap ? level >= ground_at(frame, pixel) && level <= allowed : level == allowed;
    return is_level && frame->labels[pixel] == frame->labels[lowest];
}

static bool has_way_down(const struct frame *frame, int32_t pixel)
{
    int32_t others[NEIGHBOURS];
    bool has_one = false;
    for (int i = 0, count = neighbours_of(frame, pixel, others); i < count; i++)
        has_one |= frame->levels[others[i]] < frame->levels[pixel];
    return has_one;
}

/* Connected pixels of one level that have no lower neighbour. */
struct plateau {
    bool is_open;    /* It has a way down, or it may have one in another slab. */
    bool is_full;    /* It is as high as its depth allows, or it borders what was left out. */
    bool is_one;     /* All its pixels have one label. */
    bool is_drained; /* Each of its pixels has the label of some equal neighbour. */
};

/* `stack` has room for all pixels. */
static struct plateau explore(const struct frame *frame, int32_t first, int32_t *stack)
{
    struct plateau plateau = {.is_one = true, .is_drained = true};
    int64_t waiting = 0;
    stack[waiting++] = first;
    frame->is_done[first] = true;
    while (waiting > 0) {
        int32_t pixel = stack[--waiting], others[NEIGHBOURS];
        bool is_drained = false;
        plateau.is_full |= frame->levels[pixel] == brim_at(frame, pixel);
        plateau.is_one &= frame->labels[pixel] == frame->labels[first];
        for (int i = 0, count = neighbours_of(frame, pixel, others); i < count; i++) {
            int32_t other = others[i];
            plateau.is_full |= frame->levels[other] == INFINITY;
            if (frame->levels[other] != frame->levels[pixel])
                continue;
            is_drained |= frame->labels[other] == frame->labels[pixel];
            plateau.is_open |= !is_own(frame, other) || has_way_down(frame, other);
            if (is_own(frame, other) && !frame->is_done[other]) {
                frame->is_done[other] = true;
                stack[waiting++] = other;
            }
        }
        plateau.is_drained &= is_drained;
    }
    return plateau;
}

/* In a slab, other ranks' minima may take the labels between two of its own. */
static bool has_right_plateaus(const struct frame *frame, struct sb_range own, int64_t count)
{
    bool is_whole = frame->voxels.own.count == frame->voxels.layers, is_right = true;
    int32_t *stack = sb_allocate(own.count * (int64_t)sizeof *stack), last = 0;
    for (int32_t pixel = (int32_t)own.first; pixel < own.first + own.count && is_right; pixel++) {
        if (frame->is_done[pixel])
            continue;
        struct plateau plateau = explore(frame, pixel, stack);
        int32_t label = frame->labels[pixel];
        if (plateau.is_open) {
            is_right = plateau.is_drained && label >= 1 && label <= count;
        } else {
            is_right =
                plateau.is_full && plateau.is_one && (is_whole ? label == last + 1 : label > last);
            last = label;
        }
    }
    free(stack);
    return is_right && (is_whole ? last == count : last <= count);
}

static bool has_right_basins(const struct sb_segmentation *segmentation,
                             const struct sb_labelled *labelled)
{
    const struct sb_voxels *voxels = &labelled->voxels;
    struct frame frame = {
        .watershed = (const struct sb_watershed *)segmentation,
        .voxels = *voxels,
        .image = labelled->image,
        .levels = labelled->levels,
        .labels = labelled->labels,
        .is_done = sb_allocate(sb_voxel_count(voxels) * (int64_t)sizeof(bool)),
    };
    struct sb_range own = {voxels->own.first * sb_layer_size(voxels),
                           voxels->own.count * sb_layer_size(voxels)};
    int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (int64_t pixel = own.first; pixel < own.first + own.count; pixel++)
        wrong += !is_right_pixel(&frame, (int32_t)pixel);
    bool is_right = wrong == 0 && has_right_plateaus(&frame, own, labelled->count);
    free(frame.is_done);
    return is_right;
}

void sb_time_watershed(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_watershed_options *opt = job->step->options;
    struct sb_watershed watershed =
        sb_describe_watershed(job->step, sb_bench_regions_stack(job, bench, opt->dims));
    sb_set_up_watershed(&watershed);
    sb_bench_regions(job, bench, &watershed.segmentation, has_right_basins);
}

/* Finding the basins takes a search, but confirming them takes only local rules. Each level must be
 * as low as its neighbours allow, and each pixel must have the label of its lowest neighbour. A
 * minimum must stand at its full depth, and have the next label. */
#include "src/bench/basins.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/bench/stream.h"

enum { NEIGHBOURS = 8 };

struct frame {
    const struct sb_watershed *watershed;
    const struct sb_relief *relief;
    float *image, *levels;
    int32_t *labels;
    bool *is_done; /* The pixel has a way down, is left out, or has had its plateau checked. */
};

/* In the order in which ties are broken. Returns how many there are. */
static int neighbours_of(const struct sb_relief *relief, int32_t pixel, int32_t others[NEIGHBOURS])
{
    static const int downs[] = {-1, -1, -1, 0, 1, 1, 1, 0}, rights[] = {-1, 0, 1, 1, 1, 0, -1, -1};
    int row = pixel / relief->columns, column = pixel % relief->columns, count = 0;
    for (int i = 0; i < NEIGHBOURS; i++) {
        int y = row + downs[i], x = column + rights[i];
        if (y >= 0 && y < relief->rows && x >= 0 && x < relief->columns)
            others[count++] = y * relief->columns + x;
    }
    return count;
}

static bool is_own(const struct sb_relief *relief, int32_t pixel)
{
    int64_t row = pixel / relief->columns - relief->own.first;
    return row >= 0 && row < relief->own.count;
}

static float ground_at(const struct frame *frame, int32_t pixel)
{
    return (float)frame->relief->sign * frame->image[pixel];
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
    float allowed = brim_at(frame, pixel);
    bool borders_gap = false;
    for (int i = 0, count = neighbours_of(frame->relief, pixel, others); i < count; i++) {
        float other = frame->levels[others[i]];
        lowest = other < frame->levels[lowest] ? others[i] : lowest;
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
    for (int i = 0, count = neighbours_of(frame->relief, pixel, others); i < count; i++)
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
        for (int i = 0, count = neighbours_of(frame->relief, pixel, others); i < count; i++) {
            int32_t other = others[i];
            plateau.is_full |= frame->levels[other] == INFINITY;
            if (frame->levels[other] != frame->levels[pixel])
                continue;
            is_drained |= frame->labels[other] == frame->labels[pixel];
            plateau.is_open |= !is_own(frame->relief, other) || has_way_down(frame, other);
            if (is_own(frame->relief, other) && !frame->is_done[other]) {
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
    bool is_whole = frame->relief->own.count == frame->relief->rows, is_right = true;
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

double sb_basins_error(const struct sb_watershed *watershed, const struct sb_device *device,
                       const struct sb_relief *relief, int frame, int64_t count)
{
    int64_t pixels = (int64_t)relief->rows * relief->columns, first = frame * pixels;
    int64_t bytes = pixels * (int64_t)sizeof(float), wrong = 0;
    struct frame copy = {
        watershed,
        relief,
        .image = sb_fetch(device, (const float *)relief->image + first, bytes),
        .levels = sb_fetch(device, (const float *)relief->levels + first, bytes),
        .labels = sb_fetch(device, relief->marks + first, bytes),
        .is_done = sb_allocate(pixels * (int64_t)sizeof(bool)),
    };
    struct sb_range own = {relief->own.first * relief->columns,
                           relief->own.count * relief->columns};
#pragma omp parallel for reduction(+ : wrong)
    for (int64_t pixel = own.first; pixel < own.first + own.count; pixel++)
        wrong += !is_right_pixel(&copy, (int32_t)pixel);
    bool is_right = wrong == 0 && has_right_plateaus(&copy, own, count);
    free(copy.image);
    free(copy.levels);
    free(copy.labels);
    free(copy.is_done);
    return is_right ? 0 : 1;
}

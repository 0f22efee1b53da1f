/* One filter both smooths a frame and finds its spline. The coarser levels need none: their pixels,
 * taken for coefficients, give a spline that is only a little smoother. */
#include "src/methods/dic/pyramid.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "src/base/allocation.h"
#include "src/methods/stacks/convolution.h"

enum { LONGEST_REACH = 4 * SB_LARGEST_SMOOTHING + SB_CUBIC_REACH };

/* Smaller weights are left out, from the reference and the frames alike. */
static const double LEAST_WEIGHT = 1e-5;

struct filter {
    int reach;
    double weights[LONGEST_REACH + 1];
};

static struct filter filter_for(double sigma)
{
    struct sb_stack_convolution smoothing = {.weighting = SB_GAUSSIAN, .sigma[SB_Y_AXIS] = sigma};
    float gaussian[2 * LONGEST_REACH + 1];
    int radius = -sb_weigh_taps(&smoothing, 0, SB_Y_AXIS, gaussian);
    struct filter filter = {0};
    for (int x = 0; x <= radius + SB_CUBIC_REACH; x++) {
        for (int i = -radius; i <= radius; i++)
            filter.weights[x] += gaussian[radius + i] * sb_spline_response(x - i);
        filter.reach = fabs(filter.weights[x]) > LEAST_WEIGHT ? x : filter.reach;
    }
    return filter;
}

void sb_place_pyramid(struct sb_pyramid *pyramid, const struct sb_device *device, int64_t frames,
                      struct sb_arena *arena)
{
    int taps = 2 * filter_for(pyramid->sigma).reach + 1;
    int64_t most_taps = sb_max(taps, 2 * SB_CUBIC_REACH + 1);
    for (struct sb_level *level = pyramid->levels; level < pyramid->levels + pyramid->count;
         level++)
        level->frames = sb_take(arena, frames * level->rows * level->columns, sizeof(float));
    pyramid->starts = sb_take(arena, 2 * frames, sizeof(int32_t));
    pyramid->weights = sb_take(arena, 2 * frames * most_taps, sizeof(float));
    if (sb_takes_two_passes(device, taps))
        pyramid->scratch = sb_take(arena, frames * pyramid->levels->rows * pyramid->levels->columns,
                                   sizeof(float));
}

static struct sb_taps send_taps(const struct sb_pyramid *pyramid, const struct sb_device *device,
                                int64_t frames)
{
    struct filter filter = filter_for(pyramid->sigma);
    int taps = 2 * filter.reach + 1;
    int64_t start_bytes = 2 * frames * (int64_t)sizeof(int32_t);
    int64_t weight_bytes = 2 * frames * taps * (int64_t)sizeof(float);
    int32_t *starts = sb_allocate(start_bytes);
    float *weights = sb_allocate(weight_bytes);
    for (int64_t i = 0; i < 2 * frames; i++) {
        starts[i] = -filter.reach;
        for (int tap = 0; tap < taps; tap++)
            weights[i * taps + tap] = (float)filter.weights[abs(tap - filter.reach)];
    }
    sb_copy_now(device, pyramid->starts, starts, start_bytes);
    sb_copy_now(device, pyramid->weights, weights, weight_bytes);
    free(starts);
    free(weights);
    return (struct sb_taps){taps, pyramid->starts, pyramid->weights};
}

void sb_build_pyramid(const struct sb_pyramid *pyramid, const struct sb_device *device,
                      const float *source, int64_t frames)
{
    const struct sb_level *level = pyramid->levels;
    struct sb_frames whole = {source,         level->frames, frames,
                              level->columns, level->rows,   level->rows};
    sb_convolve(device, whole, send_taps(pyramid, device, frames), pyramid->scratch);
    for (; level + 1 < pyramid->levels + pyramid->count; level++)
        sb_halve(device, level->frames, frames, level->rows, level->columns, level[1].frames);
}

struct sb_pyramid sb_sharper_pyramid(const struct sb_pyramid *pyramid, float *planes)
{
    struct sb_pyramid sharper = *pyramid;
    sharper.sigma /= 2;
    sharper.count = 1;
    sharper.levels->reference = planes;
    sharper.levels->customs = 0;
    return sharper;
}

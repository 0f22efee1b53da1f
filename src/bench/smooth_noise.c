#include "src/bench/smooth_noise.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/loops.h"
#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/bench/stream.h"
#include "src/methods/stacks/convolution.h"

enum { SIGMA = 4, RADIUS = 4 * SIGMA, TAPS = 2 * RADIUS + 1 };

/* A thread smooths so many neighbouring lines along z together. */
enum { LINES = 256 };

struct gaussian {
    float weights[2][TAPS];
};

static struct gaussian make_gaussian(void)
{
    struct sb_stack_convolution convolution = {.weighting = SB_GAUSSIAN,
                                               .sigma = {0, SIGMA, SIGMA}};
    struct gaussian gaussian;
    for (int axis = 0; axis < 2; axis++)
        sb_weigh_taps(&convolution, 0, SB_Y_AXIS + axis, gaussian.weights[axis]);
    return gaussian;
}

/* Smooths along y and x. */
static void smooth_rows(const struct sb_stack *stack, const float *source, struct sb_range given,
                        float *to, struct sb_range wanted)
{
    static const int32_t starts[] = {-RADIUS, -RADIUS};
    struct gaussian gaussian = make_gaussian();
    struct sb_frames frames = {
        .source = source,
        .result = to,
        .count = 1,
        .columns = (int)stack->columns,
        .source_rows = (int)given.count,
        .result_rows = (int)wanted.count,
        .top = (int)(wanted.first - given.first),
    };
    sb_convolve(&sb_cpu, frames, (struct sb_taps){TAPS, starts, (float *)gaussian.weights}, NULL);
}

static void make_rows(const struct sb_stack *stack, int64_t frame, struct sb_range rows, float *to)
{
    struct sb_range source = sb_stack_elements(stack, (struct sb_stream_piece){{frame, 1}, rows},
                                               rows.first - TAPS, rows.first + rows.count + TAPS);
    float *noise = sb_allocate(source.count * (int64_t)sizeof *noise);
#pragma omp parallel for
    for (int64_t i = 0; i < source.count; i++)
        noise[i] = (float)sb_trial_value(SB_FLOAT32, source.first + i);
    struct sb_range given = {source.first / stack->columns % stack->rows,
                             source.count / stack->columns};
    smooth_rows(stack, noise, given, to, rows);
    free(noise);
}

SB_WIDE_LOOP static void add_weighted(float *restrict sums, const float *restrict values,
                                      float weight)
{
    SB_SIMD
    for (int i = 0; i < LINES; i++)
        sums[i] += weight * values[i];
}

/* Draws the noise of some lines along z, and smooths it along them. A ring holds the slices that
 * the taps reach. `first` is the index of the first line's first element in the stack. */
static void make_lines(const struct sb_stack *stack, int64_t first, int lines,
                       struct sb_range slices, float *to)
{
    int64_t pixels = stack->rows * stack->columns;
    struct gaussian gaussian = make_gaussian();
    float ring[TAPS][LINES] = {{0}};
    for (int64_t turn = 0; turn < slices.count + TAPS - 1; turn++) {
        int64_t z = sb_clamp(slices.first - RADIUS + turn, 0, stack->depth - 1);
        for (int i = 0; i < lines; i++)
            ring[turn % TAPS][i] =
                (float)(sqrt(3) * sb_trial_value(SB_FLOAT32, first + z * pixels + i));
        int64_t done = turn - (TAPS - 1);
        if (done < 0)
            continue;
        float sums[LINES] = {0};
        for (int tap = 0; tap < TAPS; tap++)
            add_weighted(sums, ring[(done + tap) % TAPS], gaussian.weights[0][tap]);
        memcpy(to + done * pixels, sums, lines * sizeof *sums);
    }
}

static void make_slices(const struct sb_stack *stack, int64_t volume, struct sb_range slices,
                        float *to)
{
    int64_t pixels = stack->rows * stack->columns;
#pragma omp parallel for
    for (int64_t line = 0; line < pixels; line += LINES)
        make_lines(stack, volume * stack->depth * pixels + line, (int)sb_min(LINES, pixels - line),
                   slices, to + line);

    struct sb_range rows = {0, stack->rows};
#pragma omp parallel if (slices.count >= omp_get_max_threads())
    {
        float *slice = sb_allocate(pixels * (int64_t)sizeof *slice);
#pragma omp for
        for (int64_t z = 0; z < slices.count; z++) {
            memcpy(slice, to + z * pixels, pixels * sizeof *slice);
            smooth_rows(stack, slice, rows, to + z * pixels, rows);
        }
        free(slice);
    }
}

void sb_make_smooth_noise(const struct sb_stack *stack, struct sb_range elements, float *to)
{
    bool is_volume = stack->dims == 3;
    int64_t layer = is_volume ? stack->rows * stack->columns : stack->columns;
    int64_t item_layers = is_volume ? stack->depth : stack->rows;
    int64_t first = elements.first / layer, end = first + elements.count / layer;
    for (int64_t at = first; at < end;) {
        struct sb_range layers = {at % item_layers,
                                  sb_min(end - at, item_layers - at % item_layers)};
        (is_volume ? make_slices : make_rows)(stack, at / item_layers, layers,
                                              to + (at - first) * layer);
        at += layers.count;
    }
}

#include "src/methods/switching/noise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/host.h"

/* A difference is judged with the one before it and the one after it, which takes four frames. */
enum { HELD_FRAMES = 4 };

int64_t sb_noise_bytes(const struct sb_stack *stack)
{
    int64_t pixels = stack->rows * stack->columns, probes = sb_min(pixels, SB_MOST_PROBES);
    int64_t numbers = (2 + HELD_FRAMES) * pixels + (2 * SB_MOST_SAMPLED + 1) * probes;
    return numbers * (int64_t)sizeof(double) + pixels * (int64_t)sizeof(struct sb_differences);
}

/* Puts a magnitude among the largest, and returns the one that has no place there. */
static float keep_largest(float *largest, int places, float magnitude)
{
    for (int k = 0; k < places; k++) {
        float kept = largest[k];
        largest[k] = magnitude > kept ? magnitude : kept;
        magnitude = magnitude > kept ? kept : magnitude;
    }
    return magnitude;
}

/* `held` has the sample's frame i at i % HELD_FRAMES. */
static double difference_at(double *const *held, int i, int64_t pixel)
{
    return held[i % HELD_FRAMES][pixel] - held[(i - 1) % HELD_FRAMES][pixel];
}

/* A single frame that stands out, as from a cosmic ray, is noise if it is less than half a window.
 * A neighbouring difference then undoes most of this one. */
static bool is_spike(const struct sb_sample *sample, double *const *held, int i, int64_t pixel)
{
    double own = difference_at(held, i, pixel);
    for (int other = i - 1; sample->switching->rule.half_width > 2 && other <= i + 1; other += 2) {
        if (sb_shows_noise(sample, other) &&
            difference_at(held, other, pixel) * own < -own * own / 2)
            return true;
    }
    return false;
}

static void add_difference(struct sb_noise *noise, double *const *held, int i, int places)
{
    const struct sb_sample *sample = &noise->sample;
#pragma omp parallel for
    for (int64_t pixel = 0; pixel < sample->pixels; pixel++) {
        struct sb_differences *own = &noise->differences[pixel];
        double difference = difference_at(held, i, pixel);
        if (sb_holds_step(sample, pixel, i)) {
            own->step_squares += difference * difference;
            own->step_terms++;
            continue;
        }
        if (!is_spike(sample, held, i, pixel)) {
            difference = keep_largest(own->largest, places, (float)fabs(difference));
            own->jumps = (uint8_t)sb_min(own->jumps + 1, places);
        }
        own->calm_squares += difference * difference;
    }
}

void sb_update_variances(struct sb_noise *noise)
{
    int64_t all_terms = 0, measured = 0;
#pragma omp parallel for reduction(+ : all_terms, measured)
    for (int64_t pixel = 0; pixel < noise->sample.pixels; pixel++) {
        const struct sb_differences *own = &noise->differences[pixel];
        double squares = own->calm_squares + (own->is_step_noise ? own->step_squares : 0);
        for (int k = own->jumps; k < SB_MOST_JUMPS; k++)
            squares += (double)own->largest[k] * own->largest[k];
        int terms = noise->terms - own->jumps - (own->is_step_noise ? 0 : own->step_terms);
        bool is_finite = noise->sample.switching->map.frames[pixel] >= 0;
        /* The difference of two frames has twice the variance of one. */
        noise->variances[pixel] = is_finite ? squares / (2 * terms) : NAN;
        all_terms += is_finite ? terms : 0;
        measured += is_finite;
    }
    /* Neighbouring differences share a frame, so they tell less than independent ones. */
    double terms = measured > 0 ? (double)all_terms / (double)measured : 1;
    noise->freedom = 2 * terms * terms / (3 * terms - 1);
}

struct sb_noise sb_measure_noise(struct sb_owner *owner, const struct sb_switching *switching)
{
    int64_t pixels = switching->stack.rows * switching->stack.columns;
    int64_t bytes = pixels * (int64_t)sizeof(double);
    double *held[HELD_FRAMES];
    for (int k = 0; k < HELD_FRAMES; k++)
        held[k] = sb_own_memory(owner, &sb_cpu, bytes);
    struct sb_noise noise = {sb_take_sample(owner, switching, held[0]), .slow_factor = 1};
    const struct sb_sample *sample = &noise.sample;
    noise.differences = sb_own_memory(owner, &sb_cpu, pixels * (int64_t)sizeof *noise.differences);
    noise.means = sb_own_memory(owner, &sb_cpu, bytes);
    noise.variances = sb_own_memory(owner, &sb_cpu, bytes);
    memset(noise.differences, 0, pixels * sizeof *noise.differences);
    memset(noise.means, 0, bytes);

    for (int i = 1; i < sample->count; i++)
        noise.terms += sb_shows_noise(sample, i);
    /* At least half of the differences beside the step count as noise. */
    int places = (int)sb_min(SB_MOST_JUMPS, (noise.terms - 1 - switching->rule.gap) / 2);
    for (int i = 0; i < sample->count; i++) {
        double *frame = held[i % HELD_FRAMES];
        sb_read_sampled_frame(sample, i, frame);
#pragma omp parallel for
        for (int64_t pixel = 0; pixel < pixels; pixel++)
            noise.means[pixel] += frame[pixel] / sample->count;
        if (sb_shows_noise(sample, i - 1))
            add_difference(&noise, held, i - 1, places);
    }
    if (sb_shows_noise(sample, sample->count - 1))
        add_difference(&noise, held, sample->count - 1, places);
    sb_update_variances(&noise);
    return noise;
}

/* Whether this difference of a probe counts in its variance. */
static bool is_calm(const struct sb_noise *noise, int64_t probe, int i)
{
    const struct sb_sample *sample = &noise->sample;
    int64_t pixel = sb_probe_pixel(sample, probe);
    const struct sb_differences *own = &noise->differences[pixel];
    float magnitude = (float)fabs(sample->probed[probe][i] - sample->probed[probe][i - 1]);
    return sb_shows_noise(sample, i) && !sb_holds_step(sample, pixel, i) &&
           (own->jumps == 0 || magnitude < own->largest[own->jumps - 1]);
}

/* Compares the changes between windows of h frames with what the variances let one expect. It takes
 * medians and short windows, so that the steps which are left count for little. */
void sb_measure_slow_noise(struct sb_noise *noise)
{
    const struct sb_sample *sample = &noise->sample;
    int half_width = sample->switching->rule.half_width;
    int h = (int)sb_min(half_width, sample->count / (2 * SB_RUNS));
    if (h < 2)
        return;
    double *changes = sb_allocate(sample->probes * SB_MOST_SAMPLED * (int64_t)sizeof *changes);
    int64_t count = 0;
    for (int64_t probe = 0; probe < sample->probes; probe++) {
        const double *values = sample->probed[probe];
        double variance = noise->variances[sb_probe_pixel(sample, probe)];
        for (int last = 1, calm_frames = 1; last < sample->count; last++) {
            calm_frames = is_calm(noise, probe, last) ? calm_frames + 1 : 1;
            if (calm_frames < 2 * h)
                continue;
            double change = 0;
            for (int k = last - h + 1; k <= last; k++)
                change += values[k] - values[k - h];
            changes[count] = change / sqrt(2 * h * variance);
            count += isfinite(changes[count]) != 0;
        }
    }
    double usual = sb_median(changes, count);
    noise->slow_factor = fmax(1, sb_robust_deviation(changes, count, usual));
    free(changes);

    /* Over a much wider window, the error of the slope would outweigh the slope. */
    double slope = fabs(usual) * sqrt(2 * h) / (h * h);
    noise->drift = slope * fmin(half_width, 4 * h);
}

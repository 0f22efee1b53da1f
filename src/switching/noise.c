#include "src/switching/noise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/cpu.h"

/* The sample is a few runs of consecutive frames, from the start of the stack to its end. */
enum { RUNS = 4, RUN_FRAMES = 16, MOST_SAMPLED = RUNS * RUN_FRAMES };

/* The slow noise is measured on this many pixels, whose sampled values are all kept. */
enum { MOST_PROBES = 4099 };

/* The median magnitude of a standard normal number. */
static const double NORMAL_MEDIAN = 0.6744897501960817;

struct sample {
    const struct sb_switching *switching;
    int64_t pixels, probes;
    int count;
    int64_t frames[MOST_SAMPLED];
    double *probed; /* [probes][MOST_SAMPLED] */
};

int64_t sb_noise_bytes(const struct sb_stack *stack)
{
    int64_t pixels = stack->rows * stack->columns;
    return (5 * pixels + 2 * sb_min(pixels, MOST_PROBES) * MOST_SAMPLED) * (int64_t)sizeof(double);
}

static struct sample choose_sample(struct sb_job *job, const struct sb_switching *switching)
{
    const struct sb_stack *stack = &switching->stack;
    int64_t pixels = stack->rows * stack->columns;
    struct sample sample = {switching, pixels, sb_min(pixels, MOST_PROBES),
                            (int)sb_min(stack->frames, MOST_SAMPLED)};
    for (int i = 0; i < sample.count; i++)
        sample.frames[i] = i + (stack->frames - sample.count) * (i / RUN_FRAMES) / (RUNS - 1);
    sample.probed =
        sb_job_allocate(job, &sb_cpu, sample.probes * MOST_SAMPLED * (int64_t)sizeof(double));
    return sample;
}

static int64_t probe_pixel(const struct sample *sample, int64_t probe)
{
    return probe * sample->pixels / sample->probes;
}

/* Whether the sample's frames from `first` to `last` follow one another in the stack. */
static bool is_unbroken(const struct sample *sample, int first, int last)
{
    return first >= 0 && sample->frames[last] - sample->frames[first] == last - first;
}

/* Whether the pixel's step may lie between these two of the sample's frames. */
static bool spans_step(const struct sample *sample, int64_t pixel, int first, int last)
{
    int64_t step = sample->switching->map.frames[pixel];
    return sample->frames[first] <= step &&
           sample->frames[last] > step - sample->switching->rule.gap;
}

static void read_frame(const struct sample *sample, int index, double *frame)
{
    int last = (int)sb_min(sb_round_up(index + 1, RUN_FRAMES), sample->count) - 1;
    sb_input_read(sample->switching->stack.input,
                  (struct sb_range){sample->frames[index] * sample->pixels, sample->pixels},
                  (sample->frames[last] + 1) * sample->pixels, SB_FLOAT64, frame);
    for (int64_t probe = 0; probe < sample->probes; probe++)
        sample->probed[probe * MOST_SAMPLED + index] = frame[probe_pixel(sample, probe)];
}

/* Neighbouring differences share a frame, so they tell less than independent ones. */
static double freedom_of(double differences)
{
    return 2 * differences * differences / (3 * differences - 1);
}

/* The difference of two consecutive frames has twice the variance of one. */
static void measure_variances(struct sb_job *job, const struct sample *sample,
                              struct sb_noise *noise)
{
    int64_t bytes = sample->pixels * (int64_t)sizeof(double);
    double *variances = noise->variances = sb_job_allocate(job, &sb_cpu, bytes);
    double *whole = noise->whole_variances = sb_job_allocate(job, &sb_cpu, bytes);
    double *means = noise->means = sb_job_allocate(job, &sb_cpu, bytes);
    double *frames[] = {sb_job_allocate(job, &sb_cpu, bytes), sb_job_allocate(job, &sb_cpu, bytes)};
    int differences = 0;
    memset(variances, 0, bytes);
    memset(whole, 0, bytes);
    memset(means, 0, bytes);
    for (int i = 0; i < sample->count; i++) {
        read_frame(sample, i, frames[i % 2]);
#pragma omp parallel for
        for (int64_t pixel = 0; pixel < sample->pixels; pixel++)
            means[pixel] += frames[i % 2][pixel] / sample->count;
        if (!is_unbroken(sample, i - 1, i))
            continue;
        differences++;
#pragma omp parallel for
        for (int64_t pixel = 0; pixel < sample->pixels; pixel++) {
            double difference = frames[0][pixel] - frames[1][pixel];
            variances[pixel] += spans_step(sample, pixel, i - 1, i) ? 0 : difference * difference;
            whole[pixel] += difference * difference;
        }
    }
#pragma omp parallel for
    for (int64_t pixel = 0; pixel < sample->pixels; pixel++) {
        int terms = differences;
        for (int i = 1; i < sample->count; i++)
            terms -= is_unbroken(sample, i - 1, i) && spans_step(sample, pixel, i - 1, i);
        variances[pixel] /= sample->switching->map.frames[pixel] < 0 ? NAN : 2.0 * terms;
        whole[pixel] /= 2.0 * differences;
    }
    noise->freedom = freedom_of(differences - 1 - sample->switching->rule.gap);
    noise->whole_freedom = freedom_of(differences);
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median_of(double *values, int64_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return count > 0 ? values[count / 2] : 0;
}

/* Compares the changes between windows of h frames with what the variances let one expect. It takes
 * medians and short windows, so that the further steps of a pixel count for little. */
static void measure_slow_noise(const struct sample *sample, int h, struct sb_noise *noise)
{
    double *changes = sb_allocate(sample->probes * MOST_SAMPLED * (int64_t)sizeof *changes);
    int64_t count = 0;
    for (int64_t probe = 0; probe < sample->probes; probe++) {
        const double *values = sample->probed + probe * MOST_SAMPLED;
        int64_t pixel = probe_pixel(sample, probe);
        for (int first = 0, last = 2 * h - 1; last < sample->count; first++, last++) {
            if (!is_unbroken(sample, first, last) || spans_step(sample, pixel, first, last))
                continue;
            double change = 0;
            for (int k = first; k < first + h; k++)
                change += values[k + h] - values[k];
            changes[count] = change / sqrt(2 * h * noise->variances[pixel]);
            count += isfinite(changes[count]) != 0;
        }
    }
    double usual = median_of(changes, count);
    for (int64_t i = 0; i < count; i++)
        changes[i] = fabs(changes[i] - usual);
    noise->slow_factor = fmax(1, median_of(changes, count) / NORMAL_MEDIAN);
    free(changes);

    /* Over a much wider window, the error of the slope would outweigh the slope. */
    double slope = fabs(usual) * sqrt(2 * h) / (h * h);
    noise->drift = slope * fmin(sample->switching->rule.half_width, 4 * h);
}

struct sb_noise sb_measure_noise(struct sb_job *job, const struct sb_switching *switching)
{
    const struct sb_stack *stack = &switching->stack;
    sb_input_crop(stack->input, stack->shape.axes - 2, (struct sb_range){0, stack->rows});
    struct sample sample = choose_sample(job, switching);
    struct sb_noise noise = {.slow_factor = 1};
    measure_variances(job, &sample, &noise);
    int h = (int)sb_min(switching->rule.half_width, sample.count / (2 * RUNS));
    if (h > 1)
        measure_slow_noise(&sample, h, &noise);
    return noise;
}

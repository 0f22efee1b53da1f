#include "src/methods/switching/sample.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/host.h"
#include "src/io/input_read.h"
#include "src/io/input_selection.h"

/* The median magnitude of a standard normal number. */
static const double NORMAL_MEDIAN = 0.6744897501960817;

/* A common jump is this many standard deviations of the frame's flicker, or more. */
static const double LEAST_COMMON_JUMP = 5;

/* A jump of one probe is this many standard deviations of its differences, or more. */
static const double LEAST_JUMP = 3;

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double sb_median(double *values, int64_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return count > 0 ? values[count / 2] : 0;
}

double sb_robust_deviation(double *values, int64_t count, double centre)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - centre);
    return sb_median(values, count) / NORMAL_MEDIAN;
}

int64_t sb_probe_pixel(const struct sb_sample *sample, int64_t probe)
{
    return probe * sample->pixels / sample->probes;
}

bool sb_shows_noise(const struct sb_sample *sample, int difference)
{
    return difference > 0 && difference < sample->count && !sample->is_common_jump[difference] &&
           sample->frames[difference] == sample->frames[difference - 1] + 1;
}

bool sb_holds_step(const struct sb_sample *sample, int64_t pixel, int difference)
{
    int64_t step = sample->switching->map.frames[pixel];
    return sample->frames[difference - 1] <= step &&
           sample->frames[difference] > step - sample->switching->rule.gap;
}

void sb_read_sampled_frame(const struct sb_sample *sample, int index, double *frame)
{
    int last = (int)sb_min(sb_round_up(index + 1, SB_RUN_FRAMES), sample->count) - 1;
    sb_input_read(sample->switching->stack.input,
                  (struct sb_range){sample->frames[index] * sample->pixels, sample->pixels},
                  (sample->frames[last] + 1) * sample->pixels, SB_FLOAT64, frame);
}

/* A probe that is not finite gets 0. */
static double rough_noise_of(const struct sb_sample *sample, int64_t probe)
{
    if (sample->switching->map.frames[sb_probe_pixel(sample, probe)] < 0)
        return 0;
    double differences[SB_MOST_SAMPLED];
    int count = 0;
    for (int i = 1; i < sample->count; i++) {
        if (sb_shows_noise(sample, i))
            differences[count++] = sample->probed[probe][i] - sample->probed[probe][i - 1];
    }
    /* This sorts the magnitudes. Jumps raise their median a little, so it is taken again without.
     */
    double limit = LEAST_JUMP * sb_robust_deviation(differences, count, 0);
    while (differences[count - 1] > limit)
        count--;
    return sb_median(differences, count) / NORMAL_MEDIAN / M_SQRT2;
}

/* The median of a difference over the probes that have noise, in units of their noise. */
static double common_change(const struct sb_sample *sample, int difference)
{
    double changes[SB_MOST_PROBES];
    int count = 0;
    for (int64_t probe = 0; probe < sample->probes; probe++) {
        const double *values = sample->probed[probe] + difference;
        if (isnormal(sample->rough_noise[probe]))
            changes[count++] = (values[0] - values[-1]) / sample->rough_noise[probe];
    }
    return sb_median(changes, count);
}

/* Flicker changes the whole frame all the time, and is noise. A jump stands out from the flicker.
 * One that is smaller than the noise of a frame does no harm, and is not marked. */
static void mark_common_jumps(struct sb_sample *sample)
{
    double changes[SB_MOST_SAMPLED] = {0}, sorted[SB_MOST_SAMPLED];
    int count = 0;
    for (int i = 1; i < sample->count; i++) {
        if (sb_shows_noise(sample, i))
            sorted[count++] = changes[i] = common_change(sample, i);
    }
    double usual = sb_median(sorted, count);
    double least = fmax(1, LEAST_COMMON_JUMP * sb_robust_deviation(sorted, count, usual));
    for (int i = 1; i < sample->count; i++)
        sample->is_common_jump[i] = sb_shows_noise(sample, i) && fabs(changes[i] - usual) > least;
}

struct sb_sample sb_take_sample(struct sb_owner *owner, const struct sb_switching *switching,
                                double *frame)
{
    const struct sb_stack *stack = &switching->stack;
    int64_t pixels = stack->rows * stack->columns, probes = sb_min(pixels, SB_MOST_PROBES);
    struct sb_sample sample = {switching, pixels, probes,
                               (int)sb_min(stack->frames, SB_MOST_SAMPLED), .one_count = 1};
    sample.probed = sb_own_memory(owner, &sb_cpu, probes * (int64_t)sizeof *sample.probed);
    sample.rough_noise = sb_own_memory(owner, &sb_cpu, probes * (int64_t)sizeof(double));
    for (int i = 0; i < sample.count; i++)
        sample.frames[i] = i + (stack->frames - sample.count) * (i / SB_RUN_FRAMES) / (SB_RUNS - 1);

    sb_input_crop(stack->input, stack->shape.axes - 2, (struct sb_range){0, stack->rows});
    for (int i = 0; i < sample.count; i++) {
        sb_read_sampled_frame(&sample, i, frame);
        for (int64_t probe = 0; probe < probes; probe++) {
            double value = sample.probed[probe][i] = frame[sb_probe_pixel(&sample, probe)];
            sample.one_count = value > floor(value) ? 0 : sample.one_count;
        }
    }
    for (int64_t probe = 0; probe < probes; probe++)
        sample.rough_noise[probe] = rough_noise_of(&sample, probe);
    mark_common_jumps(&sample);
    return sample;
}

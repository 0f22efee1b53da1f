/* Every snapshot is one random spectrum, times a gain for its segment. Each sample of the result is
 * then a sum over the channels. */
#include <math.h>

#include "src/bench/stream.h"
#include "src/bench/tables.h"

enum { SAMPLES = 500 };

/* That of the segment in which a sample lies, counted through all streams. */
static double gain_at(const struct sb_resampler *resampler, int64_t sample)
{
    return 2 + sb_trial_value(SB_FLOAT32, sample / resampler->schedule.n);
}

static void make_spectra(const void *context, struct sb_range elements, void *to)
{
    const struct sb_resampler *resampler = context;
#pragma omp parallel for
    for (int64_t i = 0; i < 2 * elements.count; i++) {
        int64_t index = 2 * elements.first + i, floats = 2 * resampler->channels;
        ((float *)to)[i] = (float)(gain_at(resampler, index / floats * resampler->snapshot) *
                                   sb_trial_value(SB_FLOAT32, index % floats));
    }
}

/* What a channel adds at `turns` of its cycle. */
static double wave(const struct sb_resampler *resampler, int64_t channel, double turns)
{
    double re = sb_trial_value(SB_FLOAT32, 2 * channel);
    bool is_real = channel == 0 || 2 * channel == resampler->snapshot;
    double im = is_real ? 0 : sb_trial_value(SB_FLOAT32, 2 * channel + 1);
    return (re * cos(2 * M_PI * turns) - im * sin(2 * M_PI * turns)) / (double)resampler->snapshot;
}

static double band_at(const void *context, int64_t index)
{
    const struct sb_resampler *resampler = context;
    const struct sb_schedule *plan = &resampler->schedule;
    double sum = 0, gain = gain_at(resampler, index / plan->m * plan->n);
    double turns = (double)(index % plan->m) / (double)plan->m;
    for (int64_t channel = 0; channel < resampler->channels; channel++) {
        int64_t mode = channel * (plan->n / resampler->snapshot) - plan->k;
        bool is_nyquist = plan->k ? 2 * mode == plan->m : 2 * mode == plan->n;
        if (mode >= 0 && 2 * mode <= plan->m)
            sum +=
                (mode == 0 || is_nyquist ? 1 : 2) * wave(resampler, channel, (double)mode * turns);
    }
    return gain * sum;
}

static double signal_at(const struct sb_resampler *resampler, int64_t stream, int64_t sample)
{
    int64_t length = resampler->snapshot;
    sample = sb_min(sample, resampler->schedule.samples - 1);
    double sum = 0;
    for (int64_t channel = 0; channel < resampler->channels; channel++)
        sum += (channel == 0 || 2 * channel == length ? 1 : 2) *
               wave(resampler, channel,
                    (double)(channel * (sample % length) % length) / (double)length);
    return gain_at(resampler, stream * resampler->schedule.samples + sample / length * length) *
           sum;
}

static double interpolated_at(const void *context, int64_t index)
{
    const struct sb_resampler *resampler = context;
    const struct sb_schedule *plan = &resampler->schedule;
    int64_t stream = index / plan->results;
    double place = (double)(index % plan->results) * (double)plan->step / (double)plan->unit;
    place = resampler->method == SB_BY_NEAREST ? rint(place) : place;
    double here = signal_at(resampler, stream, (int64_t)place);
    return here +
           (place - floor(place)) * (signal_at(resampler, stream, (int64_t)place + 1) - here);
}

static double series_error(const void *context, const struct sb_cargo *cargo)
{
    const struct sb_resampler *resampler = context;
    const struct sb_schedule *plan = &resampler->schedule;
    bool is_periodic = resampler->method == SB_FOURIER && plan->n % resampler->snapshot == 0 &&
                       plan->samples % plan->n == 0;
    if (plan->cuts_band && !is_periodic)
        return -1;
    return sb_sampled_error(cargo, SB_SERIES_LANE, SB_FLOAT32, SAMPLES,
                            plan->cuts_band ? band_at : interpolated_at, resampler);
}

void sb_bench_resampler(struct sb_job *job, struct sb_bench *bench, struct sb_resampler *resampler)
{
    struct sb_stream stream = sb_resampler_stream(resampler);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){make_spectra, series_error, resampler});
}

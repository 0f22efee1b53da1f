/* Random spectra. Some segments of the result are made again on the host, in double precision. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/commands/resample/request.h"

enum { SEGMENTS = 12 };

/* Room for a real signal or for its modes. To be freed. */
static double complex *allocate_modes(int64_t length)
{
    return sb_allocate((length / 2 + 1) * (int64_t)sizeof(double complex));
}

/* Unscaled and in place. */
static void transform(double complex *modes, int64_t length, enum sb_direction direction)
{
    if (direction == SB_INVERSE) {
        modes[0] = creal(modes[0]);
        if (length % 2 == 0)
            modes[length / 2] = creal(modes[length / 2]);
    }
    struct sb_fft_spec spec = {SB_DOUBLE,          direction,  .real = true, .dims = 1,
                               .length = {length}, .count = 1, .stride = 1};
    sb_cpu_transform(&spec, modes);
}

/* The joined snapshots of one stream, of which one is held at a time. */
struct signal {
    const struct sb_resampler *resampler;
    int64_t stream, held;
    double complex *snapshot;
};

static double signal_at(struct signal *signal, int64_t sample)
{
    const struct sb_resampler *resampler = signal->resampler;
    int64_t length = resampler->snapshot, samples = resampler->schedule.samples;
    sample = sb_min(sample, samples - 1);
    int64_t snapshot = (signal->stream * samples + sample) / length;
    if (snapshot != signal->held) {
        for (int64_t i = 0; i <= length / 2; i++) {
            int64_t index = 2 * (snapshot * resampler->channels + i);
            signal->snapshot[i] = i < resampler->channels
                                      ? sb_trial_value(SB_COMPLEX64, index) +
                                            I * sb_trial_value(SB_COMPLEX64, index + 1)
                                      : 0;
        }
        transform(signal->snapshot, length, SB_INVERSE);
        signal->held = snapshot;
    }
    return ((const double *)signal->snapshot)[sample % length] / (double)length;
}

static double sampled_at(struct signal *signal, int64_t index)
{
    const struct sb_resampling_schedule *plan = &signal->resampler->schedule;
    int64_t before = sb_scaled(index, plan->step, plan->unit);
    int64_t beyond = index % plan->unit * plan->step % plan->unit;
    if (signal->resampler->method == SB_BY_NEAREST)
        return signal_at(signal, before + (2 * beyond + before % 2 > plan->unit));
    double here = signal_at(signal, before);
    if (beyond == 0)
        return here;
    return here + (double)beyond / (double)plan->unit * (signal_at(signal, before + 1) - here);
}

/* The m samples of a segment of the result, to be freed. */
static double *expected_segment(const struct sb_resampler *resampler, int64_t stream,
                                int64_t segment)
{
    const struct sb_resampling_schedule *plan = &resampler->schedule;
    struct signal signal = {resampler, stream, -1, allocate_modes(resampler->snapshot)};
    double complex *modes = allocate_modes(plan->n);
    for (int64_t i = 0; i < plan->n && segment * plan->n + i < plan->sampled; i++)
        ((double *)modes)[i] = sampled_at(&signal, segment * plan->n + i);
    free(signal.snapshot);
    if (!plan->cuts_band)
        return (double *)modes;

    double complex *band = allocate_modes(plan->m);
    int64_t shorter = sb_min(plan->n, plan->m);
    transform(modes, plan->n, SB_FORWARD);
    for (int64_t i = 0; i <= shorter / 2; i++)
        band[i] = modes[plan->k + i] / (double)plan->n;
    /* As scipy.signal.resample joins or splits the two modes at the lower Nyquist frequency. */
    if (plan->k == 0 && shorter % 2 == 0 && plan->n != plan->m)
        band[shorter / 2] *= plan->m < plan->n ? 2 : 0.5;
    transform(band, plan->m, SB_INVERSE);
    free(modes);
    return (double *)band;
}

static double series_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_resampler *resampler = context;
    const struct sb_resampling_schedule *plan = &resampler->schedule;
    struct sb_stream_piece piece = buffers->piece;
    int64_t segments = piece.frames.count * piece.rows.count, samples = sb_min(SEGMENTS, segments);
    double wrong = 0, right = 0;
    for (int64_t sample = 0; sample < samples; sample++) {
        int64_t index = sample * (segments - 1) / sb_max(1, samples - 1);
        int64_t stream = piece.frames.first + index / piece.rows.count;
        int64_t segment = piece.rows.first + index % piece.rows.count;
        int64_t count = sb_clamp(plan->results - segment * plan->m, 0, plan->m);
        int64_t first =
            stream * plan->results + segment * plan->m - buffers->elements[SB_SERIES_OPERAND].first;
        float *found = sb_fetch(buffers->device, (float *)buffers->data[SB_SERIES_OPERAND] + first,
                                count * (int64_t)sizeof *found);
        double *expected = expected_segment(resampler, stream, segment);
        for (int64_t i = 0; i < count; i++) {
            wrong += (found[i] - expected[i]) * (found[i] - expected[i]);
            right += expected[i] * expected[i];
        }
        free(expected);
        free(found);
    }
    return sqrt(wrong / (right > 0 ? right : 1));
}

static void run_resampler_trials(struct sb_job *job, struct sb_bench *bench,
                                 struct sb_resampler *resampler)
{
    struct sb_stream stream = sb_resampler_stream(resampler);
    sb_bench_stream(job, bench, &stream, (struct sb_trial){NULL, series_error, resampler});
}

void sb_time_resample(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_resampling_request *opt = job->step->options;
    struct sb_sample_rates *rates = &opt->rates;
    if (rates->rate_out == 0 && !sb_given(&job->step->settings, &rates->band_start))
        rates->band_start = 150;
    rates->rate_in = rates->rate_in > 0 ? rates->rate_in : 2496;
    rates->rate_out = rates->rate_out > 0 ? rates->rate_out : 2048;
    if (bench->shape.axes == 0)
        bench->shape =
            (struct sb_shape){2, {job->resources.device->kind == SB_GPU ? 4992 : 624, 16385}};
    struct sb_resampler *resampler =
        sb_describe_resampler(job, opt, &bench->shape, true, "--shape");
    bench->shape.length[bench->shape.axes - 1] = resampler->channels;
    bench->rate = (struct sb_rate){"real_time", "times real time",
                                   (double)resampler->schedule.samples / (1e6 * rates->rate_in)};
    run_resampler_trials(job, bench, resampler);
}

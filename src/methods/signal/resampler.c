#include "src/methods/signal/resampler.h"

#include <stdlib.h>

#include "kernels/base/arena.h"
#include "src/base/allocation.h"

static void destroy(void *context)
{
    struct sb_resampler *resampler = context;
    sb_end_transforms(&resampler->snapshots);
    sb_end_transforms(&resampler->analysis);
    sb_end_transforms(&resampler->synthesis);
    free(resampler);
}

struct sb_resampler *sb_new_resampler(const struct sb_resources *resources, struct sb_owner *owner)
{
    struct sb_resampler *resampler = sb_allocate(sizeof *resampler);
    resampler->work_limit = resources->device_bytes / 4;
    sb_own(owner, resampler, destroy);
    return resampler;
}

static bool has_spectra(const struct sb_resampler *resampler)
{
    return resampler->snapshot > 1;
}

static int64_t row_count(const struct sb_resampling_schedule *schedule)
{
    return sb_ceil_div(schedule->results, schedule->m);
}

/* Of so many `each` a row, up to `total`. */
static struct sb_range in_rows(struct sb_range rows, int64_t each, int64_t total)
{
    int64_t first = rows.first * each;
    return (struct sb_range){first, sb_min(rows.count * each, total - first)};
}

/* Several streams are whole, and a part of one is `part`, of `whole`. */
static struct sb_range in_streams(struct sb_stream_piece piece, struct sb_range part, int64_t whole)
{
    if (piece.frames.count > 1)
        part = (struct sb_range){0, piece.frames.count * whole};
    return (struct sb_range){piece.frames.first * whole + part.first, part.count};
}

static struct sb_range locate_signal(const void *context, struct sb_stream_piece piece)
{
    const struct sb_resampler *resampler = context;
    const struct sb_resampling_schedule *plan = &resampler->schedule;
    struct sb_range taken = in_rows(piece.rows, plan->n, plan->sampled);
    int64_t low = sb_scaled(taken.first, plan->step, plan->unit);
    int64_t high = sb_scaled(taken.first + taken.count - 1, plan->step, plan->unit);
    high += plan->unit > 1;
    /* Samples that interpolation skips are read too, so that a NaN is found whatever the blocks. */
    if (resampler->method != SB_FOURIER || !has_spectra(resampler))
        high = piece.rows.first + piece.rows.count == row_count(plan)
                   ? plan->samples
                   : sb_max(high, sb_scaled(taken.first + taken.count, plan->step, plan->unit) - 1);
    high = sb_min(high, plan->samples - 1);

    int64_t first = low / resampler->snapshot, count = high / resampler->snapshot + 1 - first;
    return in_streams(piece,
                      (struct sb_range){first * resampler->channels, count * resampler->channels},
                      plan->samples / resampler->snapshot * resampler->channels);
}

static struct sb_range locate_series(const void *context, struct sb_stream_piece piece)
{
    const struct sb_resampling_schedule *plan = &((const struct sb_resampler *)context)->schedule;
    return in_streams(piece, in_rows(piece.rows, plan->m, plan->results), plan->results);
}

/* The most snapshots that a block can need. */
static int64_t snapshots_in(const struct sb_resampler *resampler, struct sb_block_shape block)
{
    const struct sb_resampling_schedule *plan = &resampler->schedule;
    int64_t whole = plan->samples / resampler->snapshot;
    if (block.frames > 1)
        return block.frames * whole;
    if (resampler->skips_sampling)
        return block.rows * plan->n / resampler->snapshot;
    int64_t span =
        sb_scaled(block.rows * plan->n, plan->step, plan->unit) + plan->samples / plan->results + 3;
    return sb_min(whole, sb_ceil_div(span, resampler->snapshot) + 1);
}

static int64_t bytes_of(int64_t count, int64_t length)
{
    return sb_aligned(count * sb_signal_pitch(length) * (int64_t)sizeof(float));
}

static struct sb_scratch lay_out(void *context, const struct sb_device *device,
                                 struct sb_block_shape block)
{
    struct sb_resampler *it = context;
    const struct sb_resampling_schedule *plan = &it->schedule;
    it->skips_sampling = has_spectra(it) && it->method == SB_FOURIER &&
                         plan->n % it->snapshot == 0 &&
                         (block.frames == 1 || plan->samples % plan->n == 0);
    it->skips_joining = (plan->m % 2 == 0 || !plan->cuts_band) &&
                        (block.frames == 1 || plan->results % plan->m == 0);
    int64_t rows = block.frames * block.rows, all_rows = it->streams * row_count(plan);
    it->snapshots.count = has_spectra(it) ? snapshots_in(it, block) : 0;
    it->analysis.count = it->synthesis.count = rows;
    sb_fit_transforms(&it->snapshots, device, it->work_limit,
                      it->streams * plan->samples / it->snapshot);
    sb_fit_transforms(&it->analysis, device, it->work_limit, all_rows);
    sb_fit_transforms(&it->synthesis, device, it->work_limit, all_rows);

    it->blocks_at = it->skips_sampling ? 0 : bytes_of(it->snapshots.count, it->snapshot);
    it->results_at = it->blocks_at + bytes_of(rows, it->analysis.length);
    it->work_at = it->results_at + (it->skips_joining ? 0 : bytes_of(rows, plan->m));
    int64_t work = sb_max(it->analysis.layout.work_bytes, it->synthesis.layout.work_bytes);
    return (struct sb_scratch){it->work_at + sb_max(work, it->snapshots.layout.work_bytes)};
}

static void make_twiddles(void *context, const struct sb_device *device, void *state)
{
    struct sb_resampler *resampler = context;
    struct sb_transforms *all[] = {&resampler->snapshots, &resampler->analysis,
                                   &resampler->synthesis};
    for (int64_t i = 0, at = 0; state && i < SB_LENGTH(all); at += sb_twiddle_bytes(all[i++]))
        sb_start_transforms(all[i], device, (char *)state + at);
}

static float *scratch_at(const struct sb_block_buffers *buffers, int64_t bytes)
{
    return (float *)((char *)buffers->scratch + bytes);
}

/* Their inverses, one after the other, and then zeros. */
static const float *join_snapshots(struct sb_resampler *resampler,
                                   const struct sb_block_buffers *buffers)
{
    int64_t count = buffers->elements[SB_SIGNAL_OPERAND].count / resampler->channels;
    float *signal = buffers->scratch, gain = 1 / (float)resampler->snapshot;
    struct sb_spectra spectra = {buffers->data[SB_SIGNAL_OPERAND], resampler->channels, .parts = 1};
    sb_cut_band(buffers->device, count, spectra,
                (struct sb_band){0, (int)resampler->channels - 1, gain, gain},
                sb_spectra_in(&resampler->snapshots, signal));
    sb_device_clear(buffers->device, SB_COMPUTE, signal + count * resampler->snapshot,
                    (resampler->snapshots.count - count) * resampler->snapshot *
                        (int64_t)sizeof *signal);
    sb_run_transforms(&resampler->snapshots, buffers->device,
                      scratch_at(buffers, resampler->work_at), signal);
    return signal;
}

static struct sb_sampling sampling_of(const struct sb_resampler *resampler,
                                      const struct sb_block_buffers *buffers, const float *signals)
{
    const struct sb_resampling_schedule *plan = &resampler->schedule;
    struct sb_range held = buffers->elements[SB_SIGNAL_OPERAND];
    struct sb_range taken = in_rows(buffers->piece.rows, plan->n, plan->sampled);
    int64_t first = held.first / resampler->channels * resampler->snapshot % plan->samples;
    int64_t before = sb_scaled(taken.first, plan->step, plan->unit) - first;
    return (struct sb_sampling){
        .signals = signals,
        .signal_length =
            held.count / resampler->channels * resampler->snapshot / buffers->piece.frames.count,
        .start = before * plan->unit + taken.first % plan->unit * plan->step % plan->unit,
        .step = plan->step,
        .unit = plan->unit,
        .count = taken.count,
        .is_nearest = resampler->method == SB_BY_NEAREST,
        .starts_odd = first % 2,
    };
}

/* With no band start, the mode at the lower Nyquist frequency is shared with its mirror image on
 * the way up, and gets it back on the way down. */
static struct sb_band band_of(const struct sb_resampling_schedule *plan)
{
    int64_t shorter = sb_min(plan->n, plan->m);
    float gain = 1 / (float)plan->n, at_nyquist = plan->m < plan->n ? 2 : 0.5F;
    bool is_shared = plan->k == 0 && shorter % 2 == 0 && plan->n != plan->m;
    return (struct sb_band){(int)plan->k, (int)(shorter / 2), gain,
                            is_shared ? at_nyquist * gain : gain};
}

static void cut_band(struct sb_resampler *resampler, const struct sb_block_buffers *buffers,
                     float *blocks, float *results)
{
    const struct sb_device *device = buffers->device;
    void *work = scratch_at(buffers, resampler->work_at);
    int64_t filled = buffers->piece.frames.count * buffers->piece.rows.count;
    int64_t pitch = sb_signal_pitch(resampler->schedule.n);
    sb_device_clear(device, SB_COMPUTE, blocks + filled * pitch,
                    (resampler->analysis.count - filled) * pitch * (int64_t)sizeof *blocks);
    sb_run_transforms(&resampler->analysis, device, work, blocks);
    sb_cut_band(device, resampler->analysis.count, sb_spectra_in(&resampler->analysis, blocks),
                band_of(&resampler->schedule), sb_spectra_in(&resampler->synthesis, results));
    sb_run_transforms(&resampler->synthesis, device, work, results);
}

static void resample_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_resampler *resampler = context;
    const struct sb_resampling_schedule *plan = &resampler->schedule;
    float *series = buffers->data[SB_SERIES_OPERAND];
    struct sb_sample_rows results = {
        .samples = resampler->skips_joining ? series : scratch_at(buffers, resampler->results_at),
        .streams = buffers->piece.frames.count,
        .pitch = plan->cuts_band ? sb_signal_pitch(plan->m) : plan->m,
        .rows = (int)buffers->piece.rows.count,
        .length = (int)plan->m,
    };
    struct sb_sample_rows blocks = results;
    if (plan->cuts_band)
        blocks = (struct sb_sample_rows){scratch_at(buffers, resampler->blocks_at), results.streams,
                                         sb_signal_pitch(plan->n), results.rows, (int)plan->n};

    const float *signals = has_spectra(resampler) ? join_snapshots(resampler, buffers)
                                                  : buffers->data[SB_SIGNAL_OPERAND];
    if (!resampler->skips_sampling)
        sb_take_samples(buffers->device, sampling_of(resampler, buffers, signals), blocks);
    if (plan->cuts_band)
        cut_band(resampler, buffers, blocks.samples, results.samples);
    if (!resampler->skips_joining)
        sb_join_rows(buffers->device, results,
                     buffers->elements[SB_SERIES_OPERAND].count / results.streams, series);
}

/* No fewer elements of the input than make so many samples, nor more than a stream has. */
static int64_t elements_for(const struct sb_resampler *resampler, int64_t samples)
{
    samples = sb_min(samples, resampler->schedule.samples);
    return sb_scaled(samples, resampler->channels, resampler->snapshot) + 1;
}

struct sb_stream sb_resampler_stream(struct sb_resampler *resampler)
{
    const struct sb_resampling_schedule *plan = &resampler->schedule;
    resampler->snapshots =
        (struct sb_transforms){SB_INVERSE, has_spectra(resampler) ? resampler->snapshot : 0};
    resampler->analysis = (struct sb_transforms){SB_FORWARD, plan->cuts_band ? plan->n : 0};
    resampler->synthesis = (struct sb_transforms){SB_INVERSE, plan->cuts_band ? plan->m : 0};
    int64_t twiddle_bytes = sb_twiddle_bytes(&resampler->snapshots) +
                            sb_twiddle_bytes(&resampler->analysis) +
                            sb_twiddle_bytes(&resampler->synthesis);
    return (struct sb_stream){
        .item = "stream",
        .frames = resampler->streams,
        .row = "segment",
        .rows = row_count(plan),
        /* A whole stream also has the samples at its end that give no result. */
        .operands[SB_SIGNAL_OPERAND] =
            {has_spectra(resampler) ? SB_COMPLEX64 : SB_FLOAT32,
             .per_frame = elements_for(resampler, plan->samples / plan->results + 1),
             .per_row = elements_for(resampler, sb_scaled(plan->n, plan->step, plan->unit) + 1),
             .overlap = 3 * resampler->channels, .locate = locate_signal, .input = resampler->input,
             .must_be_finite = true},
        .operands[SB_SERIES_OPERAND] = {SB_FLOAT32, .per_row = plan->m, .locate = locate_series,
                                        .is_written = true, .must_be_finite = true},
        .state_bytes = twiddle_bytes,
        .host_bytes = twiddle_bytes,
        .scratch = lay_out,
        .prepare = make_twiddles,
        .block = resample_block,
        .context = resampler,
    };
}

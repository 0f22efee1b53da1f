/* Converts time series to VDIF. The series are read twice. The first pass finds their standard
 * deviations, and the second quantises them. In each round, every rank takes one block. The size of
 * a block depends only on the input, so the number of ranks does not change the result. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/stop.h"
#include "src/base/tasks.h"
#include "src/base/world.h"
#include "src/commands/convert/convert.h"
#include "src/io/input_attributes.h"
#include "src/io/input_read.h"
#include "src/io/input_selection.h"
#include "src/io/vdif/framing.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"

enum { BLOCK_SAMPLES = 1 << 20 };

struct moments {
    double count, mean, squares; /* The squares are those of the distances from the mean. */
};

struct signal {
    struct sb_input *input;
    int64_t threads, samples;
    struct sb_vdif_framing framing;
    int64_t frame_samples, block_sets;

    int64_t first_set, count; /* The block has `count` samples of each thread. */
    double *block;
    uint8_t *frames;
    struct moments *of_block, *of_all;
};

void sb_check_signal(const struct sb_step *step)
{
    const struct sb_convert_options *opt = step->options;
    if (opt->dtype)
        sb_refuse("%s: VDIF has samples of 2 bits; leave out --dtype", step->origin);
    if (!opt->start_time)
        sb_refuse("%s: VDIF needs the time of the first sample, as in --start-time "
                  "2017-04-11T02:30:00",
                  step->origin);
    const char *fault = sb_vdif_parse_time(opt->start_time, &(struct sb_vdif_time){0});
    if (fault)
        sb_refuse("%s: --start-time %s: %s", step->origin, opt->start_time, fault);
}

/* In Hz. */
static int64_t find_rate(struct sb_job *job, const struct sb_input *input)
{
    const struct sb_convert_options *opt = job->step->options;
    bool is_as_recorded = opt->axes.count == 0 && sb_input_has_all_of(input, 1);
    if (is_as_recorded)
        sb_take_default(job, input, "sample_rate", "sample-rate");
    if (opt->sample_rate == 0)
        sb_refuse("%s: %s; give --sample-rate in MHz", sb_input_name(input),
                  sb_input_says(input, "sample_rate", NULL)
                      ? "its sample_rate may not hold after --select or --axes"
                      : "has no attribute sample_rate");
    double hertz = opt->sample_rate * 1e6;
    int64_t rate = llround(hertz);
    if (fabs(hertz - (double)rate) > 1e-15 * hertz || rate % SB_VDIF_WORD_SAMPLES != 0)
        sb_refuse("%s: a second at %s MHz is no whole number of VDIF frames; resample to a "
                  "multiple of %d Hz",
                  job->step->common.output, sb_real_text(opt->sample_rate, SB_DOUBLE).text,
                  SB_VDIF_WORD_SAMPLES);
    return rate;
}

static void choose_frames(struct sb_job *job, struct signal *signal)
{
    const struct sb_convert_options *opt = job->step->options;
    const char *path = job->step->common.output;
    int64_t rate = find_rate(job, signal->input);
    struct sb_vdif_time start;
    sb_vdif_parse_time(opt->start_time, &start);
    struct sb_vdif_framing usual = sb_vdif_choose_framing(rate, (struct sb_vdif_time){0}, 1);
    if (usual.sets == 0)
        sb_refuse("%s: at this rate a second would have more than 2^24 frames", path);
    signal->framing = sb_vdif_choose_framing(rate, start, signal->samples);
    if (signal->framing.sets == 0)
        sb_refuse("--start-time %s: no VDIF frame can begin then; take a whole second, or a "
                  "multiple of 1/%" PRId64 " s",
                  opt->start_time, usual.sets_per_second);
    int64_t length = signal->frame_samples = sb_vdif_samples(&signal->framing.first);
    signal->block_sets =
        sb_clamp(BLOCK_SAMPLES / length / signal->threads, 1, signal->framing.sets);
    sb_append(&job->report.arrangement, "%s of %" PRId64 " samples, %" PRId64 " a second, in %s",
              sb_count_text(signal->framing.sets, "frame").text, length,
              signal->framing.sets_per_second, sb_count_text(signal->threads, "thread").text);
    if (signal->samples % length != 0)
        sb_warn(&job->report,
                "%s: its last frame is padded with %s after the %" PRId64 " of the series", path,
                sb_count_text(length - signal->samples % length, "sample").text, signal->samples);
}

/* Reads this rank's block of the round that starts at `set`. The block may be empty. */
static void read_block(struct sb_job *job, struct signal *signal, int64_t set)
{
    double start = sb_now();
    signal->first_set = set + job->world->rank * signal->block_sets;
    int64_t first = signal->first_set * signal->frame_samples;
    signal->count =
        sb_clamp(signal->samples - first, 0, signal->block_sets * signal->frame_samples);
    int last = sb_input_shape(signal->input)->axes - 1;
    struct sb_subarray region = {last + 1, .step = {1, 1}, .count = {signal->threads}};
    region.start[last] = first;
    region.count[last] = signal->count;
    struct sb_range all = {0, signal->threads * signal->count};
    if (all.count > 0) {
        sb_input_read_region(signal->input, &region, all, all.count, SB_FLOAT64, signal->block);
        sb_input_require_finite_region(signal->input, &region, all, (struct sb_number){SB_DOUBLE},
                                       signal->block);
    }
    sb_agree();
    job->report.seconds[SB_READING] += sb_now() - start;
}

static void measure_thread(void *context, int64_t thread)
{
    struct signal *signal = context;
    const double *samples = signal->block + thread * signal->count;
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < signal->count; i++)
        sum += samples[i];
    double mean = sum / (double)sb_max(1, signal->count);
    for (int64_t i = 0; i < signal->count; i++)
        squares += (samples[i] - mean) * (samples[i] - mean);
    signal->of_block[thread] = (struct moments){(double)signal->count, mean, squares};
}

static void merge(struct moments *all, struct moments part)
{
    if (part.count == 0)
        return;
    double shift = part.mean - all->mean, weight = part.count / (all->count + part.count);
    all->squares += part.squares + shift * shift * all->count * weight;
    all->mean += shift * weight;
    all->count += part.count;
}

static double sigma_of(const struct moments *moments)
{
    return sqrt(moments->squares / moments->count);
}

static void measure(struct sb_job *job, struct signal *signal)
{
    int64_t round = job->world->ranks * signal->block_sets;
    for (int64_t set = 0; set < signal->framing.sets; set += round) {
        read_block(job, signal, set);
        sb_run_tasks(signal->threads, measure_thread, signal);
        int64_t count = 0;
        struct moments *parts =
            sb_append_all(NULL, &count, signal->of_block, signal->threads, sizeof *parts);
        for (int64_t i = 0; i < count; i++)
            merge(&signal->of_all[i % signal->threads], parts[i]);
        free(parts);
        sb_stop_if_asked();
    }
    bool has_warned = false;
    for (int64_t thread = 0; thread < signal->threads; thread++) {
        double mean = signal->of_all[thread].mean, sigma = sigma_of(&signal->of_all[thread]);
        if (!isfinite(sigma))
            sb_refuse("%s: its values are too large to square", sb_input_name(signal->input));
        if (has_warned || fabs(mean) < sigma / 2)
            continue;
        has_warned = true;
        sb_warn(&job->report,
                "%s: series %" PRId64
                " has a mean of %g and a deviation of %g, so the 2-bit thresholds around 0 keep "
                "little of it; subtract the mean first",
                sb_input_name(signal->input), thread, mean, sigma);
    }
}

static void make_frame(void *context, int64_t frame)
{
    const struct signal *signal = context;
    int64_t set = frame / signal->threads, thread = frame % signal->threads;
    int64_t first = set * signal->frame_samples;
    sb_vdif_make_frame(&signal->framing, signal->first_set + set, (int)thread,
                       signal->block + thread * signal->count + first, signal->count - first,
                       sigma_of(&signal->of_all[thread]),
                       signal->frames + frame * signal->framing.first.frame_bytes);
}

static void write_frames(struct sb_job *job, struct signal *signal)
{
    int64_t sets = signal->framing.sets, round = job->world->ranks * signal->block_sets;
    for (int64_t set = 0; set < sets; set += round) {
        read_block(job, signal, set);
        int64_t frames = sb_ceil_div(signal->count, signal->frame_samples) * signal->threads;
        sb_run_tasks(frames, make_frame, signal);
        sb_append_round(job, signal->frames, frames * signal->framing.first.frame_bytes,
                        (double)sb_min(round, sets - set) / (double)sets);
    }
}

void sb_convert_signal(struct sb_job *job)
{
    const struct sb_convert_options *opt = job->step->options;
    struct signal signal = {sb_open_input(job, 0)};
    sb_apply_axes(signal.input, &opt->axes);
    const struct sb_shape *shape = sb_input_shape(signal.input);
    signal.threads = shape->axes == 2 ? shape->length[0] : 1;
    if (sb_elements[sb_input_element(signal.input)].kind == 'c' || shape->axes < 1 ||
        shape->axes > 2 || signal.threads > SB_VDIF_THREADS)
        sb_refuse("%s: is %s %s, and VDIF takes real [samples] or [streams, samples], with at most "
                  "%d streams",
                  sb_input_name(signal.input), sb_shape_text(shape).text,
                  sb_elements[sb_input_element(signal.input)].name, SB_VDIF_THREADS);
    signal.samples = shape->length[shape->axes - 1];
    choose_frames(job, &signal);

    int64_t frames = signal.block_sets * signal.threads;
    int64_t frame_bytes = signal.framing.first.frame_bytes;
    int64_t block_bytes = frames * signal.frame_samples * (int64_t)sizeof *signal.block;
    sb_claim_host_memory(&job->resources, block_bytes + frames * frame_bytes, "the frames");
    job->report.host_bytes = job->resources.host_bytes_taken;
    struct sb_dataset file = {
        "data", {3, {signal.framing.sets, signal.threads, frame_bytes}}, SB_UINT8};
    sb_begin_output(job, &file, 1);
    if (sb_is_dry_run(job))
        return;

    signal.block = sb_own_memory(&job->owner, &sb_cpu, block_bytes);
    signal.frames = sb_own_memory(&job->owner, &sb_cpu, frames * frame_bytes);
    signal.of_block = sb_allocate(2 * signal.threads * (int64_t)sizeof *signal.of_block);
    sb_own(&job->owner, signal.of_block, free);
    signal.of_all = signal.of_block + signal.threads;
    measure(job, &signal);
    write_frames(job, &signal);
}

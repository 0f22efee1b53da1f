/* splitbox resample: converts a correlator's spectra, or a time series, to another sample rate. */
#include <inttypes.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/resample/request.h"
#include "src/commands/table.h"
#include "src/io/input_selection.h"
#include "src/run/attributes.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

#define FIELD(name) offsetof(struct sb_resampling_request, name)

static const char *const methods[] = {"fourier", "linear", "nearest", NULL};

static const struct sb_option options[] = {
    {"rate-in", SB_REAL, FIELD(rates.rate_in), "R", .low = 1e-12, .high = 1e15,
     .help = "The input's sample rate, in MHz. Default: its attribute sample_rate."},
    {"rate-out", SB_REAL, FIELD(rates.rate_out), "R", .low = 1e-12, .high = 1e15, .required = true,
     .help = "The output's sample rate, in MHz."},
    {"band-start", SB_REAL, FIELD(rates.band_start), "F", .low = 0, .high = 1e15, .fallback = "0",
     .help = "Keep the band that starts at F MHz, and shift it down to start at 0."},
    {"method", SB_CHOICE, FIELD(rates.method), .choices = methods,
     .help = "fourier resamples blocks of the signal by Fourier transforms. linear and nearest "
             "interpolate between samples."},
    {"block", SB_INTEGER, FIELD(rates.block), "N", .least = 1, .most = SB_LONGEST_BLOCK,
     .help = "The number of input samples that are transformed together. Default: the fewest "
             "snapshots that give a whole number of output samples."},
    {"used-channels", SB_INTEGER, FIELD(used_channels), "C", .least = 2,
     .most = SB_LONGEST_BLOCK / 2,
     .help = "The number of channels of each spectrum that hold data. The rest are padding. "
             "Default: all, if their number is 2^k or 2^k + 1."},
    {0},
};

static void check(const struct sb_step *step)
{
    const struct sb_resampling_request *opt = step->options;
    if (opt->rates.rate_in > 0)
        sb_check_rates(&opt->rates);
}

static void run(struct sb_job *job)
{
    struct sb_resampling_request *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    struct sb_shape shape = *sb_input_shape(input);
    bool is_complex = sb_number_of(sb_input_element(input)).is_complex;
    if (!job->step->common.select)
        sb_take_default(job, input, "sample_rate", "rate-in");
    if (opt->rates.rate_in == 0)
        sb_refuse("%s: needs --rate-in, in MHz", job->step->origin);

    struct sb_resampler *resampler =
        sb_describe_resampler(job, opt, &shape, is_complex, sb_input_name(input));
    const struct sb_resampling_schedule *schedule = &resampler->schedule;
    resampler->input = input;
    if (schedule->cuts_band)
        opt->rates.block = schedule->n;
    if (is_complex)
        sb_input_crop(input, --shape.axes, (struct sb_range){0, resampler->channels});
    shape.length[shape.axes - 1] = schedule->results;
    sb_append(&job->report.note, "a segment of %s gives %" PRId64,
              sb_count_text(schedule->n, "sample").text, schedule->m);
    if (schedule->cuts_band && schedule->n > 4 * schedule->sampled)
        sb_warn(&job->report,
                "%s: a series of %s is padded with zeros to a segment of %" PRId64 "; see --block",
                sb_input_name(input), sb_count_text(schedule->sampled, "sample").text, schedule->n);
    struct sb_stream stream = sb_resampler_stream(resampler);
    sb_plan_stream(&job->resources, &job->report, &stream);
    sb_begin_output(job, &(struct sb_dataset){"series", shape, SB_FLOAT32}, 1);
    sb_record_real(job, "sample_rate", opt->rates.rate_out);
    sb_copy_attribute(job, input, "series", "units");
    if (sb_is_dry_run(job))
        return;
    sb_run_stream(job, &stream);
}

const struct sb_command sb_resample_command = {
    .name = "resample",
    .summary = "Changes the sample rate of a time series or a radio recording.",
    .usage = "INPUT --rate-in R --rate-out R -o OUT.h5 [options]",
    .description =
        "Converts a signal to a new sample rate, and writes the time series to /series. A real "
        "INPUT is a time series of shape [samples]. A complex INPUT holds consecutive spectra from "
        "a radio correlator, of shape [snapshots, channels]. These are transformed back and joined "
        "into one series. Either shape may have an extra first axis, for several streams.",
    .inputs = 1,
    .options = options,
    .options_bytes = sizeof(struct sb_resampling_request),
    .check = check,
    .run = run,
};

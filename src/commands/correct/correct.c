/* splitbox correct: removes dark offsets, uneven light, speckles and flicker from frames. */
#include "src/commands/correct/correct.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/commands/correct/calibration.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/io/input_geometry.h"
#include "src/run/attributes.h"
#include "src/run/idle.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

/* Speckles are rare. Replacing more pixels than this takes out the texture or the noise. */
static const double MOST_SPECKLES_PERCENT = 5;

#define FIELD(name) offsetof(struct sb_correct_options, name)

static const struct sb_option options[] = {
    {"dark", SB_ARRAY, FIELD(dark), "INPUT|N", .or_number = true,
     .help = "Subtract this image, the mean of this stack, or this number. Default: none."},
    {"flat", SB_ARRAY, FIELD(flat), "INPUT",
     .help = "Divide by (flat - dark) / mean(flat - dark). A stack is averaged. Default: none."},
    {"despeckle", SB_REAL, FIELD(despeckle), "T", .low = 0, .high = 1e30,
     .help = "Replace a pixel by the median of its 3 x 3 neighbourhood if the two differ by more "
             "than T. Default: none."},
    {"normalise", SB_FLAG, FIELD(normalise),
     .help = "Scale each frame so that its mean is that of the first frame."},
    {"mask", SB_ARRAY, FIELD(mask), "INPUT", .is_set_in_file = true,
     .help = "With --normalise: take the means where this image is not 0. Default: everywhere."},
    {0},
};

static void check(const struct sb_step *step)
{
    const struct sb_correct_options *opt = step->options;
    if (opt->mask && !opt->normalise)
        sb_refuse("--mask: says where --normalise measures the brightness; give --normalise too, "
                  "or leave out --mask");
    if (!opt->dark && !opt->flat && !opt->normalise && !sb_given(&step->settings, &opt->despeckle))
        sb_refuse("correct: has nothing to do; give --dark, --flat, --despeckle or --normalise");
    sb_check_dark_level(opt);
}

/* Finds the sums that must be known before the stream begins. A resumed run finds them again. */
static void measure_brightness(struct sb_job *job, struct sb_correction *correction, int64_t frames)
{
    struct sb_stream survey = sb_brightness_survey(correction, frames);
    survey.host_bytes = frames * (int64_t)sizeof *correction->sums;
    if (sb_is_dry_run(job)) {
        sb_size_survey(job, &survey);
        return;
    }
    correction->sums = sb_allocate(survey.host_bytes);
    sb_own(&job->owner, correction->sums, free);
    sb_run_survey(job, &survey);
    sb_sum_reals_over_all(correction->sums, frames);
    if (!(correction->sums[0] > 0 && isfinite(correction->sums[0])))
        sb_refuse("--normalise: the first frame of %s has a sum of %g%s once it is corrected, and "
                  "that must be positive; begin at another frame with --select",
                  sb_input_name(correction->stack.input), correction->sums[0],
                  correction->has_mask ? " within --mask" : "");
}

/* Bands need the sum of every frame beforehand, and those sums take memory too. */
static void plan(struct sb_job *job, const struct sb_correction *correction,
                 struct sb_stream *stream)
{
    sb_plan_stream(&job->resources, &job->report, stream);
    if (!correction->normalises || sb_frames_to_measure(stream) == 1)
        return;
    stream->host_bytes = stream->frames * (int64_t)sizeof *correction->sums;
    sb_plan_stream(&job->resources, &job->report, stream);
    sb_append(&job->report.note, "frames are cut into bands, so --normalise reads them twice");
}

/* A threshold of 0 asks for a median filter, which changes most pixels. */
static void report_findings(struct sb_report *report, const struct sb_correction *correction)
{
    const struct sb_correction_findings *found = &correction->found;
    if (found->first_unscaled != SB_ALL_SCALED)
        sb_warn(report,
                "--normalise: frame %" PRId64 " of the result has no positive mean, so it is left "
                "unscaled, as is any later frame of that kind",
                found->first_unscaled);
    if (!correction->rule.despeckles || found->examined == 0)
        return;
    double percent = 100 * (double)found->replaced / (double)found->examined;
    sb_append(&report->result, "%.3g%% of the pixels were replaced as speckles", percent);
    if (percent > MOST_SPECKLES_PERCENT && correction->rule.threshold > 0)
        sb_warn(report,
                "--despeckle %g: has replaced %.3g%% of the pixels, which smooths the image; to "
                "take out only speckles, give a threshold well above the noise",
                correction->rule.threshold, percent);
}

static void run(struct sb_job *job)
{
    const struct sb_correct_options *opt = job->step->options;
    struct sb_correction correction = sb_plain_correction(sb_open_stack(job));
    const struct sb_stack *stack = &correction.stack;
    correction.rule.despeckles = sb_given(&job->step->settings, &opt->despeckle);
    correction.rule.threshold = (float)opt->despeckle;
    correction.normalises = opt->normalise;
    if (stack->frames == 1)
        sb_warn_of_idle(job, "normalise", "on a single frame");
    struct sb_calibration_inputs inputs = sb_open_calibration(job, opt, &correction);
    struct sb_stream stream = sb_correction_stream(&job->resources, &correction);
    plan(job, &correction, &stream);

    sb_read_calibration(job, &inputs, &correction);
    if (opt->normalise)
        measure_brightness(job, &correction, sb_frames_to_measure(&stream));
    struct sb_dataset result = {"corrected", stack->shape, SB_FLOAT32,
                                .geometry = sb_input_geometry(stack->input)};
    sb_begin_output(job, &result, 1);
    sb_copy_attribute(job, stack->input, result.name, "units");
    if (sb_is_dry_run(job))
        return;
    sb_register_saved_state(&job->checkpointer, &correction.found, sizeof correction.found);
    sb_run_stream(job, &stream);
    report_findings(&job->report, &correction);
}

const struct sb_command sb_correct_command = {
    .name = "correct",
    .summary = "Corrects camera frames for dark, flat, speckles and flicker.",
    .usage = "STACK -o OUT.h5 [options]",
    .description = "Corrects the frames of a camera, and writes them to /corrected. There are four "
                   "corrections, and each is made only if you give its option. In order, they "
                   "subtract a dark image, divide by a flat field, replace speckles, and even out "
                   "the brightness of the frames.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_correct_options),
    .check = check,
    .run = run,
};

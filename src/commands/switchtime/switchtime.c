/* splitbox switchtime: finds the frame at which each pixel's brightness changes in a step. */
#include "src/commands/switchtime/switchtime.h"

#include <inttypes.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/shared/stack.h"
#include "src/commands/switchtime/results.h"
#include "src/commands/table.h"
#include "src/io/input_geometry.h"
#include "src/methods/switching/noise.h"
#include "src/run/attributes.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

/* The words of --min-height. */
enum { BY_NOISE = 1, BY_OTSU };

#define FIELD(name) offsetof(struct sb_switchtime_options, name)

static const char *const kernels[] = {"step", "zero", NULL};
static const char *const polarities[] = {"falling", "rising", "either", NULL};
static const char *const edges[] = {"reflect", "nearest", NULL};
static const char *const rules[] = {"auto", "otsu", NULL};

static const struct sb_option options[] = {
    {"kernel", SB_CHOICE, FIELD(gap), .choices = kernels,
     .help = "With step, the two windows of H frames touch. With zero, one frame between them is "
             "left out."},
    {"half-width", SB_INTEGER, FIELD(half_width), "H", .least = 1, .most = SB_LARGEST_HALF_WIDTH,
     .fallback = "5", .help = "The number of frames in each of the two windows."},
    {"polarity", SB_CHOICE, FIELD(polarity), .choices = polarities,
     .help = "Whether pixels get darker or brighter as they switch."},
    {"edge", SB_CHOICE, FIELD(edge), .choices = edges,
     .help = "How the stack is extended beyond its ends. reflect mirrors it, and nearest repeats "
             "the first or last frame."},
    {"min-height", SB_EITHER, FIELD(min_height), "T|auto|otsu", .choices = rules, .high = 1e300,
     .redefined = "auto",
     .help = "Write -1 to /switch where the step is lower than T, in the image's units. auto "
             "chooses T from the noise, and otsu uses Otsu's threshold. Default: none."},
    {"avalanches", SB_FLAG, FIELD(avalanches),
     .help = "List the connected sets of pixels that switch at the same frame."},
    {0},
};

struct sb_switching sb_describe_switching(const struct sb_switchtime_options *opt,
                                          struct sb_stack stack, const char *name)
{
    if (stack.shape.axes > 3)
        sb_refuse("%s: is %s, and switchtime needs [frames, y, x]; choose a part with --select",
                  name, sb_shape_text(&stack.shape).text);
    if (sb_max(stack.frames, stack.rows * stack.columns) > INT32_MAX)
        sb_refuse("%s: is %s, and the limit is 2^31 - 1 frames, and 2^31 - 1 pixels in a frame",
                  name, sb_shape_text(&stack.shape).text);
    struct sb_step_rule rule = {(int)opt->half_width, opt->gap, opt->polarity, opt->edge};
    return (struct sb_switching){stack, rule, .band = {0, stack.rows}};
}

static bool uses_noise_thresholds(struct sb_job *job, const struct sb_stack *stack)
{
    const struct sb_switchtime_options *opt = job->step->options;
    if (opt->min_height.word != BY_NOISE)
        return false;
    if (stack->frames < SB_FEWEST_FRAMES_FOR_NOISE)
        sb_warn(&job->report,
                "--min-height auto: needs %d frames to measure the noise, so Otsu's threshold is "
                "used, which splits the pixels even if all or none of them switch",
                SB_FEWEST_FRAMES_FOR_NOISE);
    return stack->frames >= SB_FEWEST_FRAMES_FOR_NOISE;
}

/* A resumed run starts at the band that the earlier one had reached. */
static void find_switches(struct sb_job *job, struct sb_switching *switching)
{
    int64_t best_bytes = sb_begin_switching(&job->owner, switching);
    sb_register_saved_state(&job->checkpointer, switching->best, best_bytes);
    for (int64_t top = job->checkpointer.checkpoint.head.part.first; top < switching->stack.rows;
         top += switching->band_rows) {
        struct sb_stream stream = sb_plan_band(&job->resources, switching, top);
        sb_run_stream(job, &stream);
    }
    sb_draw_switch_map(switching);
}

static void run(struct sb_job *job)
{
    const struct sb_switchtime_options *opt = job->step->options;
    struct sb_stack stack = sb_open_stack(job);
    if (sb_input_arrangement(stack.input) && !job->step->common.select)
        sb_refuse("%s: has %s; choose the frames of one slice with --select START:STOP:STEP",
                  sb_input_name(stack.input), sb_input_arrangement(stack.input));
    struct sb_switching switching = sb_describe_switching(opt, stack, sb_input_name(stack.input));
    bool by_noise = uses_noise_thresholds(job, &stack);
    if (by_noise)
        sb_claim_noise_memory(job, &stack);
    sb_plan_switching(&job->resources, &job->report, &switching);
    struct sb_shape image = {2, {stack.rows, stack.columns}};
    struct sb_geometry whole = sb_input_geometry(stack.input);
    struct sb_geometry map =
        sb_pick_axes(&whole, (int[]){stack.shape.axes - 2, stack.shape.axes - 1}, 2);
    const struct sb_dataset datasets[] = {
        [SB_SWITCH_DATASET] = {"switch", image, SB_INT32, .geometry = map},
        [SB_HEIGHT_DATASET] = {"height", image, SB_FLOAT32, .geometry = map},
        [SB_AREA_DATASET] = {"area", {1, {stack.frames}}, SB_INT64, "px^2"},
        [SB_THRESHOLD_DATASET] = {"threshold", image, SB_FLOAT32, .geometry = map},
    };
    if (opt->edge == SB_REFLECT && stack.frames < 4 * opt->half_width)
        sb_warn(&job->report,
                "--edge reflect: misplaces steps within %s of an end, and the stack has only "
                "%" PRId64 "; give --edge nearest and a smaller --half-width",
                sb_count_text(opt->half_width, "frame").text, stack.frames);
    sb_begin_output(job, datasets, by_noise ? SB_LENGTH(datasets) : SB_THRESHOLD_DATASET);
    sb_copy_attribute(job, stack.input, "height", "units");
    if (by_noise)
        sb_copy_attribute(job, stack.input, "threshold", "units");
    if (opt->avalanches && sb_is_dry_run(job))
        sb_estimate_avalanches(job);
    if (sb_is_dry_run(job))
        return;
    find_switches(job, &switching);
    if (by_noise)
        sb_drop_noise(job, &switching);
    else if (sb_given(&job->step->settings, &opt->min_height))
        sb_apply_least_height(job, &switching.map, opt->min_height.number, opt->min_height.word);
    else
        sb_append(&job->report.note,
                  "without --min-height every pixel gets a frame, noise included");
    sb_write_switch_map(job, &switching.map, stack.frames);
    if (opt->avalanches)
        sb_write_avalanches(job, &switching.map);
}

const struct sb_command sb_switchtime_command = {
    .name = "switchtime",
    .summary = "Finds the frame at which each pixel switches its brightness.",
    .usage = "STACK -o OUT.h5 [options]",
    .description = "Finds when each pixel switches, as in a film of magnetic domains. At each "
                   "frame, it compares the pixel's mean over the next H frames with its mean over "
                   "the last H frames, including the current one. The difference is called a step. "
                   "The frame of each pixel's largest step goes to /switch, and the size of that "
                   "step to /height. /area counts the pixels that switch at each frame.",
    .inputs = 1,
    .keeps_voxels = true,
    .options = options,
    .options_bytes = sizeof(struct sb_switchtime_options),
    .run = run,
};

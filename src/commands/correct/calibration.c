#include "src/commands/correct/calibration.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/host.h"
#include "src/cli/options.h"
#include "src/io/input_geometry.h"
#include "src/io/input_selection.h"
#include "src/methods/stacks/average.h"
#include "src/run/inputs.h"
#include "src/run/stream/driver.h"

static const double LARGEST_LEVEL = 1e30;

static bool has_dark_level(const struct sb_correct_options *opt)
{
    return opt->dark && sb_is_number(opt->dark);
}

void sb_check_dark_level(const struct sb_correct_options *opt)
{
    if (!has_dark_level(opt))
        return;
    const char *level = opt->dark;
    if (fabs(strtod(level, NULL)) > LARGEST_LEVEL)
        sb_refuse("--dark: '%s' is not a number from %g to %g", level, -LARGEST_LEVEL,
                  LARGEST_LEVEL);
    if (access(level, F_OK) == 0)
        sb_refuse("--dark %s: is both a number and the name of a file; write ./%s for the file, or "
                  "rename the file to subtract the number",
                  level, level);
}

static void warn_of_channels(struct sb_job *job, const char *option, const struct sb_stack *frames)
{
    if (!frames->input)
        return;
    struct sb_geometry geometry = sb_input_geometry(frames->input);
    int axis = (int)strcspn(geometry.axes, "c");
    if (geometry.axes[axis] && axis < frames->shape.axes - 2 && frames->shape.length[axis] > 1)
        sb_warn(&job->report,
                "%s: %s has %" PRId64 " channels, and they are averaged like frames; take one out "
                "with 'splitbox convert --select'",
                option, sb_input_name(frames->input), frames->shape.length[axis]);
}

static struct sb_stack open_frames(struct sb_job *job, const char *option, const char *location,
                                   const struct sb_stack *stack)
{
    if (!location)
        return (struct sb_stack){0};
    struct sb_input *input = sb_open_array(job, location, NULL);
    sb_require_real(job, input);
    sb_input_select_frames_alike(input, stack->input);
    const struct sb_shape *shape = sb_input_shape(input);
    if (shape->axes < 2 || shape->length[shape->axes - 2] != stack->rows ||
        shape->length[shape->axes - 1] != stack->columns)
        sb_refuse("%s: %s is %s, and to go with %s it must have frames of %" PRId64 " x %" PRId64,
                  option, sb_input_name(input), sb_shape_text(shape).text,
                  sb_input_name(stack->input), stack->rows, stack->columns);
    struct sb_stack frames = sb_stack_of(shape, sb_input_element(input), sb_input_name(input));
    frames.input = sb_list_input(job, location, input);
    return frames;
}

static bool has_any(const struct sb_correction *correction)
{
    return correction->has_dark || correction->has_gain || correction->has_mask;
}

static int64_t sums_bytes(const struct sb_stack *stack)
{
    return stack->rows * stack->columns * (int64_t)sizeof(double);
}

struct sb_calibration_inputs sb_open_calibration(struct sb_job *job,
                                                 const struct sb_correct_options *opt,
                                                 struct sb_correction *correction)
{
    const struct sb_stack *stack = &correction->stack;
    struct sb_calibration_inputs inputs = {0};
    if (has_dark_level(opt))
        inputs.dark_level = strtof(opt->dark, NULL);
    else
        inputs.dark = open_frames(job, "--dark", opt->dark, stack);
    inputs.flat = open_frames(job, "--flat", opt->flat, stack);
    inputs.mask = open_frames(job, "--mask", opt->mask, stack);
    if (inputs.mask.frames > 1)
        sb_refuse("--mask: %s is %s, and must be one image", sb_input_name(inputs.mask.input),
                  sb_shape_text(&inputs.mask.shape).text);
    warn_of_channels(job, "--dark", &inputs.dark);
    warn_of_channels(job, "--flat", &inputs.flat);
    correction->has_dark = opt->dark != NULL;
    correction->has_gain = opt->flat != NULL;
    correction->has_mask = opt->mask != NULL;
    if (has_any(correction))
        sb_claim_host_memory(&job->resources,
                             sb_calibration_bytes(correction, stack->rows) + sums_bytes(stack),
                             "the dark, flat and mask images");
    return inputs;
}

static void size_average(struct sb_job *job, const struct sb_stack *frames)
{
    if (!frames->input)
        return;
    struct sb_average average = {*frames};
    struct sb_stream survey = sb_average_survey(&average);
    sb_size_survey(job, &survey);
}

/* Returns the mean frame, which is in `memory`. */
static const double *mean_of(struct sb_job *job, const struct sb_stack *frames, void *memory)
{
    struct sb_average average = {*frames, memory};
    struct sb_stream survey = sb_average_survey(&average);
    sb_run_survey(job, &survey);
    sb_end_average(&average);
    return average.pixels;
}

/* Without `means`, every pixel gets the level. */
static void set_dark(int64_t pixels, const double *means, float level, float *dark)
{
#pragma omp parallel for
    for (int64_t i = 0; i < pixels; i++)
        dark[i] = means ? (float)means[i] : level;
}

/* The flat is rounded as the dark is, so that a pixel which is equal in both has no response. */
static double response_at(const double *flat, const float *dark, int64_t pixel)
{
    return (double)(float)flat[pixel] - (dark ? dark[pixel] : 0);
}

static void set_gain(struct sb_job *job, const struct sb_stack *flat, const double *means,
                     const struct sb_calibration *calibration)
{
    const char *name = sb_input_name(flat->input);
    int64_t pixels = flat->rows * flat->columns, dead = 0, first_dead = pixels;
    double mean = 0;
    for (int64_t i = 0; i < pixels; i++)
        mean += response_at(means, calibration->dark, i);
    mean /= (double)pixels;
    if (mean <= 0)
        sb_refuse("--flat: %s has a mean of %g%s, and that must be positive", name, mean,
                  calibration->dark ? " once --dark is subtracted" : "");

#pragma omp parallel for reduction(+ : dead) reduction(min : first_dead)
    for (int64_t i = 0; i < pixels; i++) {
        float gain = (float)(mean / response_at(means, calibration->dark, i));
        bool is_alive = gain > 0 && isfinite(gain);
        calibration->gain[i] = is_alive ? gain : 0;
        dead += !is_alive;
        first_dead = is_alive ? first_dead : sb_min(first_dead, i);
    }
    if (dead > 0)
        sb_warn(&job->report,
                "--flat: %s is not above %s in %s, starting at row %" PRId64 ", column %" PRId64
                "; such pixels become 0",
                name, calibration->dark ? "--dark" : "0", sb_count_text(dead, "pixel").text,
                first_dead / flat->columns, first_dead % flat->columns);
}

static void set_mask(const struct sb_stack *image, const double *values, uint8_t *mask)
{
    int64_t count = 0;
#pragma omp parallel for reduction(+ : count)
    for (int64_t i = 0; i < image->rows * image->columns; i++) {
        mask[i] = values[i] != 0;
        count += mask[i];
    }
    if (count == 0)
        sb_refuse(
            "--mask: %s is 0 all over the frame, which leaves no pixel for --normalise to average",
            sb_input_name(image->input));
}

void sb_read_calibration(struct sb_job *job, const struct sb_calibration_inputs *inputs,
                         struct sb_correction *correction)
{
    if (!has_any(correction))
        return;
    if (sb_is_dry_run(job)) {
        size_average(job, &inputs->mask);
        size_average(job, &inputs->dark);
        size_average(job, &inputs->flat);
        return;
    }
    const struct sb_stack *stack = &correction->stack;
    void *sums = sb_own_memory(&job->owner, &sb_cpu, sums_bytes(stack));
    void *images =
        sb_own_memory(&job->owner, &sb_cpu, sb_calibration_bytes(correction, stack->rows));
    struct sb_calibration calibration = sb_calibration_in(correction, stack->rows, images);
    if (calibration.mask)
        set_mask(&inputs->mask, mean_of(job, &inputs->mask, sums), calibration.mask);
    if (calibration.dark)
        set_dark(stack->rows * stack->columns,
                 inputs->dark.input ? mean_of(job, &inputs->dark, sums) : NULL, inputs->dark_level,
                 calibration.dark);
    if (calibration.gain)
        set_gain(job, &inputs->flat, mean_of(job, &inputs->flat, sums), &calibration);
    correction->rule.calibration = calibration;
}

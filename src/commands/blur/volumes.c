#include "src/commands/blur/volumes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/commands/blur/blur.h"
#include "src/io/base/units.h"
#include "src/io/input_geometry.h"
#include "src/methods/blur/volumes.h"
#include "src/run/array/arrays.h"
#include "src/run/attributes.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"

/* Files often round their voxel sizes. */
static const double SIZE_TOLERANCE = 0.01;

/* A peak is far from the centre if it is more than this share of a side away, and more than the one
 * voxel by which the conventions for an even side differ. */
static const double FARTHEST_PEAK = 0.1;

/* A kernel lies on an offset if its median is above the first of these multiples of its mean, and
 * its peak is above the second. The peak tells it from a kernel that is meant to be flat. */
static const double OFFSET_MEDIAN = 0.8, OFFSET_PEAK = 5;

static const struct sb_number single = {SB_SINGLE, false};

static struct sb_input *open_psf(struct sb_job *job, const char *location)
{
    struct sb_input *psf = sb_open_named_input(job, location, NULL);
    sb_require_real(job, psf);
    if (sb_input_shape(psf)->axes != 3)
        sb_refuse("--psf: %s is %s, and with --dims 3 it must be one kernel [z, y, x]",
                  sb_input_name(psf), sb_shape_text(sb_input_shape(psf)).text);
    return psf;
}

static struct sb_text sizes_text(const double *sizes, const char *unit)
{
    struct sb_text text = {""};
    for (int axis = 0; axis < 3; axis++) {
        sb_append(&text, "%s", axis > 0 ? " x " : "");
        if (sizes[axis] > 0)
            sb_append(&text, "%g", sizes[axis]);
        else
            sb_append(&text, "?");
    }
    sb_append(&text, "%s%s", *unit ? " " : "", unit);
    return text;
}

/* Sizes without a unit are taken to have the other input's. */
static void compare_grids(struct sb_job *job, const struct sb_input *psf,
                          const struct sb_stack *stack)
{
    struct sb_geometry own = sb_input_geometry(psf), volume = sb_input_geometry(stack->input);
    int first = stack->shape.axes - 3;
    if (strspn(own.axes, "zyx") == 3 && strspn(volume.axes + first, "zyx") == 3 &&
        strcmp(own.axes, volume.axes + first) != 0)
        sb_warn(&job->report,
                "--psf: %s has the axes %s, and %s has %s; the kernel is applied as it is stored, "
                "so reorder it with 'splitbox convert --axes'",
                sb_input_name(psf), own.axes, sb_input_name(stack->input), volume.axes);

    double factor = sb_unit_factor(own.unit, volume.unit);
    bool differs = false;
    for (int axis = 0; axis < 3; axis++) {
        double size = own.voxel_size[axis] * (factor > 0 ? factor : 1);
        double wanted = volume.voxel_size[first + axis];
        differs |= size > 0 && wanted > 0 && sb_input_shape(psf)->length[axis] > 1 &&
                   fabs(size - wanted) > SIZE_TOLERANCE * wanted;
    }
    if (differs)
        sb_warn(&job->report,
                "--psf: %s has voxels of %s, and %s has voxels of %s; the kernel is not resampled, "
                "so its width is wrong",
                sb_input_name(psf), sizes_text(own.voxel_size, own.unit).text,
                sb_input_name(stack->input),
                sizes_text(volume.voxel_size + first, volume.unit).text);
}

/* Sets negative weights to 0, and scales the others to sum to 1. */
static void normalise(struct sb_job *job, const struct sb_input *psf, float *weights)
{
    int64_t size = sb_shape_size(sb_input_shape(psf)), negative = 0;
    double sum = 0;
    for (int64_t i = 0; i < size; i++) {
        negative += weights[i] < 0;
        weights[i] = fmaxf(0, weights[i]);
        sum += weights[i];
    }
    if (sum == 0)
        sb_refuse("--psf: %s has no positive weight, so it cannot be scaled to sum to 1",
                  sb_input_name(psf));
    if (negative > 0)
        sb_warn(&job->report, "--psf: %s has %s, which %s taken as 0", sb_input_name(psf),
                sb_count_text(negative, "negative weight").text, negative == 1 ? "is" : "are");
    for (int64_t i = 0; i < size; i++)
        weights[i] = (float)(weights[i] / sum);
}

/* A kernel may have a flat top, so any of its greatest weights may be the one near the centre. */
static void warn_of_far_peak(struct sb_job *job, const struct sb_input *psf, const float *weights)
{
    const struct sb_shape *shape = sb_input_shape(psf);
    const int64_t *sides = shape->length;
    int64_t peak = 0, i = 0, at[3] = {0};
    float near_centre = 0;
    do {
        bool is_near = true;
        for (int axis = 0; axis < 3; axis++)
            is_near &= (double)llabs(at[axis] - sides[axis] / 2) <=
                       fmax(1, FARTHEST_PEAK * (double)sides[axis]);
        near_centre = is_near ? fmaxf(near_centre, weights[i]) : near_centre;
        peak = weights[i] > weights[peak] ? i : peak;
        i++;
    } while (sb_next_index(at, sides, 3));
    int64_t centre = (sides[0] / 2 * sides[1] + sides[1] / 2) * sides[2] + sides[2] / 2;
    if (near_centre < weights[peak])
        sb_warn(
            &job->report,
            "--psf: %s has its peak at %s, far from its centre at %s, so the result is shifted; "
            "crop the kernel around its peak",
            sb_input_name(psf), sb_position_text(shape, peak).text,
            sb_position_text(shape, centre).text);
}

/* The weights sum to 1. */
static void warn_of_offset(struct sb_job *job, const struct sb_input *psf, const float *weights)
{
    int64_t size = sb_shape_size(sb_input_shape(psf)), high = 0;
    bool has_peak = false;
    for (int64_t i = 0; i < size; i++) {
        high += weights[i] * (double)size > OFFSET_MEDIAN;
        has_peak |= weights[i] * (double)size > OFFSET_PEAK;
    }
    if (has_peak && 2 * high > size)
        sb_warn(&job->report,
                "--psf: %s has most of its light in a uniform background around its peak, which is "
                "treated as part of the blur; if that is a camera's offset, subtract it from the "
                "kernel first",
                sb_input_name(psf));
}

static const float *read_kernel(struct sb_job *job, struct sb_input *psf)
{
    sb_claim_host_memory(&job->resources,
                         sb_shape_size(sb_input_shape(psf)) * sb_number_bytes(single),
                         "the kernel");
    float *weights = sb_read_whole(&job->owner, &job->report, psf, single);
    normalise(job, psf, weights);
    sb_agree();
    warn_of_far_peak(job, psf, weights);
    warn_of_offset(job, psf, weights);
    return weights;
}

static void blur_rounds(struct sb_job *job, struct sb_input *input,
                        const struct sb_volume_blur *blur, const struct sb_layout *layout)
{
    struct sb_report *report = &job->report;
    struct sb_box *box = sb_open_box(job->boxes, layout);
    struct sb_volume_work *work = NULL;
    report->progress.total_bytes += (double)blur->iterations * (double)report->output_bytes;
    while (sb_box_next_round(box)) {
        work = work ? work
                    : sb_prepare_volume_blur(&job->owner, blur, box, layout, job->resources.ranks);
        struct sb_transfer load = sb_begin_volume_load(work);
        sb_read_array(report, &load, input, single, sb_box_share(box));
        sb_blur_volumes(work, &report->progress);
        sb_stop_if_asked();
        struct sb_transfer store = sb_begin_volume_store(work);
        sb_write_array(report, &store, job->output, 0, sb_box_share(box), SB_FINITE_VALUES);
    }
}

void sb_run_volume_blur(struct sb_job *job, const struct sb_stack *stack, const char *dataset)
{
    const struct sb_blur_options *opt = job->step->options;
    struct sb_input *psf = open_psf(job, opt->psf);
    struct sb_volume_blur blur =
        sb_describe_volume_blur(stack, sb_input_shape(psf)->length, sb_input_name(stack->input));
    blur.kernel = read_kernel(job, psf);
    blur.iterations = opt->iterations;
    blur.start = opt->start;
    blur.background = (float)opt->background;
    compare_grids(job, psf, stack);

    struct sb_plan plan = sb_plan_volume_blur(job->boxes, &blur, 0, &opt->distribution);
    struct sb_dataset result = {dataset, stack->shape, SB_FLOAT32,
                                .geometry = sb_input_geometry(stack->input)};
    sb_begin_output(job, &result, 1);
    sb_copy_attribute(job, stack->input, dataset, "units");
    if (sb_is_dry_run(job))
        return;
    blur_rounds(job, stack->input, &blur, &plan.layouts[0]);
}

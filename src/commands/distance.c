/* splitbox distance: finds how far each voxel of the foreground is from the background. */
#include "src/commands/distance.h"

#include "src/cli/command.h"
#include "src/commands/shared/foreground.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/io/input_geometry.h"
#include "src/methods/distance/items.h"
#include "src/methods/distance/slabs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

#define FIELD(name) offsetof(struct sb_distance_options, name)

static const struct sb_option options[] = {
    SB_IMAGE_DIMS_OPTION(FIELD(dims)),
    SB_MIN_VALUE_OPTION(FIELD(min_value)),
    {0},
};

/* With sides in this range, a float holds every distance of the largest volume. */
static const double SHORTEST_SIDE = 1e-28, LONGEST_SIDE = 1e28;

/* Sets the sides of a voxel, and returns whether they are the input's. They are all 1 unless the
 * input has one for each axis along which there are distances. */
static bool find_sides(struct sb_job *job, const struct sb_stack *stack,
                       const struct sb_geometry *geometry, double sides[SB_IMAGE_AXES])
{
    const char *name = sb_input_name(stack->input);
    int known = 0, lacking = 0; /* The letter of an axis without a size, if there is one. */
    for (enum sb_image_axis axis = sb_outer_axis(stack); axis < SB_IMAGE_AXES; axis++) {
        int in_array = stack->shape.axes - SB_IMAGE_AXES + (int)axis;
        double side = sides[axis] = geometry->voxel_size[in_array];
        if (stack->shape.length[in_array] == 1)
            continue;
        if (side > 0 && (side < SHORTEST_SIDE || side > LONGEST_SIDE))
            sb_refuse("%s: its voxels have a side of %g, and distance takes those from %g to %g; "
                      "give --voxel-size in another unit",
                      name, side, SHORTEST_SIDE, LONGEST_SIDE);
        int letter =
            sb_is_spatial(geometry->axes[in_array]) ? geometry->axes[in_array] : "zyx"[axis];
        known += side > 0;
        lacking = side > 0 ? lacking : letter;
    }
    if (known > 0 && !lacking)
        return true;
    if (known > 0)
        sb_warn(&job->report,
                "%s: has no voxel size along its axis %c, so the distances are in voxels, as if "
                "those had equal sides; give --voxel-size for all axes",
                name, lacking);
    for (enum sb_image_axis axis = 0; axis < SB_IMAGE_AXES; axis++)
        sides[axis] = 1;
    return false;
}

static void run(struct sb_job *job)
{
    const struct sb_distance_options *opt = job->step->options;
    struct sb_stack stack = sb_open_images(job, opt->dims);
    struct sb_dataset result = {"distance", stack.shape, SB_FLOAT32,
                                .geometry = sb_input_geometry(stack.input)};
    double sides[SB_IMAGE_AXES] = {0};
    bool has_size = find_sides(job, &stack, &result.geometry, sides);

    struct sb_distance distance = sb_describe_distance(stack, sides);
    struct sb_stream stream = sb_distance_stream(&distance);
    struct sb_distance_slabs slabs;
    bool is_streamed = sb_should_stream_distance(&job->resources, &stream);
    if (!is_streamed)
        slabs = sb_plan_distance_slabs(&job->resources, &job->report, &distance);
    /* Slabs that do not fit are refused before a survey reads the input. A stream is planned after
     * the survey, since the latest plan sizes the input's buffers. */
    distance.foreground = sb_choose_foreground(job, &stack, &opt->min_value);
    if (is_streamed)
        sb_plan_stream(&job->resources, &job->report, &stream);

    sb_begin_output(job, &result, 1);
    if (!has_size || *result.geometry.unit)
        sb_output_set_text(job->output, result.name, "units",
                           has_size ? result.geometry.unit : "px");
    sb_record_foreground(job, distance.foreground);
    if (sb_is_dry_run(job))
        return;
    if (is_streamed) {
        sb_run_stream(job, &stream);
    } else {
        sb_drop_progress(&job->checkpointer);
        sb_open_distance_slabs(&job->resources, &job->owner, &slabs);
        sb_run_distance_slabs(&job->report, job->output, &slabs);
    }
}

const struct sb_command sb_distance_command = {
    .name = "distance",
    .summary = "Measures the distance from each voxel to the background.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Computes the exact Euclidean distance from each voxel to the nearest background voxel, "
        "and writes /distance. Distances are in the unit of the input's voxel size, or in voxels "
        "if the input records no size. Every frame or volume must have some background.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_distance_options),
    .run = run,
};

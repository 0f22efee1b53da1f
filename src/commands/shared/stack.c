#include "src/commands/shared/stack.h"

#include <stdlib.h>
#include <string.h>

#include "src/cli/command.h"
#include "src/io/input_attributes.h"
#include "src/io/input_geometry.h"
#include "src/run/attributes.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

/* Many files do not say what their first axis is, so an axis q may serve as z. */
static void require_volume(struct sb_input *input)
{
    const char *name = sb_input_name(input);
    if (!sb_input_regroup(input))
        sb_refuse("--dims 3: the selected frames of %s are not whole volumes (%s)", name,
                  sb_input_arrangement(input) ? sb_input_arrangement(input)
                                              : "see 'splitbox info'");
    if (sb_input_shape(input)->axes < 3)
        sb_refuse("--dims 3: %s is %s, and a volume has three axes", name,
                  sb_shape_text(sb_input_shape(input)).text);
    struct sb_geometry geometry = sb_input_geometry(input);
    size_t count = strlen(geometry.axes);
    if (count < 3)
        return;
    const char *last = geometry.axes + count - 3;
    bool leaves_out_space = strcspn(geometry.axes, "zyx") < count - 3;
    if (leaves_out_space)
        sb_refuse("--dims 3: %s has the axes %s, and the last three must be those of space; "
                  "reorder them with 'splitbox convert --axes', or drop the others with --select",
                  name, geometry.axes);
    if (strpbrk(last, "tc"))
        sb_refuse(
            "--dims 3: %s has the axes %s, and the last three must be those of space; "
            "if they are z, y and x, say so with --voxel-size Z,Y,X, or else reorder them with "
            "'splitbox convert --axes'",
            name, geometry.axes);
}

static struct sb_stack open_in(struct sb_job *job, int64_t dims)
{
    struct sb_input *input = sb_open_input(job, 0);
    sb_require_real(job, input);
    if (dims == 3)
        require_volume(input);
    struct sb_stack stack =
        sb_stack_in(dims, sb_input_shape(input), sb_input_element(input), sb_input_name(input));
    stack.input = input;
    return stack;
}

struct sb_stack sb_open_stack(struct sb_job *job)
{
    struct sb_stack stack = open_in(job, 2);
    sb_expect_space(job, stack.input, stack.dims);
    return stack;
}

struct sb_stack sb_open_images(struct sb_job *job, int64_t dims)
{
    struct sb_stack stack = open_in(job, dims);
    struct sb_geometry geometry = sb_input_geometry(stack.input);
    int spatial[SB_SPATIAL_AXES];
    if (sb_expect_space(job, stack.input, stack.dims) && dims == 0 &&
        sb_spatial_axes(&geometry, spatial) == SB_SPATIAL_AXES &&
        stack.shape.length[spatial[0]] > 1)
        sb_warn(&job->report,
                "%s: has a z axis, and %s works slice by slice; give --dims 3 to work on the "
                "volume, or --dims 2 to keep to slices",
                sb_input_name(stack.input), job->step->command->name);
    return stack;
}

void sb_warn_of_axis_order(struct sb_job *job, const struct sb_stack *stack, const char *subject)
{
    struct sb_geometry geometry = sb_input_geometry(stack->input);
    if (stack->dims < 3 || !*geometry.axes)
        return;
    const char *last = geometry.axes + stack->shape.axes - 3;
    for (int axis = 0; axis < 3; axis++) {
        if (sb_is_spatial(last[axis]) && last[axis] != "zyx"[axis]) {
            sb_warn(&job->report,
                    "%s: has the axes %s, and %s follow that order: z stands for the file's %c, y "
                    "for its %c and x for its %c",
                    sb_input_name(stack->input), geometry.axes, subject, last[0], last[1], last[2]);
            return;
        }
    }
}

void sb_record_image_shape(struct sb_job *job, int64_t rows, int64_t columns)
{
    sb_output_set_numbers(job->output, "/", "image_shape", SB_INT64, (int64_t[]){rows, columns}, 2);
}

void sb_require_image_shape(const struct sb_input *input, const char *option,
                            const struct sb_stack *stack, const char *cure)
{
    char *stored = sb_input_attribute(input, "image_shape"), *end = stored;
    if (!stored)
        return;
    struct sb_shape shape = {2, {strtoll(stored, &end, 10)}};
    shape.length[1] = strtoll(end + (*end == ','), NULL, 10);
    free(stored);
    if (shape.length[0] != stack->rows || shape.length[1] != stack->columns)
        sb_refuse("%s: %s was made for frames of %s, and %s is %s%s", option, sb_input_name(input),
                  sb_shape_text(&shape).text, sb_input_name(stack->input),
                  sb_shape_text(&stack->shape).text, cure);
}

void sb_write_filtered(struct sb_job *job, const struct sb_stack *stack, struct sb_stream *stream,
                       const char *dataset)
{
    sb_plan_stream(&job->resources, &job->report, stream);
    struct sb_dataset result = {dataset, stack->shape, stream->operands[SB_RESULT_OPERAND].element,
                                .geometry = sb_input_geometry(stack->input)};
    sb_begin_output(job, &result, 1);
    sb_copy_attribute(job, stack->input, dataset, "units");
    if (sb_is_dry_run(job))
        return;
    sb_run_stream(job, stream);
}

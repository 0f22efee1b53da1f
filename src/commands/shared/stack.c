#include "src/commands/shared/stack.h"

#include <stdlib.h>

#include "src/run/attributes.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

struct sb_stack sb_open_stack(struct sb_job *job)
{
    struct sb_input *input = sb_open_input(job, 0);
    sb_require_real(job, input);
    struct sb_stack stack =
        sb_stack_of(sb_input_shape(input), sb_input_element(input), sb_input_name(input));
    stack.input = input;
    sb_expect_space(job, input, 2);
    return stack;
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
    struct sb_dataset result = {dataset, stack->shape, stream->lanes[SB_RESULT_LANE].element,
                                .geometry = sb_input_geometry(stack->input)};
    sb_begin_output(job, &result, 1);
    sb_copy_attribute(job, stack->input, dataset, "units");
    if (sb_is_dry_run(job))
        return;
    sb_run_stream(job, stream);
}

#include "src/methods/fourier/transform.h"

#include <math.h>

#include "src/base/error.h"
#include "src/run/array/boxes.h"
#include "src/run/attributes.h"

struct sb_shape sb_real_field_of(struct sb_input *spectrum, int64_t *length)
{
    struct sb_shape field = *sb_input_shape(spectrum);
    if (field.axes == 0)
        return field;
    int last = field.axes - 1;
    int64_t stored = field.length[last];
    field.length[last] = *length = *length ? *length : 2 * (stored - 1);
    if (*length == 0)
        sb_refuse("%s: its last axis has one element, so a real inverse needs --length",
                  sb_input_name(spectrum));
    if (sb_shape_size(&field) > SB_MAX_ELEMENTS)
        sb_refuse("--length: the field would be beyond the limit of 2^48 elements");
    sb_input_crop(spectrum, last, (struct sb_range){0, sb_min(stored, *length / 2 + 1)});
    return field;
}

struct sb_dataset sb_transform_result(const struct sb_problem *problem, struct sb_shape field)
{
    struct sb_number number = {problem->precision,
                               .is_complex = !(problem->inverse && problem->real)};
    if (problem->inverse)
        return (struct sb_dataset){"field", field, sb_element_of(number)};
    if (problem->real)
        field.length[field.axes - 1] = field.length[field.axes - 1] / 2 + 1;
    return (struct sb_dataset){"spectrum", field, sb_element_of(number)};
}

double sb_norm_factor(const struct sb_problem *problem, enum sb_norm norm)
{
    double cells = (double)sb_product(problem->length, problem->dims);
    if (norm == SB_ORTHO_NORM)
        return 1 / sqrt(cells);
    return problem->inverse == (norm == SB_BACKWARD_NORM) ? 1 / cells : 1;
}

void sb_plan_file_transform(struct sb_job *job, struct sb_file_transform *transform,
                            enum sb_transport transport)
{
    transform->is_streamed = sb_plan_batch(job, &transform->batch);
    if (!transform->is_streamed)
        transform->plan =
            sb_plan_boxes(job, &(struct sb_demand){1, {transform->batch.problem}}, transport);
}

static void transform_boxes(struct sb_job *job, const struct sb_batch *batch,
                            const struct sb_plan *plan)
{
    const struct sb_problem *problem = &batch->problem;
    struct sb_number number = {problem->precision,
                               .is_complex = problem->inverse || !problem->real};
    struct sb_box *box = sb_open_box(job, &plan->layouts[0]);
    while (sb_box_next_round(box)) {
        sb_read_box(job, box, batch->input, number);
        if (problem->inverse) {
            sb_box_to_transposed(box);
            sb_box_inverse(box);
        } else {
            sb_box_forward(box);
            sb_box_to_natural(box);
        }
        sb_box_scale(box, batch->scale);
        sb_write_box(job, box, job->output, 0, 0);
    }
}

void sb_run_file_transform(struct sb_job *job, struct sb_file_transform *transform)
{
    if (transform->is_streamed)
        sb_run_batch(job, &transform->batch);
    else
        transform_boxes(job, &transform->batch, &transform->plan);
}

void sb_record_transform(struct sb_output *output, const char *dataset, int64_t dims, bool real,
                         int64_t length)
{
    sb_output_set_integer(output, dataset, "fft_dims", dims);
    sb_output_set_integer(output, dataset, "fft_real", real);
    sb_output_set_integer(output, dataset, "fft_length", length);
}

void sb_carry_transform(struct sb_job *job, const struct sb_input *input, const char *dataset)
{
    double dims = sb_input_positive(input, "fft_dims"),
           length = sb_input_positive(input, "fft_length");
    if (dims == 0 || dims > SB_MAX_DIMS || length == 0 || length > (double)SB_MAX_ELEMENTS)
        return;
    sb_copy_attribute(job, input, dataset, "fft_norm");
    sb_record_transform(job->output, dataset, (int64_t)dims,
                        sb_input_positive(input, "fft_real") > 0, (int64_t)length);
}

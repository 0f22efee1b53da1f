#include "src/methods/fourier/filtering.h"

#include "src/base/error.h"
#include "src/run/array/boxes.h"

struct sb_filter_kernel sb_open_filter_kernel(struct sb_job *job, const char *location,
                                              const struct sb_problem *problem)
{
    struct sb_filter_kernel kernel = {sb_open_named_input(job, location, NULL), {1, 1, 1}};
    sb_require_real(job, kernel.input);
    const struct sb_shape *given = sb_input_shape(kernel.input);
    /* A text table always has two axes, so those of length 1 may be surplus. */
    struct sb_shape shape = {0};
    for (int axis = 0; axis < given->axes; axis++) {
        if (given->length[axis] > 1 || shape.axes + given->axes - axis <= problem->dims)
            shape.length[shape.axes++] = given->length[axis];
    }
    if (shape.axes != problem->dims)
        sb_refuse("--convolve: %s is %s, and the filter is %d-D; match them with --dims",
                  sb_input_name(kernel.input), sb_shape_text(given).text, problem->dims);
    for (int axis = 0; axis < shape.axes; axis++) {
        if (shape.length[axis] > problem->length[axis])
            sb_refuse("--convolve: %s is %s, which is larger than the input",
                      sb_input_name(kernel.input), sb_shape_text(given).text);
        kernel.length[axis == shape.axes - 1 ? 2 : axis] = (int)shape.length[axis];
    }
    kernel.bytes = sb_shape_size(&shape) * sb_real_bytes(problem->precision);
    return kernel;
}

/* The held modes of one item. */
static int64_t response_bytes(const struct sb_layout *layout)
{
    if (layout->split)
        return layout->exchanges ? layout->transposed_bytes : layout->slab_bytes;
    return sb_min(layout->slab_bytes, layout->plane_bytes);
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts, int ranks)
{
    (void)ranks;
    const struct sb_filter_kernel *kernel = context;
    return (struct sb_extra){kernel->input ? kernel->bytes + response_bytes(layouts) : 0,
                             kernel->bytes};
}

struct sb_plan sb_plan_filtering(struct sb_job *job, const struct sb_problem *problem,
                                 const struct sb_filter_kernel *kernel, enum sb_transport transport)
{
    return sb_plan_boxes(job, &(struct sb_demand){1, {*problem}, extra_memory, kernel}, transport);
}

/* Transforms the kernel in the box, before that holds any data, and keeps the result. */
static void *make_response(struct sb_job *job, struct sb_box *box, const struct sb_layout *layout,
                           const struct sb_filter_kernel *kernel)
{
    const struct sb_device *home = sb_box_home(box);
    enum sb_precision precision = layout->item.precision;
    void *taps = sb_job_allocate(job, home, kernel->bytes);
    sb_copy_now(home, taps, sb_read_whole(job, kernel->input, (struct sb_number){precision}),
                kernel->bytes);

    sb_device_clear(home, SB_COMPUTE, sb_box_field(box).data, layout->slab_bytes);
    sb_place_at_origin(home, precision, sb_box_field(box), taps, kernel->length);
    sb_box_forward(box);
    struct sb_copy keep = {.to = sb_job_allocate(job, home, response_bytes(layout)),
                           .from = sb_box_modes(box).data,
                           .width = response_bytes(layout),
                           .height = 1};
    sb_device_transfer(home, SB_COMPUTE, keep);
    return keep.to;
}

void sb_filter_box(struct sb_box *box, const struct sb_problem *problem, struct sb_filter filter)
{
    filter.scale = 1 / (double)sb_product(problem->length, problem->dims);
    sb_box_forward(box);
    sb_filter_modes(sb_box_home(box), problem->precision, sb_box_modes(box), &filter);
    sb_box_inverse(box);
}

void sb_filter_input(struct sb_job *job, struct sb_input *input, const struct sb_plan *plan,
                     struct sb_filter filter, const struct sb_filter_kernel *kernel)
{
    const struct sb_layout *layout = &plan->layouts[0];
    struct sb_box *box = sb_open_box(job, layout);
    for (bool first = true; sb_box_next_round(box); first = false) {
        if (first && kernel->input)
            filter.response = make_response(job, box, layout, kernel);
        sb_read_box(job, box, input, (struct sb_number){layout->problem.precision, false});
        sb_filter_box(box, &layout->problem, filter);
        sb_write_box(job, box, job->output, 0, 0);
    }
}

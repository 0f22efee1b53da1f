#include "src/run/array/boxes.h"

#include <inttypes.h>

#include "src/base/error.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/run/array/arrays.h"

const char *const sb_precision_names[] = {"single", "double", NULL};

struct sb_problem sb_problem_for(const struct sb_shape *shape, int64_t *dims, const char *name)
{
    if (shape->axes == 0)
        sb_refuse("%s: is a single number, which has no axis to transform", name);
    if (*dims > shape->axes)
        sb_refuse("--dims %d: %s has too few axes: it is %s", (int)*dims, name,
                  sb_shape_text(shape).text);
    if (!*dims)
        *dims = sb_min(shape->axes, SB_MAX_DIMS);

    int batch_axes = shape->axes - (int)*dims;
    struct sb_problem problem = {.dims = (int)*dims,
                                 .items = sb_product(shape->length, batch_axes)};
    for (int axis = 0; axis < problem.dims; axis++)
        problem.length[axis] = shape->length[batch_axes + axis];
    return problem;
}

void sb_suit_input(const struct sb_job *job, const struct sb_input *input, int64_t *dims,
                   enum sb_precision *precision)
{
    if (!*dims && sb_input_is_folder(input))
        *dims = sb_max(1, sb_input_shape(input)->axes - 1);
    if (!sb_given(&job->step->settings, precision))
        *precision = sb_elements[sb_input_element(input)].precision;
}

void sb_require_grid(const struct sb_problem *problem, const char *name)
{
    for (int axis = 0; axis < problem->dims; axis++) {
        if (problem->length[axis] >= SB_LONGEST_GRID_AXIS)
            sb_refuse("%s: has an axis of %" PRId64 ", and the limit is 2^30 - 1", name,
                      problem->length[axis]);
    }
}

static void describe_layout(struct sb_job *job, const struct sb_layout *layout)
{
    int64_t most = sb_share(layout->planes, 0, job->resources.ranks).count;
    if (layout->exchanges)
        sb_append(&job->arrangement, "slabs of up to %s",
                  sb_count_text(most, layout->item.dims == 3 ? "plane" : "row").text);
    else if (job->resources.ranks == 1 || layout->problem.items == 1)
        sb_append(&job->arrangement, "%s on one rank",
                  sb_count_text(layout->problem.items, "transform").text);
    else
        sb_append(&job->arrangement, "%s dealt out whole",
                  sb_count_text(layout->problem.items, "transform").text);
    if (layout->rounds > 1)
        sb_append(&job->arrangement, ", in %s", sb_count_text(layout->rounds, "round").text);
    if (layout->paged)
        sb_append(&job->arrangement, ", kept on the host and passed through the GPU in pieces");

    if (layout->exchanges)
        job->transport = sb_transport_names[layout->exchange.transport];
}

struct sb_plan sb_plan_boxes(struct sb_job *job, const struct sb_demand *demand,
                             enum sb_transport transport)
{
    struct sb_resources *resources = &job->resources;
    bool hypothetical = resources->device->is_estimated || job->step->common.ranks > 0;
    resources->transport = sb_choose_transport(resources->device, transport, hypothetical);
    struct sb_plan plan = sb_make_plan(demand, resources);
    describe_layout(job, &plan.layouts[0]);
    job->device_bytes = (int64_t)sb_most_of_all((double)plan.device_bytes);
    job->host_bytes = (int64_t)sb_most_of_all((double)plan.host_bytes);
    return plan;
}

static void destroy_box(void *box)
{
    sb_box_destroy(box);
}

struct sb_box *sb_open_box(struct sb_job *job, const struct sb_layout *layout)
{
    struct sb_box *box = sb_box_create(job->resources.device, layout);
    sb_job_own(job, box, destroy_box);
    job->boxes[job->box_count++] = box;
    return box;
}

struct sb_transfer sb_begin_box_load(struct sb_box *box, struct sb_number number, int64_t row)
{
    struct sb_array array = sb_box_array(box, number, row);
    struct sb_staging staging = sb_box_staging(box);
    struct sb_transfer load = sb_begin_load(&array, &staging);
    sb_box_clear_padding(box, number, row);
    return load;
}

struct sb_transfer sb_begin_box_store(const struct sb_box *box, struct sb_number number,
                                      int64_t row)
{
    struct sb_array array = sb_box_array(box, number, row);
    struct sb_staging staging = sb_box_staging(box);
    return sb_begin_store(&array, &staging);
}

void sb_read_box(struct sb_job *job, struct sb_box *box, struct sb_input *input,
                 struct sb_number number)
{
    const struct sb_shape *shape = sb_input_shape(input);
    struct sb_transfer load = sb_begin_box_load(box, number, shape->length[shape->axes - 1]);
    sb_read_array(job, &load, input, number, sb_box_share(box));
}

void sb_write_box(struct sb_job *job, struct sb_box *box, struct sb_output *output, int index,
                  int64_t offset)
{
    sb_heed_stop();
    const struct sb_dataset *dataset = sb_output_dataset(output, index);
    struct sb_array array = sb_box_array(box, sb_number_of(dataset->element),
                                         dataset->shape.length[dataset->shape.axes - 1]);
    int64_t planes_before = offset / (array.shape[1] * array.shape[2]);
    array.shape[0] += planes_before;
    array.region.first[0] += planes_before;
    struct sb_staging staging = sb_box_staging(box);
    struct sb_transfer store = sb_begin_store(&array, &staging);
    sb_write_array(job, &store, output, index, sb_box_share(box), SB_FINITE_VALUES);
}

double sb_exchanged_seconds(const struct sb_job *job)
{
    double seconds = 0;
    for (int i = 0; i < job->box_count; i++)
        seconds += sb_box_exchange_seconds(job->boxes[i]);
    return seconds;
}

#include "src/run/array/boxes.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/run/array/arrays.h"

struct sb_boxes {
    struct sb_resources *resources;
    struct sb_owner *owner;
    struct sb_report *report;
    bool is_elsewhere;
    struct sb_box *open[SB_MOST_BOXES];
    int count;
};

struct sb_boxes *sb_new_boxes(struct sb_resources *resources, struct sb_owner *owner,
                              struct sb_report *report, bool is_elsewhere)
{
    struct sb_boxes *boxes = sb_allocate(sizeof *boxes);
    *boxes = (struct sb_boxes){resources, owner, report, is_elsewhere};
    sb_own(owner, boxes, free);
    return boxes;
}

static void describe_layout(const struct sb_resources *resources, struct sb_report *report,
                            const struct sb_layout *layout)
{
    int64_t most = sb_share(layout->planes, 0, resources->ranks).count;
    if (layout->exchanges)
        sb_append(&report->arrangement, "slabs of up to %s",
                  sb_count_text(most, layout->item.dims == 3 ? "plane" : "row").text);
    else if (resources->ranks == 1 || layout->problem.items == 1)
        sb_append(&report->arrangement, "%s on one rank",
                  sb_count_text(layout->problem.items, "transform").text);
    else
        sb_append(&report->arrangement, "%s dealt out whole",
                  sb_count_text(layout->problem.items, "transform").text);
    if (layout->rounds > 1)
        sb_append(&report->arrangement, ", in %s", sb_count_text(layout->rounds, "round").text);
    if (layout->paged)
        sb_append(&report->arrangement, ", kept on the host and passed through the GPU in pieces");

    if (layout->exchanges)
        report->transport = sb_transport_names[layout->exchange.transport];
}

struct sb_plan sb_plan_boxes(struct sb_boxes *boxes, const struct sb_demand *demand,
                             enum sb_transport transport)
{
    struct sb_resources *resources = boxes->resources;
    struct sb_report *report = boxes->report;
    bool hypothetical = resources->device->is_estimated || boxes->is_elsewhere;
    resources->transport = sb_choose_transport(resources->device, transport, hypothetical);
    struct sb_plan plan = sb_make_plan(demand, resources);
    describe_layout(resources, report, &plan.layouts[0]);
    report->device_bytes = (int64_t)sb_most_of_all((double)plan.device_bytes);
    report->host_bytes = (int64_t)sb_most_of_all((double)plan.host_bytes);
    return plan;
}

static void destroy_box(void *box)
{
    sb_box_destroy(box);
}

struct sb_box *sb_open_box(struct sb_boxes *boxes, const struct sb_layout *layout)
{
    struct sb_box *box = sb_box_create(boxes->resources->device, layout);
    sb_own(boxes->owner, box, destroy_box);
    boxes->open[boxes->count++] = box;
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

struct sb_box *sb_box_at(const struct sb_boxes *boxes, int index)
{
    return index < boxes->count ? boxes->open[index] : NULL;
}

void sb_read_box(struct sb_report *report, struct sb_box *box, struct sb_input *input,
                 struct sb_number number)
{
    const struct sb_shape *shape = sb_input_shape(input);
    struct sb_transfer load = sb_begin_box_load(box, number, shape->length[shape->axes - 1]);
    sb_read_array(report, &load, input, number, sb_box_share(box));
}

void sb_write_box(struct sb_report *report, struct sb_box *box, struct sb_output *output, int index,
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
    sb_write_array(report, &store, output, index, sb_box_share(box), SB_FINITE_VALUES);
}

double sb_exchanged_seconds(const struct sb_boxes *boxes)
{
    double seconds = 0;
    for (int i = 0; i < boxes->count; i++)
        seconds += sb_box_exchange_seconds(boxes->open[i]);
    return seconds;
}

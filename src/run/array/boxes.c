#include "src/run/array/boxes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/fft/transports.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/io/held/held.h"
#include "src/run/array/arrays.h"
#include "src/run/array/measure.h"

struct sb_boxes {
    struct sb_resources *resources;
    struct sb_owner *owner;
    struct sb_report *report;
    bool is_elsewhere, is_dry_run;
    struct sb_box *open[SB_MOST_BOXES];
    int count;
    struct sb_chosen_transports *cache; /* May be NULL. */
};

struct sb_boxes *sb_new_boxes(struct sb_resources *resources, struct sb_owner *owner,
                              struct sb_report *report, bool is_elsewhere, bool is_dry_run)
{
    struct sb_boxes *boxes = sb_allocate(sizeof *boxes);
    *boxes = (struct sb_boxes){resources, owner, report, is_elsewhere, is_dry_run};
    sb_own(owner, boxes, free);
    return boxes;
}

const struct sb_resources *sb_boxes_resources(const struct sb_boxes *boxes)
{
    return boxes->resources;
}

void sb_share_transport_cache(struct sb_boxes *boxes, struct sb_chosen_transports *cache)
{
    boxes->cache = cache;
}

static void describe_split(struct sb_text *text, const struct sb_layout *layout)
{
    struct sb_process_grid grid = layout->fft.request.grid;
    struct sb_region largest = sb_pencil_of(&layout->item, grid, 0, SB_ALONG_Z);
    struct sb_text planes =
        sb_count_text(largest.count[0], layout->item.dims == 3 ? "plane" : "row");
    if (grid.q == 1)
        sb_append(text, "slabs of up to %s", planes.text);
    else
        sb_append(text, "pencils of up to %s by %s", planes.text,
                  sb_count_text(largest.count[1], "row").text);
    sb_append(text, ", process grid %d x %d", grid.p, grid.q);
}

/* Returns the number of ranks that hold no rows and no columns. */
static int64_t describe_line(struct sb_text *text, struct sb_line_matrix matrix, int ranks)
{
    sb_append(text, "a line %s a matrix of %" PRId64 " x %" PRId64,
              sb_is_padded(matrix) ? "padded to" : "split as", matrix.rows, matrix.columns);
    return sb_max(0, ranks - matrix.columns);
}

static void describe_layout(int ranks, struct sb_report *report, const struct sb_layout *layout)
{
    const struct sb_fft_request *request = &layout->fft.request;
    struct sb_text *text = &report->arrangement;
    int64_t items = layout->problem.items, idle = sb_max(0, ranks - items);
    if (sb_is_split_line(&layout->fft)) {
        idle = describe_line(text, layout->fft.matrix, ranks);
    } else if (request->split && ranks > 1) {
        describe_split(text, layout);
        idle = sb_idle_ranks(request);
    } else {
        sb_append(text, "%s %s", sb_count_text(items, "transform").text,
                  ranks == 1 || items == 1 ? "on one rank" : "dealt out whole");
    }
    if (layout->rounds > 1)
        sb_append(text, ", in %s", sb_count_text(layout->rounds, "round").text);
    if (request->paged)
        sb_append(text, ", kept on the host and passed through the GPU in pieces");
    if (ranks > 1 && idle == 0)
        sb_append(text, "; every rank has work");
    else if (ranks > 1)
        sb_append(text, "; %s %s nothing to do", sb_count_text(idle, "rank").text,
                  idle == 1 ? "has" : "have");
    report->grid = request->grid;
    report->transport = sb_fft_transports_text(&layout->fft);
}

static void choose_transports(const struct sb_boxes *boxes, enum sb_transport_choice wanted,
                              bool with_everyone)
{
    struct sb_resources *resources = boxes->resources;
    const struct sb_device *device = resources->device;
    if (!device->is_host && (device->is_estimated || boxes->is_elsewhere)) {
        for (enum sb_group group = 0; group < SB_GROUPS; group++)
            resources->transports[group] = sb_guess_transport(wanted);
        return;
    }
    struct sb_context world = sb_world_context(device);
    struct sb_process_grid grid =
        boxes->is_elsewhere ? (struct sb_process_grid){world.ranks, 1} : resources->grid;
    struct sb_chosen_transports own = {0}, *cache = boxes->cache ? boxes->cache : &own;
    bool is_known = cache->device == device && cache->wanted == wanted && cache->grid.p == grid.p &&
                    cache->grid.q == grid.q &&
                    (cache->has_everyone || !with_everyone || grid.q == 1);
    if (!is_known)
        *cache = (struct sb_chosen_transports){
            .wanted = wanted, .grid = grid, .has_everyone = with_everyone};
    if (is_known ||
        sb_choose_fft_transports(&world, wanted, grid, with_everyone, cache->transports) == SB_OK) {
        cache->device = device;
        memcpy(resources->transports, cache->transports, sizeof cache->transports);
        return;
    }
    if (wanted == SB_TRANSPORT_AUTO)
        sb_give_up("--%s", sb_take_library_error());
    sb_refuse("--%s; use --transport auto", sb_take_library_error());
}

static void note_nothing_measured(struct sb_report *report, const char *reason)
{
    sb_append(&report->measured, "no transport was measured, since %s", reason);
}

/* Returns the fastest transport, and sets its process grid. */
static enum sb_transport_choice
measure(const struct sb_boxes *boxes, const struct sb_demand *demand, bool is_grid_fixed, int dims)
{
    struct sb_text *note = &boxes->report->measured;
    *note = (struct sb_text){""};
    if (boxes->is_dry_run) {
        sb_append(note, "a dry run measures nothing, and is sized for --transport auto");
        return SB_TRANSPORT_AUTO;
    }
    /* The trials may take all the memory that the step has. */
    const struct sb_resources *resources = boxes->resources;
    if (resources->ranks > 1)
        sb_fit_held((struct sb_tier_bytes){
            {[SB_HOST_MEMORY] = resources->device->is_host ? 0 : resources->host_bytes / 2}});
    struct sb_fft_choice best = sb_measure_boxes(demand, boxes->resources, is_grid_fixed);
    if (best.transport == SB_TRANSPORT_AUTO) {
        note_nothing_measured(
            boxes->report, boxes->resources->ranks == 1
                               ? "the job has one rank"
                               : "each transform is done whole by one rank, or exceeds --memory");
        return SB_TRANSPORT_AUTO;
    }
    boxes->resources->grid = best.grid;
    sb_append(note, "to repeat the fastest choice without measuring, give --transport %s",
              sb_transport_names[best.transport]);
    if (dims == 3)
        sb_append(note, " --process-grid %d,%d", best.grid.p, best.grid.q);
    return best.transport;
}

void sb_check_process_grid(const struct sb_shape *grid, int64_t ranks)
{
    if (grid->axes != 0 && grid->axes != 2)
        sb_refuse(
            "--process-grid: needs two numbers, the ranks along the first two axes, such as 4,2");
    if (grid->axes == 2 && sb_shape_size(grid) != ranks)
        sb_refuse("--process-grid: %s needs %s, and the job has %s", sb_shape_text(grid).text,
                  sb_count_text(sb_shape_size(grid), "rank").text,
                  sb_count_text(ranks, "rank").text);
}

static void warn_of_unused_grid(struct sb_report *report,
                                const struct sb_distribution *distribution)
{
    if (distribution->grid.length[1] > 1)
        sb_warn(report, "--process-grid is not used, since only a 3-D transform that several ranks "
                        "share is split along two axes");
}

void sb_report_streamed_batch(struct sb_report *report, const struct sb_distribution *distribution)
{
    warn_of_unused_grid(report, distribution);
    if (distribution->transport == SB_MEASURE)
        note_nothing_measured(report, "each transform is done whole by one rank");
}

struct sb_plan sb_plan_boxes(struct sb_boxes *boxes, const struct sb_demand *demand,
                             const struct sb_distribution *distribution)
{
    struct sb_resources *resources = boxes->resources;
    struct sb_report *report = boxes->report;
    struct sb_fft_spec item = sb_describe_item(&demand->problems[0], resources->ranks, NULL);
    sb_check_process_grid(&distribution->grid, resources->ranks);
    const int64_t *asked = distribution->grid.length;
    resources->grid = distribution->grid.axes && item.dims == 3
                          ? (struct sb_process_grid){(int)asked[0], (int)asked[1]}
                          : sb_choose_process_grid(&item, resources->ranks);
    choose_transports(boxes,
                      distribution->transport == SB_MEASURE
                          ? measure(boxes, demand, distribution->grid.axes != 0, item.dims)
                          : distribution->transport,
                      sb_exchanges_with_everyone(demand));

    struct sb_plan plan = sb_make_plan(demand, resources);
    if (plan.layouts[0].fft.request.grid.q == 1)
        warn_of_unused_grid(report, distribution);
    describe_layout(resources->ranks, report, &plan.layouts[0]);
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
    sb_stop_if_asked();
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

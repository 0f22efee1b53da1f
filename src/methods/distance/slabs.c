#include "src/methods/distance/slabs.h"

#include <stdlib.h>

#include "mpi/transport/transport.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/run/array/arrays.h"

/* The layers that travel together take about this much, unless one layer is larger. */
#define CHUNK_BYTES (16 * SB_MIB)

/* The last pass but one writes into the first array, and the last pass reads from the second if the
 * ranks have exchanged their squares. */
enum { FIRST, SECOND };

static int64_t layer_count(const struct sb_stack *stack)
{
    return sb_image_length(stack, sb_outer_axis(stack));
}

static int64_t layer_voxels(const struct sb_stack *stack)
{
    return stack->dims == 3 ? stack->rows * stack->columns : stack->columns;
}

static int64_t widest_element(const struct sb_distance *distance)
{
    return sb_max(sb_real_bytes(distance->precision),
                  sb_number_bytes(sb_number_of(distance->stack.element)));
}

/* The pass along an axis, on a rank that has so many layers and so many lines. */
static struct sb_distance_pass pass_of(const struct sb_distance *distance, enum sb_image_axis axis,
                                       int64_t layers, int64_t lines)
{
    struct sb_distance_pass pass =
        sb_pass_along(distance, axis, layers * layer_voxels(&distance->stack));
    if (pass.is_last) {
        pass.outer = 1;
        pass.inner = lines;
    }
    return pass;
}

/* The memory of the rank with the largest parts. */
struct sizes {
    int64_t array_bytes[2]; /* The second is 0 if the passes work in place. */
    int64_t scratch_bytes, buffer_bytes;
    int64_t chunk; /* In layers. */
};

static struct sizes sizes_of(const struct sb_distance *distance, int ranks, bool is_paged)
{
    const struct sb_stack *stack = &distance->stack;
    int64_t layers = sb_ceil_div(layer_count(stack), ranks);
    int64_t lines = sb_ceil_div(layer_voxels(stack), ranks);
    int64_t voxels = sb_max(layers * layer_voxels(stack), layer_count(stack) * lines);
    int64_t square_bytes = sb_real_bytes(distance->precision);
    int64_t bytes = voxels * widest_element(distance);

    struct sizes sizes = {{voxels * square_bytes, voxels * square_bytes}};
    sizes.array_bytes[stack->dims == 3 ? FIRST : SECOND] = bytes;
    if (is_paged && ranks == 1 && widest_element(distance) == sizeof(float))
        sizes.array_bytes[SECOND] = 0;
    for (enum sb_image_axis axis = sb_outer_axis(stack); axis < SB_IMAGE_AXES && !is_paged;
         axis++) {
        struct sb_distance_pass pass = pass_of(distance, axis, layers, lines);
        sizes.scratch_bytes = sb_max(sizes.scratch_bytes, sb_distance_scratch_bytes(&pass));
    }
    if (ranks == 1)
        return sizes;

    /* No transport needs more than a chunk at both ends of each slot, for both exchanges. Several
     * chunks to a slab keep that below the size of the arrays. */
    enum { FEWEST_CHUNKS = 8 };
    sizes.chunk =
        sb_clamp(CHUNK_BYTES / (layer_voxels(stack) * square_bytes), 1, layers / FEWEST_CHUNKS);
    int64_t at_both_ends =
        sizes.chunk * (layer_voxels(stack) + sb_min(ranks, layer_count(stack)) * lines);
    sizes.buffer_bytes = sb_min(SB_SLOTS, sb_ceil_div(layers, sizes.chunk)) * at_both_ends *
                         (square_bytes + (int64_t)sizeof(float));
    return sizes;
}

struct demand {
    const struct sb_distance *distance;
    bool is_on_host;
    int64_t page_bytes;
};

static struct sb_array_needs needs_of(const void *context, int ranks)
{
    const struct demand *demand = context;
    struct sizes sizes = sizes_of(demand->distance, ranks, demand->page_bytes > 0);
    /* The transport is chosen later, so its buffers are counted in both memories. */
    return (struct sb_array_needs){
        .home_bytes = sizes.array_bytes[FIRST] + sizes.array_bytes[SECOND] + sizes.scratch_bytes +
                      (demand->is_on_host ? 0 : sizes.buffer_bytes),
        .host_bytes = sizes.buffer_bytes + sb_paging_host_bytes(demand->page_bytes),
    };
}

/* A dry run for other GPUs than those that are running can only guess. */
static const struct sb_transport *choose_transport(const struct sb_device *home, int ranks)
{
    struct sb_context world = sb_world_context(home);
    if (!home->is_host && (home->is_estimated || ranks != world.ranks))
        return sb_guess_transport(SB_TRANSPORT_AUTO);
    const struct sb_transport *transport = sb_choose_transport(&world, 0, SB_TRANSPORT_AUTO);
    if (!transport)
        sb_give_up("%s", sb_take_library_error());
    return transport;
}

struct sb_distance_slabs sb_plan_distance_slabs(const struct sb_resources *resources,
                                                struct sb_report *report,
                                                const struct sb_distance *distance)
{
    const struct sb_stack *stack = &distance->stack;
    int ranks = resources->ranks;
    int64_t layers = layer_count(stack), element_bytes = widest_element(distance);
    int64_t slab_bytes = sb_ceil_div(layers, ranks) * layer_voxels(stack) * element_bytes;
    struct demand demand = {distance, resources->device->is_host};
    struct sb_resources for_arrays = *resources;
    bool is_too_large =
        !demand.is_on_host && needs_of(&demand, ranks).home_bytes > resources->device_bytes;
    if (is_too_large) {
        int64_t longest = sb_max(stack->depth, sb_max(stack->rows, stack->columns));
        demand.is_on_host = true;
        demand.page_bytes =
            sb_choose_page_bytes(longest * element_bytes, slab_bytes, resources->device_bytes);
        for_arrays.device_bytes = 0;
    }

    struct sb_distance_slabs slabs = {
        .distance = distance,
        .layers = sb_share(layers, resources->rank, ranks),
        .lines = sb_share(layer_voxels(stack), resources->rank, ranks),
        .ranks = ranks,
        .page_bytes = demand.page_bytes,
        .staging = sb_plan_arrays(&for_arrays, report,
                                  &(struct sb_array_demand){needs_of, &demand, layers, slab_bytes}),
    };
    if (ranks > 1) {
        slabs.transport = choose_transport(slabs.staging.device, ranks);
        report->transport = (struct sb_text){""};
        sb_name_carriers(&report->transport, slabs.transport);
    }
    report->device_bytes += sb_paging_device_bytes(demand.page_bytes);
    sb_append(&report->arrangement, "slabs of up to %s",
              sb_count_text(sb_ceil_div(layers, ranks), stack->dims == 3 ? "slice" : "row").text);
    if (is_too_large)
        sb_append(
            &report->arrangement, "%s",
            demand.page_bytes > 0
                ? ", held on the host and paged through the GPU"
                : ", whose lines are too long for the GPU's memory and so are worked on the CPU");
    return slabs;
}

/* Some layers and lines of one frame or volume, without gaps. */
static struct sb_array part_of(const struct sb_stack *stack, struct sb_range layers,
                               struct sb_range lines, char *data, int64_t element_bytes)
{
    return (struct sb_array){
        .shape = {1, layer_count(stack), layer_voxels(stack)},
        .element_bytes = element_bytes,
        .region = sb_dense_region((struct sb_range){0, 1}, layers, lines),
        .data = data,
        .batch = 1,
    };
}

static void destroy_exchange(void *exchange)
{
    sb_redistribution_destroy(exchange);
}

/* Between slabs, and the lines that lie at `memory`. */
static struct sb_redistribution *open_exchange(struct sb_owner *owner,
                                               const struct sb_context *context,
                                               const struct sb_distance_slabs *slabs,
                                               struct sb_redistribution_spec spec, char *memory,
                                               int64_t element_bytes)
{
    const struct sb_stack *stack = &slabs->distance->stack;
    spec.chunked = part_of(stack, slabs->layers, (struct sb_range){0, layer_voxels(stack)}, NULL,
                           element_bytes);
    spec.fixed = part_of(stack, (struct sb_range){0, layer_count(stack)}, slabs->lines, memory,
                         element_bytes);
    struct sb_redistribution *exchange = sb_redistribution_create(context, &spec);
    if (!exchange)
        sb_give_up("%s", sb_take_library_error());
    sb_own(owner, exchange, destroy_exchange);
    return exchange;
}

void sb_open_distance_slabs(const struct sb_resources *resources, struct sb_owner *owner,
                            struct sb_distance_slabs *slabs)
{
    const struct sb_distance *distance = slabs->distance;
    const struct sb_device *home = slabs->staging.device;
    struct sizes sizes = sizes_of(distance, slabs->ranks, slabs->page_bytes > 0);
    slabs->arrays[FIRST] = sb_own_memory(owner, home, sizes.array_bytes[FIRST]);
    slabs->arrays[SECOND] = sizes.array_bytes[SECOND] > 0
                                ? sb_own_memory(owner, home, sizes.array_bytes[SECOND])
                                : slabs->arrays[FIRST];
    slabs->image = slabs->arrays[distance->stack.dims == 3 ? FIRST : SECOND];
    slabs->scratch = sb_own_memory(owner, home, sizes.scratch_bytes);
    if (slabs->page_bytes > 0)
        slabs->pages = sb_allocate_pages(owner, resources->device, slabs->page_bytes);
    sb_allocate_staging(owner, &slabs->staging);
    if (slabs->ranks == 1)
        return;

    struct sb_context *context = sb_allocate(sizeof *context);
    sb_own(owner, context, free);
    *context = sb_world_context(home);
    struct sb_redistribution_spec spec = {
        .axis = 1,
        .chunk = sizes.chunk,
        .fixed_is_shareable = true,
        .transport = slabs->transport,
    };
    slabs->to_lines = open_exchange(owner, context, slabs, spec, slabs->arrays[SECOND],
                                    sb_real_bytes(distance->precision));
    slabs->to_slabs =
        open_exchange(owner, context, slabs, spec, slabs->arrays[FIRST], sizeof(float));
}

static void run_pass(const struct sb_distance_slabs *slabs, enum sb_image_axis axis,
                     const void *from, void *to)
{
    struct sb_distance_pass pass =
        pass_of(slabs->distance, axis, slabs->layers.count, slabs->lines.count);
    pass.from = from;
    pass.to = to;
    if (slabs->page_bytes > 0)
        sb_run_paged_pass(&slabs->pages, &pass);
    else
        sb_run_distance_pass(slabs->staging.device, &pass, slabs->scratch);
}

float *sb_transform_slabs(const struct sb_distance_slabs *slabs, const void *image)
{
    const struct sb_stack *stack = &slabs->distance->stack;
    char *first = slabs->arrays[FIRST], *second = slabs->arrays[SECOND];
    run_pass(slabs, SB_X_AXIS, image, stack->dims == 3 ? second : first);
    if (stack->dims == 3)
        run_pass(slabs, SB_Y_AXIS, second, first);
    if (slabs->ranks == 1) {
        run_pass(slabs, sb_outer_axis(stack), first, second);
    } else {
        sb_redistribute(slabs->to_lines, SB_TO_FIXED, first, (struct sb_chunk_work){0});
        run_pass(slabs, sb_outer_axis(stack), second, first);
        sb_redistribute(slabs->to_slabs, SB_TO_CHUNKED, second, (struct sb_chunk_work){0});
    }
    return (float *)second;
}

void sb_require_slab_background(const struct sb_distance_slabs *slabs, int64_t item,
                                const float *distances)
{
    float first = 0;
    if (slabs->layers.count > 0)
        sb_copy_now(slabs->staging.device, &first, distances, sizeof first);
    sb_require_background(slabs->distance, item, first);
    sb_agree();
}

double sb_distance_exchange_seconds(const struct sb_distance_slabs *slabs)
{
    if (slabs->ranks == 1)
        return 0;
    return sb_redistribution_seconds(slabs->to_lines) + sb_redistribution_seconds(slabs->to_slabs);
}

/* This rank's slab of one frame or volume, as a part of the whole stack. */
static struct sb_array slab_in_stack(const struct sb_distance_slabs *slabs, int64_t item,
                                     void *data, int64_t element_bytes)
{
    const struct sb_stack *stack = &slabs->distance->stack;
    struct sb_range frames = {item, 1}, rows = slabs->layers;
    if (stack->dims == 3) {
        frames = (struct sb_range){item * stack->depth + slabs->layers.first, slabs->layers.count};
        rows = (struct sb_range){0, stack->rows};
    }
    return (struct sb_array){
        .shape = {stack->frames, stack->rows, stack->columns},
        .element_bytes = element_bytes,
        .region = sb_dense_region(frames, rows, (struct sb_range){0, stack->columns}),
        .data = data,
        .batch = 1,
    };
}

void sb_run_distance_slabs(struct sb_report *report, struct sb_output *output,
                           const struct sb_distance_slabs *slabs)
{
    const struct sb_stack *stack = &slabs->distance->stack;
    struct sb_number number = sb_number_of(stack->element);
    double share = 1.0 / slabs->ranks;
    for (int64_t item = 0; item < sb_stack_items(stack); item++) {
        struct sb_array image = slab_in_stack(slabs, item, slabs->image, sb_number_bytes(number));
        struct sb_transfer load = sb_begin_load(&image, &slabs->staging);
        sb_read_array(report, &load, stack->input, number, share);

        float *distances = sb_transform_slabs(slabs, slabs->image);
        sb_require_slab_background(slabs, item, distances);
        sb_stop_if_asked();

        struct sb_array result = slab_in_stack(slabs, item, distances, sizeof *distances);
        struct sb_transfer store = sb_begin_store(&result, &slabs->staging);
        sb_write_array(report, &store, output, 0, share, SB_ANY_VALUES);
    }
    report->seconds[SB_EXCHANGING] += sb_distance_exchange_seconds(slabs);
}

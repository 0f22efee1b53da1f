#include "src/methods/watershed/slabs.h"

#include <stdlib.h>

#include "src/base/world.h"
#include "src/methods/watershed/regions.h"
#include "src/methods/watershed/seams.h"
#include "src/run/array/arrays.h"

static struct sb_array_needs needs_of(const void *context, int ranks)
{
    const struct sb_watershed *watershed = context;
    const struct sb_stack *stack = &watershed->stack;
    struct sb_extent size = {1, sb_min(stack->rows, sb_ceil_div(stack->rows, ranks) + SB_SIDES)};
    int64_t pixels = size.rows * stack->columns;
    int64_t pixel_bytes = sb_number_bytes(sb_level_number(watershed)) + (int64_t)sizeof(int32_t);
    return (struct sb_array_needs){
        .home_bytes = pixels * pixel_bytes + sb_flood_scratch_bytes(watershed, size),
        .host_bytes = sb_flood_host_bytes(watershed, size),
        .limit =
            pixels > INT32_MAX ? "watershed: a rank's slab must have fewer than 2^31 pixels" : NULL,
    };
}

static struct sb_array_demand demand_of(const struct sb_watershed *watershed)
{
    const struct sb_stack *stack = &watershed->stack;
    return (struct sb_array_demand){
        .needs = needs_of,
        .context = watershed,
        .most_ranks = stack->rows,
        .largest_bytes = stack->rows * stack->columns * (int64_t)sizeof(double),
    };
}

struct sb_slabs sb_plan_slabs(const struct sb_resources *resources, struct sb_report *report,
                              const struct sb_watershed *watershed)
{
    const struct sb_stack *stack = &watershed->stack;
    struct sb_array_demand demand = demand_of(watershed);
    struct sb_slabs slabs = {
        .watershed = watershed,
        .slab = sb_cut_slab(stack->rows, stack->columns, resources->rank, resources->ranks),
        .staging = sb_plan_arrays(resources, report, &demand),
    };
    sb_append(&report->arrangement, "slabs of up to %s%s",
              sb_count_text(sb_ceil_div(stack->rows, resources->ranks), "row").text,
              slabs.staging.device == resources->device
                  ? ""
                  : ", too large for the GPU and so worked on the CPU");
    return slabs;
}

void sb_allocate_slabs(struct sb_owner *owner, struct sb_slabs *slabs)
{
    const struct sb_watershed *watershed = slabs->watershed;
    const struct sb_slab *slab = &slabs->slab;
    const struct sb_device *home = slabs->staging.device;
    struct sb_extent size = {slab->held.count > 0, slab->held.count};
    int64_t pixels = size.rows * slab->columns;
    slabs->image = sb_own_memory(owner, home, pixels * sb_number_bytes(sb_level_number(watershed)));
    slabs->relief =
        sb_lay_out_relief(watershed, size, slabs->image,
                          sb_own_memory(owner, home, pixels * (int64_t)sizeof(int32_t)),
                          sb_own_memory(owner, home, sb_flood_scratch_bytes(watershed, size)));
    slabs->relief.own = (struct sb_range){slab->own.first - slab->held.first, slab->own.count};
    sb_allocate_staging(owner, &slabs->staging);
}

int64_t sb_label_slabs(const struct sb_slabs *slabs, int64_t frame)
{
    struct sb_trees trees =
        sb_flood(slabs->watershed, slabs->staging.device, &slabs->relief, &slabs->slab);
    struct sb_own_basins own = sb_close_seams(slabs->staging.device, &slabs->relief, &slabs->slab,
                                              &trees, slabs->watershed->depth_option);
    sb_list_basins(slabs->watershed->regions, frame * sb_world()->ranks + sb_world()->rank, frame,
                   own.first_label, trees.basins, own.count);
    free(trees.basins);
    free(trees.before);
    sb_device_finish(slabs->staging.device);
    return own.total;
}

/* Some rows of a frame, which lie at `memory`, as a part of the whole stack. */
static struct sb_array array_of(const struct sb_slabs *slabs, int64_t frame, struct sb_range rows,
                                void *memory, int64_t element_bytes)
{
    const struct sb_stack *stack = &slabs->watershed->stack;
    return (struct sb_array){
        .shape = {stack->frames, stack->rows, stack->columns},
        .element_bytes = element_bytes,
        .region = sb_dense_region((struct sb_range){frame, 1}, rows,
                                  (struct sb_range){0, stack->columns}),
        .data = memory,
        .batch = 1,
    };
}

static void read_frame(const struct sb_resources *resources, struct sb_report *report,
                       const struct sb_slabs *slabs, int64_t frame)
{
    struct sb_number number = sb_level_number(slabs->watershed);
    struct sb_array image =
        array_of(slabs, frame, slabs->slab.held, slabs->image, sb_number_bytes(number));
    struct sb_transfer load = sb_begin_load(&image, &slabs->staging);
    sb_read_array(report, &load, slabs->watershed->stack.input, number, 1.0 / resources->ranks);
}

static void write_frame(const struct sb_resources *resources, struct sb_report *report,
                        struct sb_output *output, const struct sb_slabs *slabs, int64_t frame,
                        int64_t count)
{
    const struct sb_relief *relief = &slabs->relief;
    int32_t *own = relief->frames ? relief->marks + relief->own.first * relief->columns : NULL;
    struct sb_array labels = array_of(slabs, frame, slabs->slab.own, own, sizeof *own);
    struct sb_transfer store = sb_begin_store(&labels, &slabs->staging);
    sb_write_array(report, &store, output, SB_LABELS_DATASET, 1.0 / resources->ranks,
                   SB_ANY_VALUES);
    if (resources->rank == 0)
        sb_output_write(output, SB_COUNT_DATASET, (struct sb_range){frame, 1}, &count);
}

void sb_run_slabs(const struct sb_resources *resources, struct sb_owner *owner,
                  struct sb_report *report, struct sb_output *output, struct sb_slabs *slabs)
{
    sb_allocate_slabs(owner, slabs);
    for (int64_t frame = 0; frame < slabs->watershed->stack.frames; frame++) {
        read_frame(resources, report, slabs, frame);
        write_frame(resources, report, output, slabs, frame, sb_label_slabs(slabs, frame));
    }
}

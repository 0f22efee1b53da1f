#include "src/methods/watershed/slabs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/methods/watershed/seams.h"

#define BUFFER_BYTES (8 * SB_MIB)

/* Of the largest slab. */
static struct sb_extent slab_size(const struct sb_stack *stack, int64_t ranks)
{
    return (struct sb_extent){1, sb_min(stack->rows, sb_ceil_div(stack->rows, ranks) + SB_SIDES)};
}

static int64_t slab_bytes(const struct sb_watershed *watershed, struct sb_extent size)
{
    int64_t pixel = sb_number_bytes(sb_level_number(watershed)) + (int64_t)sizeof(int32_t);
    return size.rows * watershed->stack.columns * pixel + sb_flood_scratch_bytes(watershed, size);
}

/* The layout on any number of ranks. */
struct needs {
    bool on_host, can_be_indexed;
    int64_t device_bytes, host_bytes;
};

static struct needs needs_of(const struct sb_slabs *slabs, const struct sb_resources *resources,
                             int64_t ranks)
{
    const struct sb_watershed *watershed = slabs->watershed;
    struct sb_extent size = slab_size(&watershed->stack, ranks);
    int64_t bytes = slab_bytes(watershed, size);
    bool on_host = resources->device->is_host || bytes > resources->device_bytes;
    return (struct needs){
        .on_host = on_host,
        .can_be_indexed = size.rows * watershed->stack.columns <= INT32_MAX,
        .device_bytes = on_host ? 0 : bytes,
        .host_bytes = resources->host_bytes_taken + sb_flood_host_bytes(watershed, size) +
                      (on_host ? bytes : 2 * slabs->buffer_bytes),
    };
}

static bool are_met(struct needs needs, const struct sb_resources *resources)
{
    return needs.can_be_indexed && needs.host_bytes <= resources->host_bytes;
}

static SB_NORETURN void refuse_size(const struct sb_slabs *slabs,
                                    const struct sb_resources *resources, struct needs needs)
{
    int64_t ranks = resources->ranks, most = sb_min(slabs->watershed->stack.rows, 1 << 20);
    while (ranks <= most && !are_met(needs_of(slabs, resources, ranks), resources))
        ranks++;
    struct sb_text cure = {""};
    sb_append(&cure, ranks > most ? "more ranks would not help" : "%" PRId64 " ranks would do",
              ranks);
    if (!needs.can_be_indexed)
        sb_refuse("watershed: a rank's slab must have fewer than 2^31 pixels; %s", cure.text);
    sb_refuse("--host-memory: on %s the job needs %s of host memory a rank, and a rank has %s; %s",
              sb_count_text(resources->ranks, "rank").text, sb_bytes_text(needs.host_bytes).text,
              sb_bytes_text(resources->host_bytes).text, cure.text);
}

struct sb_slabs sb_plan_slabs(struct sb_job *job, const struct sb_watershed *watershed)
{
    const struct sb_resources *resources = &job->resources;
    const struct sb_stack *stack = &watershed->stack;
    struct sb_slabs slabs = {
        .watershed = watershed,
        .slab = sb_cut_slab(stack->rows, stack->columns, resources->rank, resources->ranks),
        .buffer_bytes =
            sb_min(BUFFER_BYTES, stack->rows * stack->columns * (int64_t)sizeof(double)),
    };
    struct needs needs = needs_of(&slabs, resources, resources->ranks);
    if (!are_met(needs, resources))
        refuse_size(&slabs, resources, needs);
    sb_agree();

    slabs.home = needs.on_host ? &sb_cpu : resources->device;
    job->device_bytes = needs.device_bytes;
    job->host_bytes = needs.host_bytes;
    sb_append(&job->arrangement, "slabs of up to %s%s",
              sb_count_text(sb_ceil_div(stack->rows, resources->ranks), "row").text,
              slabs.home == resources->device ? ""
                                              : ", too large for the GPU and so worked on the CPU");
    return slabs;
}

void sb_allocate_slabs(struct sb_job *job, struct sb_slabs *slabs)
{
    const struct sb_watershed *watershed = slabs->watershed;
    const struct sb_slab *slab = &slabs->slab;
    const struct sb_device *home = slabs->home;
    struct sb_extent size = {slab->held.count > 0, slab->held.count};
    int64_t pixels = size.rows * slab->columns;
    slabs->image = sb_job_allocate(job, home, pixels * sb_number_bytes(sb_level_number(watershed)));
    slabs->relief =
        sb_lay_out_relief(watershed, size, slabs->image,
                          sb_job_allocate(job, home, pixels * (int64_t)sizeof(int32_t)),
                          sb_job_allocate(job, home, sb_flood_scratch_bytes(watershed, size)));
    slabs->relief.own = (struct sb_range){slab->own.first - slab->held.first, slab->own.count};
    for (int i = 0; !home->is_host && i < SB_LENGTH(slabs->buffers); i++)
        slabs->buffers[i] = sb_job_allocate_pinned(job, home, slabs->buffer_bytes);
}

int64_t sb_label_slabs(const struct sb_slabs *slabs, int64_t frame)
{
    struct sb_trees trees = sb_flood(slabs->watershed, slabs->home, &slabs->relief, &slabs->slab);
    struct sb_own_basins own = sb_close_seams(slabs->home, &slabs->relief, &slabs->slab, &trees);
    sb_list_basins(slabs->watershed->regions, frame * sb_world()->ranks + sb_world()->rank, frame,
                   own.first_label, trees.basins, own.count);
    free(trees.basins);
    free(trees.before);
    sb_device_finish(slabs->home);
    return own.total;
}

/* Between `rows` of a frame and `memory`. */
static struct sb_transfer transfer_of(const struct sb_slabs *slabs, int64_t frame,
                                      struct sb_range rows, void *memory, int64_t element_bytes)
{
    int64_t columns = slabs->slab.columns;
    int64_t first = (frame * slabs->watershed->stack.rows + rows.first) * columns;
    return (struct sb_transfer){
        .device = slabs->home,
        .slab = memory,
        .element_bytes = element_bytes,
        .row = columns,
        .pitch = columns * element_bytes,
        .part = {first, rows.count * columns},
        .horizon = first + rows.count * columns,
        .buffers = {slabs->buffers[0], slabs->buffers[1]},
        .buffer_bytes = slabs->buffer_bytes,
    };
}

static void read_frame(struct sb_job *job, const struct sb_slabs *slabs, int64_t frame)
{
    struct sb_number number = sb_level_number(slabs->watershed);
    struct sb_transfer load =
        transfer_of(slabs, frame, slabs->slab.held, slabs->image, sb_number_bytes(number));
    load.loading = true;
    double started = sb_now();
    for (struct sb_block block; sb_transfer_next(&load, &block);)
        sb_read_finite(job, slabs->watershed->stack.input, block, load.horizon, number,
                       1.0 / job->resources.ranks);
    sb_heed_stop();
    job->seconds[SB_READING] += sb_now() - started;
}

static void write_frame(struct sb_job *job, const struct sb_slabs *slabs, int64_t frame,
                        int64_t count)
{
    const struct sb_relief *relief = &slabs->relief;
    int32_t *own = relief->frames ? relief->marks + relief->own.first * relief->columns : NULL;
    struct sb_transfer store = transfer_of(slabs, frame, slabs->slab.own, own, sizeof *own);
    double started = sb_now();
    for (struct sb_block block; sb_transfer_next(&store, &block);) {
        sb_write_elements(job, SB_LABELS_DATASET, block.elements, block.data);
        sb_progress_add(&job->progress,
                        (double)(block.elements.count * store.element_bytes) * job->resources.ranks,
                        sb_now());
    }
    if (job->resources.rank == 0)
        sb_write_elements(job, SB_COUNT_DATASET, (struct sb_range){frame, 1}, &count);
    job->seconds[SB_WRITING] += sb_now() - started;
}

void sb_run_slabs(struct sb_job *job, struct sb_slabs *slabs)
{
    sb_allocate_slabs(job, slabs);
    for (int64_t frame = 0; frame < slabs->watershed->stack.frames; frame++) {
        read_frame(job, slabs, frame);
        write_frame(job, slabs, frame, sb_label_slabs(slabs, frame));
    }
}

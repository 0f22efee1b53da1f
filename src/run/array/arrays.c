#include "src/run/array/arrays.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/io/input_read.h"
#include "src/run/array/shortage.h"
#include "src/run/finite.h"

#define BUFFER_BYTES (8 * SB_MIB)

struct placement {
    bool on_host;
    int64_t device_bytes, host_bytes;
    const char *limit;
};

static int64_t buffer_bytes(const struct sb_array_demand *demand)
{
    return sb_min(BUFFER_BYTES, demand->largest_bytes);
}

static int count_buffers(const struct sb_array_demand *demand, bool on_host)
{
    return on_host && !demand->has_gaps ? 0 : 2;
}

static struct placement place(const struct sb_array_demand *demand,
                              const struct sb_resources *resources)
{
    struct sb_array_needs needs = demand->needs(demand->context, resources->ranks);
    bool on_host = resources->device->is_host || needs.home_bytes > resources->device_bytes;
    return (struct placement){
        .on_host = on_host,
        .device_bytes = on_host ? 0 : needs.home_bytes,
        .host_bytes = resources->host_bytes_taken + needs.host_bytes +
                      (on_host ? needs.home_bytes : 0) +
                      count_buffers(demand, on_host) * buffer_bytes(demand),
        .limit = needs.limit,
    };
}

static bool would_fit(const void *demand, const struct sb_resources *resources)
{
    struct placement placement = place(demand, resources);
    return !placement.limit && placement.host_bytes <= resources->host_bytes;
}

struct sb_staging sb_plan_arrays(const struct sb_resources *resources, struct sb_report *report,
                                 const struct sb_array_demand *demand)
{
    struct placement placement = place(demand, resources);
    if (!would_fit(demand, resources)) {
        int ranks = sb_ranks_that_would_do(*resources, demand->most_ranks, would_fit, demand);
        if (placement.limit)
            sb_refuse_large_part(placement.limit, ranks);
        sb_refuse_host_memory(resources, placement.host_bytes, false, ranks);
    }
    sb_agree();
    report->device_bytes = placement.device_bytes;
    report->host_bytes = sb_max(report->host_bytes, placement.host_bytes);
    return (struct sb_staging){placement.on_host ? &sb_cpu : resources->device,
                               .buffer_bytes = buffer_bytes(demand)};
}

static void release_block_memory(void *memory)
{
    sb_release_block_memory(memory);
    free(memory);
}

void sb_allocate_staging(struct sb_owner *owner, struct sb_staging *staging)
{
    staging->memory = sb_allocate(sizeof *staging->memory);
    sb_own(owner, staging->memory, release_block_memory);
}

/* All ranks move at about the same pace, so rank 0's blocks stand for everybody's. */
static void show_progress(struct sb_report *report, struct sb_block block, enum sb_element element,
                          double share)
{
    int64_t bytes = block.elements.count * sb_elements[element].bytes;
    sb_progress_add(&report->progress, (double)bytes / share, sb_now());
}

bool sb_read_next_block(struct sb_report *report, struct sb_transfer *load, struct sb_input *input,
                        struct sb_number number, double share, struct sb_block *block)
{
    if (load->turn == 0 && !load->staging.device->is_host &&
        sb_input_is_on_gpu(input, sb_element_of(number)))
        sb_stay_on_device(load);
    if (!sb_transfer_next_in_region(load, block))
        return false;
    struct sb_subarray region = sb_transfer_region(load, sb_input_shape(input));
    if (load->stays_on_device) {
        sb_input_read_to_gpu(input, &region, block->elements, block->data);
        block->largest =
            sb_require_finite_on_gpu(input, &region, block->elements, number, block->data);
    } else {
        sb_input_read_region(input, &region, block->elements, sb_transfer_read_ahead_limit(load),
                             sb_element_of(number), block->data);
        sb_input_require_finite_region(input, &region, block->elements, number, block->data);
    }
    sb_serve();
    show_progress(report, *block, sb_input_element(input), share);
    return true;
}

void sb_read_array(struct sb_report *report, struct sb_transfer *load, struct sb_input *input,
                   struct sb_number number, double share)
{
    double start = sb_now();
    struct sb_block block;
    for (bool goes_on = true; goes_on && !sb_is_asked_to_stop();)
        goes_on = sb_read_next_block(report, load, input, number, share, &block);
    sb_stop_if_asked();
    report->seconds[SB_READING] += sb_now() - start;
}

void sb_write_blocks(struct sb_report *report, struct sb_transfer *store, struct sb_output *output,
                     int dataset, double share, enum sb_allowed_values allowed)
{
    const struct sb_dataset *target = sb_output_dataset(output, dataset);
    struct sb_subarray region = sb_transfer_region(store, &target->shape);
    double start = sb_now();
    bool stays = !store->staging.device->is_host && sb_output_is_on_gpu(output);
    if (stays)
        sb_stay_on_device(store);
    for (struct sb_block block; sb_transfer_next_in_region(store, &block);) {
        if (allowed == SB_FINITE_VALUES)
            (stays ? sb_require_no_overflow_on_gpu : sb_require_no_overflow)(
                report, sb_number_of(target->element), block.data, block.elements.count);
        (stays ? sb_output_write_from_gpu : sb_output_write_region)(output, dataset, &region,
                                                                    block.elements, block.data);
        show_progress(report, block, target->element, share);
    }
    report->seconds[SB_WRITING] += sb_now() - start;
}

void sb_write_array(struct sb_report *report, struct sb_transfer *store, struct sb_output *output,
                    int dataset, double share, enum sb_allowed_values allowed)
{
    sb_write_blocks(report, store, output, dataset, share, allowed);
    double start = sb_now();
    sb_agree();
    report->seconds[SB_WRITING] += sb_now() - start;
}

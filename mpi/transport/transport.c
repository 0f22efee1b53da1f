#include "mpi/transport/transport.h"

#include <omp.h>
#include <stddef.h>
#include <string.h>

#include "mpi/transport/carriers.h"
#include "mpi/transport/cuda_aware.h"
#include "mpi/transport/pattern.h"

/* Between GPUs, smaller chunks cost more in waits than they gain in overlap. */
#define DEVICE_CHUNK_BYTES (128 * SB_MIB)
/* Through the host, larger chunks pin more memory, and the first and the last overlap nothing. */
#define PINNED_CHUNK_BYTES (16 * SB_MIB)
/* With many ranks, chunks grow so that messages do not shrink below this. */
#define SMALLEST_MESSAGE (256 * SB_KIB)
/* A chunk of this size for each thread stays in the cores' own caches from the transform to MPI. */
#define THREAD_CHUNK_BYTES (512 * SB_KIB)
#define LARGEST_HOST_CHUNK (2 * SB_MIB)
/* What MPI has seen stays with the context. So a larger fixed array is copied through slots. */
#define LARGEST_CACHED_ARRAY (512 * SB_MIB)

/* The table */

static struct sb_buffer_bytes no_buffers(int64_t chunked, int64_t fixed, bool fixed_is_contiguous)
{
    (void)chunked;
    (void)fixed;
    (void)fixed_is_contiguous;
    return (struct sb_buffer_bytes){0};
}

static struct sb_buffer_bytes device_buffers(int64_t chunked, int64_t fixed,
                                             bool fixed_is_contiguous)
{
    return (struct sb_buffer_bytes){.device = chunked + (fixed_is_contiguous ? 0 : fixed)};
}

/* MPI is not given a fixed array that peers map. */
static struct sb_buffer_bytes both_device_buffers(int64_t chunked, int64_t fixed,
                                                  bool fixed_is_contiguous)
{
    (void)fixed_is_contiguous;
    return device_buffers(chunked, fixed, false);
}

/* The window's three slots at one end take less than two at each. */
static struct sb_buffer_bytes pinned_buffers(int64_t chunked, int64_t fixed,
                                             bool fixed_is_contiguous)
{
    (void)fixed_is_contiguous;
    return (struct sb_buffer_bytes){.pinned = chunked + fixed};
}

const struct sb_transport sb_peer_transport = {
    .within_node = &sb_peer_carrier,
    .chunk_bytes = DEVICE_CHUNK_BYTES,
    .maps_fixed = true,
    .buffer_bytes = no_buffers,
};

const struct sb_transport sb_peer_and_direct_transport = {
    .within_node = &sb_peer_carrier,
    .between_nodes = &sb_direct_carrier,
    .chunk_bytes = DEVICE_CHUNK_BYTES,
    .maps_fixed = true,
    .buffer_bytes = both_device_buffers,
};

const struct sb_transport sb_peer_and_staged_transport = {
    .within_node = &sb_peer_carrier,
    .between_nodes = &sb_staged_carrier,
    .chunk_bytes = PINNED_CHUNK_BYTES,
    .maps_fixed = true,
    .buffer_bytes = pinned_buffers,
};

const struct sb_transport sb_direct_transport = {
    .between_nodes = &sb_direct_carrier,
    .chunk_bytes = DEVICE_CHUNK_BYTES,
    .gives_mpi_fixed = true,
    .buffer_bytes = device_buffers,
};

const struct sb_transport sb_staged_transport = {
    .within_node = &sb_window_carrier,
    .between_nodes = &sb_staged_carrier,
    .chunk_bytes = PINNED_CHUNK_BYTES,
    .buffer_bytes = pinned_buffers,
};

const struct sb_transport sb_nccl_transport = {
    .between_nodes = &sb_nccl_carrier,
    .chunk_bytes = DEVICE_CHUNK_BYTES,
    .buffer_bytes = device_buffers,
};

const char *const sb_transport_names[] = {"auto", "peer",    "direct", "staged",
                                          "nccl", "measure", NULL};

static const struct sb_transport *const named[SB_TRANSPORT_CHOICES] = {
    [SB_PEER] = &sb_peer_transport,
    [SB_DIRECT] = &sb_direct_transport,
    [SB_STAGED] = &sb_staged_transport,
    [SB_NCCL] = &sb_nccl_transport,
};

static void add_name(struct sb_text *text, const struct sb_carrier *carrier)
{
    if (carrier && !strstr(text->text, carrier->name))
        sb_append(text, "%s%s", *text->text ? " and " : "", carrier->name);
}

void sb_name_carriers(struct sb_text *text, const struct sb_transport *transport)
{
    add_name(text, transport->within_node);
    add_name(text, transport->between_nodes);
}

/* Choosing */

/* The transports to try, the fastest first. */
struct candidates {
    const struct sb_transport *list[3];
};

/* Collective. Where CUDA IPC fails within a node, a CUDA-aware MPI may abort over it too. So
 * `direct` is never the next to try after `peer` has failed. */
static struct candidates list_candidates(const struct sb_context *context,
                                         const struct sb_context *group,
                                         enum sb_transport_choice wanted)
{
    if (named[wanted] && wanted != SB_PEER)
        return (struct candidates){{named[wanted]}};
    const struct candidates without_peers = {{&sb_direct_transport, &sb_staged_transport}};
    if (!context->device->ops->open_memory)
        return without_peers;

    struct sb_context node;
    sb_context_of_neighbours(&node, group);
    bool is_one_node = sb_context_true_on_all(context, node.ranks == group->ranks);
    bool has_no_peers = sb_context_true_on_all(context, node.ranks == 1);
    sb_context_close(&node);
    const struct sb_transport *last = wanted == SB_PEER ? NULL : &sb_staged_transport;
    if (is_one_node)
        return (struct candidates){{&sb_peer_transport, last}};
    if (has_no_peers)
        return without_peers;
    return (struct candidates){
        {&sb_peer_and_direct_transport, &sb_peer_and_staged_transport, last}};
}

/* Collective. A failure is recorded on all ranks. */
static enum sb_status try_out(const struct sb_context *context, const struct sb_context *group,
                              const struct sb_transport *transport)
{
    const struct sb_device *device = context->device;
    bool needs_cuda = transport->between_nodes == &sb_direct_carrier && device->kind == SB_GPU &&
                      context->ranks > 1;
    const char *problem = needs_cuda ? sb_mpi_cuda_problem() : NULL;
    if (problem)
        sb_set_error(device->error, SB_UNAVAILABLE, "%s", problem);
    if (transport->between_nodes == &sb_nccl_carrier)
        sb_start_nccl(context);
    if (sb_context_agree(context) == SB_OK)
        sb_send_pattern(group, transport);
    return sb_context_agree(context);
}

const struct sb_transport *sb_choose_transport(const struct sb_context *context, int colour,
                                               enum sb_transport_choice wanted)
{
    struct sb_error *error = sb_error_of(context);
    if (context->device->is_host && (wanted == SB_PEER || wanted == SB_NCCL)) {
        sb_set_error(error, SB_UNAVAILABLE,
                     "transport %s: it needs GPUs, and this run is on the CPU",
                     sb_transport_names[wanted]);
        sb_context_agree(context);
        return NULL;
    }
    struct sb_context group;
    sb_context_split(&group, context, colour);
    struct candidates candidates = list_candidates(context, &group, wanted);
    int tried = 0;
    while (try_out(context, &group, candidates.list[tried]) == SB_UNAVAILABLE &&
           tried + 1 < SB_LENGTH(candidates.list) && candidates.list[tried + 1]) {
        sb_forget_failure(context);
        tried++;
    }
    sb_context_close(&group);
    if (error->status == SB_UNAVAILABLE) {
        struct sb_error cause = *error;
        error->status = SB_OK;
        sb_set_error(error, SB_UNAVAILABLE, "transport %s: %s", sb_transport_names[wanted],
                     cause.message);
    }
    return error->status == SB_OK ? candidates.list[tried] : NULL;
}

const struct sb_transport *sb_guess_transport(enum sb_transport_choice wanted)
{
    if (named[wanted] && wanted != SB_PEER)
        return named[wanted];
    return sb_mpi_cuda_problem() ? &sb_peer_and_staged_transport : &sb_peer_and_direct_transport;
}

/* Sizes */

bool sb_should_cache_fixed(const struct sb_transport *transport, const struct sb_array *fixed)
{
    return transport->gives_mpi_fixed && fixed->batch * fixed->distance <= LARGEST_CACHED_ARRAY;
}

int64_t sb_choose_chunk(const struct sb_transport *transport, bool on_host, int ranks,
                        int64_t count, int64_t bytes_each, int64_t limit)
{
    int64_t in_cache = sb_min(omp_get_max_threads() * THREAD_CHUNK_BYTES, LARGEST_HOST_CHUNK);
    int64_t bytes = sb_max(on_host ? in_cache : transport->chunk_bytes, ranks * SMALLEST_MESSAGE);
    count = sb_max(1, count);
    int64_t chunk = sb_clamp(sb_min(bytes, limit / SB_SLOTS) / sb_max(1, bytes_each), 1, count);
    return sb_ceil_div(count, sb_ceil_div(count, chunk));
}

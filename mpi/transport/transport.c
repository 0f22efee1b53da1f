#include "mpi/transport/transport.h"

#include <omp.h>
#include <stddef.h>

/* With many ranks, chunks grow so that messages do not shrink below this. */
#define SMALLEST_MESSAGE (256 * SB_KIB)
/* A chunk of this size for each thread stays in the cores' own caches from the transform to MPI. */
#define THREAD_CHUNK_BYTES (512 * SB_KIB)
#define LARGEST_HOST_CHUNK (2 * SB_MIB)

const char *const sb_transport_names[] = {"auto", "peer", "direct", "staged", NULL};

/* The fastest comes first, and the last one works everywhere. */
static const struct sb_transport *const transports[] = {
    [SB_PEER] = &sb_peer_transport,
    [SB_DIRECT] = &sb_direct_transport,
    [SB_STAGED] = &sb_staged_transport,
};

const struct sb_transport *sb_choose_transport(const struct sb_context *context, int colour,
                                               enum sb_transport_choice wanted)
{
    struct sb_context group;
    sb_context_split(&group, context, colour);
    int choice = wanted == SB_TRANSPORT_AUTO ? SB_PEER : (int)wanted;
    const char *obstacle = transports[choice]->obstacle(&group);
    while (wanted == SB_TRANSPORT_AUTO && choice + 1 < SB_LENGTH(transports) &&
           !sb_holds_everywhere(context, !obstacle))
        obstacle = transports[++choice]->obstacle(&group);
    sb_context_close(&group);
    if (obstacle)
        sb_set_error(sb_error_of(context), SB_UNAVAILABLE, "transport %s: %s",
                     transports[choice]->name, obstacle);
    return sb_share_status(context) == SB_OK ? transports[choice] : NULL;
}

const struct sb_transport *sb_guess_transport(const struct sb_device *device,
                                              enum sb_transport_choice wanted)
{
    if (wanted != SB_TRANSPORT_AUTO)
        return transports[wanted];
    return transports[device->is_host || sb_mpi_is_cuda_aware() ? SB_DIRECT : SB_STAGED];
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

#include "mpi/array/relay.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/world.h"

static struct sb_range planes_at(const struct sb_relay *relay, int shift)
{
    const struct sb_world *world = sb_world();
    return sb_share(relay->planes, (world->rank + shift) % world->ranks, world->ranks);
}

static bool reaches(const struct sb_relay *relay, int shift)
{
    struct sb_range own = planes_at(relay, 0), other = planes_at(relay, shift);
    int64_t ahead = (other.first - own.first + relay->planes) % relay->planes;
    int64_t gap = sb_min(ahead - own.count, relay->planes - ahead - other.count);
    return own.count > 0 && other.count > 0 && gap < relay->reach;
}

/* The largest shift below `limit` at which any rank has something to add. */
static int next_shift(const struct sb_relay *relay, int limit)
{
    int shift = limit - 1;
    while (shift > 0 && !reaches(relay, shift))
        shift--;
    return (int)-sb_least_of_all(-shift);
}

static void hand_on(struct sb_relay *relay, int64_t bytes, int distance)
{
    const struct sb_world *world = sb_world();
    int to = (world->rank + distance) % world->ranks;
    int from = (world->rank - distance + world->ranks) % world->ranks;
    sb_device_finish(relay->device);
    double start = sb_now();
    char *block = sb_allocate(sb_min(SB_RELAY_BLOCK_BYTES, bytes));
    for (int64_t done = 0; done < bytes; done += SB_RELAY_BLOCK_BYTES) {
        int count = (int)sb_min(SB_RELAY_BLOCK_BYTES, bytes - done);
        sb_copy_now(relay->device, block, relay->slab + done, count);
        MPI_Sendrecv_replace(block, count, MPI_BYTE, to, 0, from, 0, world->all, MPI_STATUS_IGNORE);
        sb_copy_now(relay->device, relay->slab + done, block, count);
    }
    free(block);
    relay->seconds += sb_now() - start;
}

bool sb_relay_next(struct sb_relay *relay, struct sb_range *planes)
{
    if (relay->begun && relay->shift == 0)
        return false;
    int ranks = sb_world()->ranks;
    int64_t bytes = sb_share(relay->planes, 0, ranks).count * relay->plane_bytes;
    int shift = next_shift(relay, relay->begun ? relay->shift : ranks);
    if (relay->begun)
        hand_on(relay, bytes, relay->shift - shift);
    else
        sb_device_clear(relay->device, SB_COMPUTE, relay->slab, bytes);
    relay->begun = true;
    relay->shift = shift;
    *planes = planes_at(relay, shift);
    return true;
}

#include "mpi/array/relay.h"

static struct sb_range share_at(const struct sb_relay *relay, int shift, int axis)
{
    int rank = (relay->context.rank + shift) % relay->context.ranks;
    int place = axis == 0 ? rank / relay->ranks[1] : rank % relay->ranks[1];
    return sb_share(relay->length[axis], place, relay->ranks[axis]);
}

static bool reaches(const struct sb_relay *relay, int shift, int axis)
{
    struct sb_range own = share_at(relay, 0, axis), other = share_at(relay, shift, axis);
    int64_t length = relay->length[axis], ahead = (other.first - own.first + length) % length;
    int64_t gap = sb_min(ahead - own.count, length - ahead - other.count);
    return own.count > 0 && other.count > 0 && gap < relay->reach[axis];
}

/* The largest shift below `limit` at which any rank has something to add. */
static int next_shift(const struct sb_relay *relay, int limit)
{
    int64_t shift = limit - 1;
    while (shift > 0 && !(reaches(relay, (int)shift, 0) && reaches(relay, (int)shift, 1)))
        shift--;
    sb_reduce(&relay->context, &shift, 1, MPI_MAX);
    return (int)shift;
}

static void hand_on(struct sb_relay *relay, int64_t bytes, int distance)
{
    const struct sb_context *context = &relay->context;
    int to = (context->rank + distance) % context->ranks;
    int from = (context->rank - distance + context->ranks) % context->ranks;
    sb_device_finish(context->device);
    double start = MPI_Wtime();
    for (int64_t done = 0; done < bytes; done += SB_RELAY_BUFFER_BYTES) {
        int count = (int)sb_min(SB_RELAY_BUFFER_BYTES, bytes - done);
        sb_copy_now(context->device, relay->buffer, relay->sums + done, count);
        sb_mpi_check(context, MPI_Sendrecv_replace(relay->buffer, count, MPI_BYTE, to, 0, from, 0,
                                                   context->comm, MPI_STATUS_IGNORE));
        sb_copy_now(context->device, relay->sums + done, relay->buffer, count);
    }
    relay->seconds += MPI_Wtime() - start;
}

bool sb_relay_next(struct sb_relay *relay, struct sb_range part[2])
{
    if (relay->begun && relay->shift == 0)
        return false;
    int64_t bytes = sb_ceil_div(relay->length[0], relay->ranks[0]) *
                    sb_ceil_div(relay->length[1], relay->ranks[1]) * relay->line_bytes;
    int shift = next_shift(relay, relay->begun ? relay->shift : relay->context.ranks);
    if (relay->begun)
        hand_on(relay, bytes, relay->shift - shift);
    else
        sb_device_clear(relay->context.device, SB_COMPUTE, relay->sums, bytes);
    relay->begun = true;
    relay->shift = shift;
    for (int axis = 0; axis < 2; axis++)
        part[axis] = share_at(relay, shift, axis);
    return true;
}

/* One MPI_Alltoallv for each chunk, on the device's own memory or on pinned host memory. */
#include <limits.h>
#include <stdlib.h>

#include "mpi/transport/carriers.h"
#include "mpi/transport/messages.h"

/* One end of the MPI_Alltoallv. Its counts and offsets are in the largest unit that divides them
 * all, and so stay below 2^31. */
struct end {
    int64_t unit_bytes;
    MPI_Datatype unit;
    int *counts, *offsets;
};

struct alltoall {
    struct sb_messages messages;
    struct end ends[SB_ENDS];
};

static struct end open_end(const struct sb_context *context, int64_t reach, int64_t divisor)
{
    /* The unit is made of words of 4 bytes, whose number must be an int too. */
    int64_t words = sb_max(1, divisor / 4), parts = sb_ceil_div(words, SB_GIB / 4);
    while (words % parts != 0)
        parts++;
    struct end end = {words / parts * 4, MPI_DATATYPE_NULL};
    if (reach / end.unit_bytes > INT_MAX)
        sb_set_error(
            sb_error_of(context), SB_UNAVAILABLE,
            "a rank would exchange %s at once in parts that MPI cannot count; use more ranks",
            sb_bytes_text(reach).text);
    end.counts = sb_calloc(sb_error_of(context), context->ranks, sizeof(int));
    end.offsets = sb_calloc(sb_error_of(context), context->ranks, sizeof(int));
    if (sb_mpi_check(context, MPI_Type_contiguous((int)(words / parts), MPI_UINT32_T, &end.unit)))
        sb_mpi_check(context, MPI_Type_commit(&end.unit));
    return end;
}

static void *open_alltoall(struct sb_redistribution *move, enum sb_message_memory memory)
{
    struct alltoall *self = sb_calloc(sb_error_of(move->context), 1, sizeof *self);
    if (!self)
        return NULL;
    sb_open_messages(move, &self->messages, memory);
    for (enum sb_end end = 0; end < SB_ENDS; end++)
        self->ends[end] =
            open_end(move->context, self->messages.reach[end], self->messages.divisor[end]);
    return self;
}

static void *open_direct(struct sb_redistribution *move)
{
    return open_alltoall(move, SB_CACHED_MEMORY);
}

static void *open_staged(struct sb_redistribution *move)
{
    return open_alltoall(move, SB_PINNED_MEMORY);
}

static void close_alltoall(struct sb_redistribution *move, void *state)
{
    struct alltoall *self = state;
    sb_close_messages(move, &self->messages);
    for (struct end *end = self->ends; end < self->ends + SB_ENDS; end++) {
        if (end->unit != MPI_DATATYPE_NULL && sb_mpi_is_running())
            MPI_Type_free(&end->unit);
        free(end->counts);
        free(end->offsets);
    }
    free(self);
}

/* Fills in an end's counts and offsets, and returns the memory that they refer to. */
static char *describe(const struct sb_redistribution *move, struct alltoall *self,
                      enum sb_end which, int64_t chunk)
{
    char *memory = sb_list_messages(move, &self->messages, which, chunk);
    struct end *end = &self->ends[which];
    for (int rank = 0; rank < move->context->ranks; rank++) {
        end->counts[rank] = (int)(self->messages.list[rank].count / end->unit_bytes);
        end->offsets[rank] = (int)(self->messages.list[rank].first / end->unit_bytes);
    }
    return memory;
}

/* MPI knows nothing of queues, so the host waits for both buffers of the chunk. */
static void carry(struct sb_redistribution *move, void *state, int64_t chunk)
{
    struct alltoall *self = state;
    const struct sb_context *context = move->context;
    enum sb_end sender = sb_sending_end(move), receiver = sb_receiving_end(move);
    const struct end *from = &self->ends[sender], *to = &self->ends[receiver];
    char *sent = describe(move, self, sender, chunk),
         *received = describe(move, self, receiver, chunk);
    sb_device_host_wait(context->device, move->filled[chunk % SB_SLOTS]);
    if (chunk >= SB_SLOTS)
        sb_device_host_wait(context->device, move->emptied[chunk % SB_SLOTS]);
    double start = MPI_Wtime();
    sb_mpi_check(context, MPI_Alltoallv(sent, from->counts, from->offsets, from->unit, received,
                                        to->counts, to->offsets, to->unit, context->comm));
    move->seconds += MPI_Wtime() - start;
}

const struct sb_carrier sb_direct_carrier = {
    .name = "direct",
    .open = open_direct,
    .locate = sb_locate_messages,
    .carry = carry,
    .close = close_alltoall,
};

const struct sb_carrier sb_staged_carrier = {
    .name = "staged",
    .open = open_staged,
    .locate = sb_locate_messages,
    .carry = carry,
    .close = close_alltoall,
};

#include "mpi/transport/alltoall.h"

#include <limits.h>
#include <stdlib.h>

/* A copy engine needs runs and calls of these sizes to keep up with a kernel. */
#define NARROWEST_RUN 512
#define SMALLEST_SHEET (256 * SB_KIB)

enum { NEAR, FAR, ENDS };

/* One end of the MPI_Alltoallv. A rank's own piece never goes through MPI. */
struct end {
    bool is_packed; /* Otherwise MPI is given the far array itself. */
    char *slots[SB_SLOTS];
    /* Counts and offsets are in the largest unit that divides them all, and so stay below 2^31. */
    int64_t unit_bytes;
    MPI_Datatype unit;
    int *counts, *offsets;
};

struct alltoall {
    bool is_pinned;
    struct end ends[ENDS];
};

static struct sb_piece piece_at(const struct sb_redistribution *move, int end, int64_t chunk,
                                int rank)
{
    int own = move->context->rank;
    if (rank == own)
        return (struct sb_piece){.bytes = 0};
    return end == NEAR ? sb_piece_between(move, chunk, own, rank)
                       : sb_piece_between(move, chunk, rank, own);
}

static struct sb_view view_at(const struct sb_redistribution *move, int end, int64_t chunk,
                              const struct sb_piece *piece)
{
    if (end == NEAR)
        return sb_near_view(move, chunk, piece);
    return sb_far_view(move, move->context->rank, move->spec.far.data, piece);
}

static int64_t offset_in_far(const struct sb_redistribution *move, const struct sb_piece *piece)
{
    return sb_region_offset(&move->spec.far.region, &piece->region) * move->spec.far.element_bytes;
}

static bool far_pieces_are_contiguous(const struct sb_redistribution *move)
{
    for (int64_t chunk = 0; chunk < move->chunks; chunk++) {
        for (int rank = 0; rank < move->context->ranks; rank++) {
            struct sb_piece piece = piece_at(move, FAR, chunk, rank);
            if (piece.bytes > 0 &&
                piece.bytes != sb_region_span(&piece.region) * move->spec.far.element_bytes)
                return false;
        }
    }
    return move->spec.far.batch == 1;
}

/* Sets the unit of an end, and returns how far its messages reach into their memory. */
static int64_t measure_end(const struct sb_redistribution *move, int index, struct end *end)
{
    int64_t reach = 0, unit = 0;
    for (int64_t chunk = 0; chunk < move->chunks; chunk++) {
        int64_t offset = 0;
        for (int rank = 0; rank < move->context->ranks; rank++) {
            struct sb_piece piece = piece_at(move, index, chunk, rank);
            if (piece.bytes == 0)
                continue;
            offset = end->is_packed ? offset : offset_in_far(move, &piece);
            unit = sb_common_divisor(sb_common_divisor(piece.bytes, offset), unit);
            offset += piece.bytes;
            reach = sb_max(reach, offset);
        }
    }
    /* The unit is made of words of 4 bytes, whose number must be an int too. */
    int64_t words = sb_max(1, unit / 4), parts = sb_ceil_div(words, SB_GIB / 4);
    while (words % parts != 0)
        parts++;
    end->unit_bytes = words / parts * 4;
    return reach;
}

static void open_end(struct sb_redistribution *move, int index)
{
    const struct sb_context *context = move->context;
    struct alltoall *self = move->state;
    struct end *end = &self->ends[index];
    int64_t reach = measure_end(move, index, end);
    if (reach / end->unit_bytes > INT_MAX) {
        sb_set_error(
            sb_error_of(context), SB_UNAVAILABLE,
            "a rank would exchange %s at once in parts that MPI cannot count; use more ranks",
            sb_bytes_text(reach).text);
        return;
    }
    for (int slot = 0; end->is_packed && slot < sb_min(SB_SLOTS, move->chunks); slot++)
        end->slots[slot] = (self->is_pinned ? sb_device_allocate_pinned
                                            : sb_device_allocate)(context->device, reach);
    end->counts = sb_calloc(sb_error_of(context), context->ranks, sizeof(int));
    end->offsets = sb_calloc(sb_error_of(context), context->ranks, sizeof(int));
    if (sb_mpi_check(context,
                     MPI_Type_contiguous((int)(end->unit_bytes / 4), MPI_UINT32_T, &end->unit)))
        sb_mpi_check(context, MPI_Type_commit(&end->unit));
}

void sb_alltoall_open(struct sb_redistribution *move, bool is_pinned)
{
    struct alltoall *self = move->state = sb_calloc(sb_error_of(move->context), 1, sizeof *self);
    if (!self)
        return;
    /* A CUDA-aware MPI keeps its mappings of the device memory that it has seen. */
    bool may_see_far =
        !is_pinned && (move->spec.far_is_shareable || move->context->device->is_host);
    self->is_pinned = is_pinned;
    self->ends[NEAR] = self->ends[FAR] = (struct end){.is_packed = true, .unit = MPI_DATATYPE_NULL};
    self->ends[FAR].is_packed = !may_see_far || !far_pieces_are_contiguous(move);
    open_end(move, NEAR);
    open_end(move, FAR);
}

void sb_alltoall_close(struct sb_redistribution *move)
{
    struct alltoall *self = move->state;
    for (int index = 0; self && index < ENDS; index++) {
        struct end *end = &self->ends[index];
        for (int slot = 0; slot < SB_SLOTS; slot++)
            (self->is_pinned ? sb_device_release_pinned : sb_device_release)(move->context->device,
                                                                             end->slots[slot]);
        if (end->unit != MPI_DATATYPE_NULL && sb_mpi_is_running())
            MPI_Type_free(&end->unit);
        free(end->counts);
        free(end->offsets);
    }
    free(self);
}

/* A copy engine leaves the GPU's cores to the transforms, so it takes what it does well. */
static void add_pinned_copy(struct sb_redistribution *move, enum sb_queue queue,
                            struct sb_strided_copy copy)
{
    int64_t height = copy.count[SB_COPY_AXES - 1], sheets = sb_copy_runs(&copy) / height;
    if (copy.width < NARROWEST_RUN || (sheets > 1 && height * copy.width < SMALLEST_SHEET)) {
        sb_add_copy(move, copy);
        return;
    }
    for (int64_t sheet = 0; sheet < sheets; sheet++)
        sb_device_transfer(move->context->device, queue, sb_copy_sheet(&copy, sheet));
}

/* Packs a chunk's pieces into an end's slot, or unpacks them. */
static void sort_end(struct sb_redistribution *move, int index, int64_t chunk, enum sb_queue queue)
{
    const struct alltoall *self = move->state;
    char *slot = self->ends[index].slots[chunk % SB_SLOTS];
    for (int rank = 0; self->ends[index].is_packed && rank < move->context->ranks; rank++) {
        struct sb_piece piece = piece_at(move, index, chunk, rank);
        if (piece.bytes == 0)
            continue;
        struct sb_view array = view_at(move, index, chunk, &piece),
                       packed = sb_packed_view(move, slot, &piece);
        struct sb_strided_copy copy = index == NEAR ? sb_piece_copy(move, &piece, array, packed)
                                                    : sb_piece_copy(move, &piece, packed, array);
        if (self->is_pinned)
            add_pinned_copy(move, queue, copy);
        else
            sb_add_copy(move, copy);
        slot += piece.bytes;
    }
    sb_queue_copies(move, queue);
}

static void sort_near(struct sb_redistribution *move, int64_t chunk, enum sb_queue queue)
{
    sb_add_direct_copy(move, chunk, move->context->rank, move->spec.far.data);
    sort_end(move, NEAR, chunk, queue);
}

static struct sb_mark serve_end(struct sb_redistribution *move, int index, int64_t chunk)
{
    if (index == NEAR)
        return sb_serve_chunk(move, chunk, sort_near);
    enum sb_queue queue = move->heading == SB_TO_FAR ? SB_INBOUND : SB_OUTBOUND;
    sort_end(move, FAR, chunk, queue);
    return sb_device_mark(move->context->device, queue);
}

/* Fills in an end's counts and offsets, and returns the memory that they refer to. */
static char *describe_messages(struct sb_redistribution *move, int index, int64_t chunk)
{
    struct end *end = &((struct alltoall *)move->state)->ends[index];
    int64_t offset = 0;
    for (int rank = 0; rank < move->context->ranks; rank++) {
        struct sb_piece piece = piece_at(move, index, chunk, rank);
        if (!end->is_packed)
            offset = piece.bytes > 0 ? offset_in_far(move, &piece) : 0;
        end->counts[rank] = (int)(piece.bytes / end->unit_bytes);
        end->offsets[rank] = (int)(offset / end->unit_bytes);
        offset += piece.bytes;
    }
    return end->is_packed ? end->slots[chunk % SB_SLOTS] : move->spec.far.data;
}

static void exchange_chunk(struct sb_redistribution *move, int sender, int receiver, int64_t chunk)
{
    const struct alltoall *self = move->state;
    const struct end *from = &self->ends[sender], *to = &self->ends[receiver];
    char *sent = describe_messages(move, sender, chunk),
         *received = describe_messages(move, receiver, chunk);
    double start = MPI_Wtime();
    sb_mpi_check(move->context,
                 MPI_Alltoallv(sent, from->counts, from->offsets, from->unit, received, to->counts,
                               to->offsets, to->unit, move->context->comm));
    move->seconds += MPI_Wtime() - start;
}

/* MPI blocks the host, and knows nothing of queues. So the device is given the next chunk first,
 * and the host waits for both buffers of this one. */
void sb_alltoall_run(struct sb_redistribution *move)
{
    const struct sb_device *device = move->context->device;
    int sender = move->heading == SB_TO_FAR ? NEAR : FAR, receiver = sender == NEAR ? FAR : NEAR;
    struct sb_mark filled[SB_SLOTS] = {serve_end(move, sender, 0)}, emptied[SB_SLOTS] = {0};
    for (int64_t chunk = 0; chunk < move->chunks; chunk++) {
        if (chunk + 1 < move->chunks)
            filled[(chunk + 1) % SB_SLOTS] = serve_end(move, sender, chunk + 1);
        sb_device_host_wait(device, filled[chunk % SB_SLOTS]);
        if (chunk >= SB_SLOTS)
            sb_device_host_wait(device, emptied[chunk % SB_SLOTS]);
        exchange_chunk(move, sender, receiver, chunk);
        emptied[chunk % SB_SLOTS] = serve_end(move, receiver, chunk);
    }
    sb_device_finish(device);
}

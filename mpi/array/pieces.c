#include "mpi/array/pieces.h"

#include <stddef.h>

/* A chunk's indices, counted from the rank's first. There are none after its last chunk. */
static struct sb_range part_of(const struct sb_redistribution *move, int rank, int64_t chunk)
{
    const struct sb_holding *holding = &move->holdings[rank];
    int64_t count = holding->near.count[move->spec.axis],
            chunks = sb_ceil_div(count, holding->chunk);
    if (chunk >= chunks)
        return (struct sb_range){0, 0};
    int64_t first = (holding->first_chunk + chunk) % chunks * holding->chunk;
    return (struct sb_range){first, sb_min(holding->chunk, count - first)};
}

static struct sb_region chunk_of(const struct sb_redistribution *move, int rank, int64_t chunk)
{
    struct sb_region region = move->holdings[rank].near;
    struct sb_range part = part_of(move, rank, chunk);
    region.first[move->spec.axis] += part.first;
    region.count[move->spec.axis] = part.count;
    return region;
}

static char *start_of_chunk(const struct sb_redistribution *move, int64_t chunk)
{
    const struct sb_array *near = &move->spec.near;
    if (move->spec.near_is_ring)
        return near->data + chunk % SB_SLOTS * near->batch * near->distance;
    return near->data + part_of(move, move->context->rank, chunk).first *
                            near->region.stride[move->spec.axis] * near->element_bytes;
}

struct sb_piece sb_piece_between(const struct sb_redistribution *move, int64_t chunk, int near_rank,
                                 int far_rank)
{
    struct sb_region near = chunk_of(move, near_rank, chunk);
    struct sb_piece piece = {.region = sb_intersect(move->holdings[far_rank].far, &near)};
    sb_order_axes(&piece.region, piece.order);
    piece.bytes =
        move->spec.far.batch * sb_region_size(&piece.region) * move->spec.far.element_bytes;
    return piece;
}

static struct sb_view view_in(const struct sb_array *array, const struct sb_piece *piece)
{
    struct sb_view view = {array->data + sb_region_offset(&array->region, &piece->region) *
                                             array->element_bytes,
                           {array->distance}};
    for (int i = 0; i < SB_AXES; i++)
        view.step[1 + i] = array->region.stride[piece->order[i]] * array->element_bytes;
    return view;
}

struct sb_view sb_near_view(const struct sb_redistribution *move, int64_t chunk,
                            const struct sb_piece *piece)
{
    struct sb_array array = move->spec.near;
    array.region = chunk_of(move, move->context->rank, chunk);
    array.data = start_of_chunk(move, chunk);
    return view_in(&array, piece);
}

struct sb_view sb_far_view(const struct sb_redistribution *move, int rank, char *data,
                           const struct sb_piece *piece)
{
    struct sb_array array = move->spec.far;
    array.region = move->holdings[rank].far;
    array.distance = move->holdings[rank].far_distance;
    array.data = data;
    return view_in(&array, piece);
}

struct sb_view sb_packed_view(const struct sb_redistribution *move, char *data,
                              const struct sb_piece *piece)
{
    struct sb_view view = {data, {[SB_AXES] = move->spec.far.element_bytes}};
    for (int i = SB_AXES - 1; i >= 0; i--)
        view.step[i] = view.step[i + 1] * piece->region.count[piece->order[i]];
    return view;
}

struct sb_strided_copy sb_piece_copy(const struct sb_redistribution *move,
                                     const struct sb_piece *piece, struct sb_view nearer,
                                     struct sb_view farther)
{
    struct sb_strided_copy copy = {
        .to = move->heading == SB_TO_FAR ? farther : nearer,
        .from = move->heading == SB_TO_FAR ? nearer : farther,
        .count = {move->spec.far.batch},
        .width = move->spec.far.element_bytes,
    };
    for (int i = 0; i < SB_AXES; i++)
        copy.count[1 + i] = piece->region.count[piece->order[i]];
    return sb_simplify_copy(copy);
}

void sb_add_copy(struct sb_redistribution *move, struct sb_strided_copy copy)
{
    /* In a halo exchange, a rank's own piece is already where it belongs. */
    if (copy.to.data != copy.from.data)
        move->copies[move->copy_count++] = copy;
}

void sb_queue_copies(struct sb_redistribution *move, enum sb_queue queue)
{
    sb_device_copy(move->context->device, queue, move->copies, move->copy_count);
    move->copy_count = 0;
}

void sb_add_direct_copy(struct sb_redistribution *move, int64_t chunk, int rank, char *data)
{
    struct sb_piece piece = sb_piece_between(move, chunk, move->context->rank, rank);
    if (piece.bytes > 0)
        sb_add_copy(move, sb_piece_copy(move, &piece, sb_near_view(move, chunk, &piece),
                                        sb_far_view(move, rank, data, &piece)));
}

static void work_on_chunk(const struct sb_redistribution *move, int64_t chunk)
{
    struct sb_region region = chunk_of(move, move->context->rank, chunk);
    if (move->work.run && sb_region_size(&region) > 0)
        move->work.run(move->work.context, start_of_chunk(move, chunk),
                       part_of(move, move->context->rank, chunk));
}

struct sb_mark sb_serve_chunk(struct sb_redistribution *move, int64_t chunk,
                              void (*copy)(struct sb_redistribution *move, int64_t chunk,
                                           enum sb_queue queue))
{
    const struct sb_device *device = move->context->device;
    struct sb_mark *vacated = &move->vacated[chunk % SB_SLOTS];
    if (move->spec.near_is_ring && chunk >= SB_SLOTS)
        sb_device_queue_wait(device, move->heading == SB_TO_FAR ? SB_COMPUTE : SB_INBOUND,
                             *vacated);

    if (move->heading == SB_TO_FAR) {
        work_on_chunk(move, chunk);
        sb_device_queue_wait(device, SB_OUTBOUND, sb_device_mark(device, SB_COMPUTE));
        copy(move, chunk, SB_OUTBOUND);
        return *vacated = sb_device_mark(device, SB_OUTBOUND);
    }
    copy(move, chunk, SB_INBOUND);
    struct sb_mark arrived = sb_device_mark(device, SB_INBOUND);
    sb_device_queue_wait(device, SB_COMPUTE, arrived);
    work_on_chunk(move, chunk);
    if (move->spec.near_is_ring)
        *vacated = sb_device_mark(device, SB_COMPUTE);
    return arrived;
}

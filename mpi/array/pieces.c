#include "mpi/array/pieces.h"

#include <stdatomic.h>
#include <stddef.h>

/* A copy engine needs runs and calls of these sizes to keep up with a kernel. */
#define NARROWEST_RUN 512
#define SMALLEST_SHEET (256 * SB_KIB)

/* A chunk's indices, counted from the rank's first. There are none after its last chunk. */
static struct sb_range part_of(const struct sb_redistribution *move, int rank, int64_t chunk)
{
    const struct sb_holding *holding = &move->holdings[rank];
    int64_t count = holding->chunked.count[move->spec.axis],
            chunks = sb_ceil_div(count, holding->chunk);
    if (chunk >= chunks)
        return (struct sb_range){0, 0};
    int64_t first = (holding->first_chunk + chunk) % chunks * holding->chunk;
    return (struct sb_range){first, sb_min(holding->chunk, count - first)};
}

static struct sb_region chunk_of(const struct sb_redistribution *move, int rank, int64_t chunk)
{
    struct sb_region region = move->holdings[rank].chunked;
    struct sb_range part = part_of(move, rank, chunk);
    region.first[move->spec.axis] += part.first;
    region.count[move->spec.axis] = part.count;
    return region;
}

static char *start_of_chunk(const struct sb_redistribution *move, int64_t chunk)
{
    const struct sb_array *chunked = &move->spec.chunked;
    if (move->spec.chunked_is_ring)
        return chunked->data + chunk % SB_SLOTS * chunked->batch * chunked->distance;
    return chunked->data + part_of(move, move->context->rank, chunk).first *
                               chunked->region.stride[move->spec.axis] * chunked->element_bytes;
}

struct sb_piece sb_piece_between(const struct sb_redistribution *move, int64_t chunk,
                                 int chunked_rank, int fixed_rank)
{
    struct sb_region chunked = chunk_of(move, chunked_rank, chunk);
    struct sb_piece piece = {.region = sb_intersect(move->holdings[fixed_rank].fixed, &chunked)};
    sb_order_axes(&piece.region, piece.order);
    piece.bytes =
        move->spec.fixed.batch * sb_region_size(&piece.region) * move->spec.fixed.element_bytes;
    return piece;
}

struct sb_piece sb_piece_with(const struct sb_redistribution *move, enum sb_end end, int64_t chunk,
                              int rank)
{
    int own = move->context->rank;
    return end == SB_CHUNKED ? sb_piece_between(move, chunk, own, rank)
                             : sb_piece_between(move, chunk, rank, own);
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

static struct sb_view chunk_view(const struct sb_redistribution *move, int64_t chunk,
                                 const struct sb_piece *piece)
{
    struct sb_array array = move->spec.chunked;
    array.region = chunk_of(move, move->context->rank, chunk);
    array.data = start_of_chunk(move, chunk);
    return view_in(&array, piece);
}

struct sb_view sb_fixed_view(const struct sb_redistribution *move, int rank, char *data,
                             const struct sb_piece *piece)
{
    struct sb_array array = move->spec.fixed;
    array.region = move->holdings[rank].fixed;
    array.distance = move->holdings[rank].fixed_distance;
    array.data = data;
    return view_in(&array, piece);
}

struct sb_view sb_packed_view(const struct sb_redistribution *move, char *data,
                              const struct sb_piece *piece)
{
    struct sb_view view = {data, {[SB_AXES] = move->spec.fixed.element_bytes}};
    for (int i = SB_AXES - 1; i >= 0; i--)
        view.step[i] = view.step[i + 1] * piece->region.count[piece->order[i]];
    return view;
}

void sb_locate_pieces(struct sb_redistribution *move, enum sb_end end, int64_t chunk)
{
    move->endpoint_count = 0;
    for (int i = 0; i < SB_CARRIERS; i++) {
        const struct sb_carrier_instance *instance = &move->carriers[i];
        if (instance->state)
            instance->carrier->locate(move, instance->state, end, chunk);
    }
    int own = move->context->rank;
    struct sb_piece piece = sb_piece_between(move, chunk, own, own);
    if (end == SB_CHUNKED && piece.bytes > 0)
        sb_add_endpoint(
            move, (struct sb_endpoint){own, piece,
                                       sb_fixed_view(move, own, move->spec.fixed.data, &piece)});
}

/* Between an endpoint and this end's array, in the direction of the present run. */
static struct sb_strided_copy copy_of(const struct sb_redistribution *move, enum sb_end end,
                                      int64_t chunk, const struct sb_endpoint *endpoint)
{
    const struct sb_piece *piece = &endpoint->piece;
    struct sb_view array =
        end == SB_CHUNKED ? chunk_view(move, chunk, piece)
                          : sb_fixed_view(move, move->context->rank, move->spec.fixed.data, piece);
    bool is_leaving = end == sb_sending_end(move);
    struct sb_strided_copy copy = {
        .to = is_leaving ? endpoint->view : array,
        .from = is_leaving ? array : endpoint->view,
        .count = {move->spec.fixed.batch},
        .width = move->spec.fixed.element_bytes,
    };
    for (int i = 0; i < SB_AXES; i++)
        copy.count[1 + i] = piece->region.count[piece->order[i]];
    return sb_simplify_copy(copy);
}

/* A copy engine leaves the GPU's cores to the transforms, so it takes what it does well. */
static bool give_to_copy_engine(const struct sb_device *device, enum sb_queue queue,
                                const struct sb_strided_copy *copy)
{
    int64_t height = copy->count[SB_COPY_AXES - 1], sheets = sb_copy_runs(copy) / height;
    if (copy->width < NARROWEST_RUN || (sheets > 1 && height * copy->width < SMALLEST_SHEET))
        return false;
    for (int64_t sheet = 0; sheet < sheets; sheet++)
        sb_device_transfer(device, queue, sb_copy_sheet(copy, sheet));
    return true;
}

/* Ranks that share a GPU take turns on its cores, but not on its copy engines. So where the other
 * pieces go through the host, the kernel for the rank's own piece stays out of their queue. */
static void copy_pieces(struct sb_redistribution *move, enum sb_end end, int64_t chunk,
                        enum sb_queue queue)
{
    const struct sb_device *device = move->context->device;
    bool has_pinned = false;
    for (int i = 0; i < move->endpoint_count; i++)
        has_pinned |= move->endpoints[i].is_pinned;

    int count = 0;
    for (const struct sb_endpoint *endpoint = move->endpoints;
         endpoint < move->endpoints + move->endpoint_count; endpoint++) {
        struct sb_strided_copy copy = copy_of(move, end, chunk, endpoint);
        /* In a halo exchange, a rank's own piece is already where it belongs. */
        if (copy.to.data == copy.from.data)
            continue;
        if (has_pinned && endpoint->rank == move->context->rank)
            sb_device_copy(device, SB_COMPUTE, &copy, 1);
        else if (!endpoint->is_pinned || !give_to_copy_engine(device, queue, &copy))
            move->copies[count++] = copy;
    }
    sb_device_copy(device, queue, move->copies, count);
}

static int64_t step_along(const struct sb_endpoint *endpoint, int axis)
{
    int i = 0;
    while (endpoint->piece.order[i] != axis)
        i++;
    return endpoint->view.step[1 + i];
}

/* Copy engines serve host memory better than a pass would. */
static bool is_routable(const struct sb_redistribution *move, int64_t chunk)
{
    struct sb_region region = chunk_of(move, move->context->rank, chunk);
    int64_t rows = 0;
    for (const struct sb_endpoint *endpoint = move->endpoints;
         endpoint < move->endpoints + move->endpoint_count; endpoint++) {
        const int64_t *count = endpoint->piece.region.count;
        if (endpoint->is_pinned || count[0] != region.count[0] || count[2] != region.count[2] ||
            (count[2] > 1 && step_along(endpoint, 2) != move->spec.chunked.element_bytes))
            return false;
        rows += count[1];
    }
    return rows > 0 && rows == region.count[1] && move->work.can_route &&
           move->work.can_route(move->work.context, part_of(move, move->context->rank, chunk));
}

static void route_pieces(struct sb_redistribution *move, int64_t chunk, enum sb_queue queue)
{
    const struct sb_array *chunked = &move->spec.chunked;
    for (int64_t item = 0; item < chunked->batch; item++) {
        for (int i = 0; i < move->endpoint_count; i++) {
            const struct sb_endpoint *endpoint = &move->endpoints[i];
            const struct sb_region *piece = &endpoint->piece.region;
            move->routes[i] = (struct sb_route){
                .rows = {piece->first[1] - chunked->region.first[1], piece->count[1]},
                .data = endpoint->view.data + item * endpoint->view.step[0],
                .row_step = step_along(endpoint, 1),
                .matrix_step = step_along(endpoint, 0),
            };
        }
        move->work.route(
            move->work.context, queue, start_of_chunk(move, chunk) + item * chunked->distance,
            part_of(move, move->context->rank, chunk), move->routes, move->endpoint_count);
    }
}

static void move_pieces(struct sb_redistribution *move, int64_t chunk, enum sb_queue queue,
                        bool is_routed)
{
    if (is_routed)
        route_pieces(move, chunk, queue);
    else
        copy_pieces(move, SB_CHUNKED, chunk, queue);
}

static void work_on_chunk(const struct sb_redistribution *move, int64_t chunk, bool is_routed)
{
    struct sb_region region = chunk_of(move, move->context->rank, chunk);
    if (move->work.run && sb_region_size(&region) > 0)
        move->work.run(move->work.context, start_of_chunk(move, chunk),
                       part_of(move, move->context->rank, chunk), is_routed);
}

static struct sb_mark serve_chunked(struct sb_redistribution *move, int64_t chunk)
{
    const struct sb_device *device = move->context->device;
    struct sb_mark *vacated = &move->vacated[chunk % SB_SLOTS];
    if (move->spec.chunked_is_ring && chunk >= SB_SLOTS)
        sb_device_queue_wait(device, move->direction == SB_TO_FIXED ? SB_COMPUTE : SB_INBOUND,
                             *vacated);

    bool is_routed = is_routable(move, chunk);
    if (move->direction == SB_TO_FIXED) {
        work_on_chunk(move, chunk, is_routed);
        sb_device_queue_wait(device, SB_OUTBOUND, sb_device_mark(device, SB_COMPUTE));
        move_pieces(move, chunk, SB_OUTBOUND, is_routed);
        return *vacated = sb_device_mark(device, SB_OUTBOUND);
    }
    move_pieces(move, chunk, SB_INBOUND, is_routed);
    struct sb_mark arrived = sb_device_mark(device, SB_INBOUND);
    sb_device_queue_wait(device, SB_COMPUTE, arrived);
    work_on_chunk(move, chunk, is_routed);
    if (move->spec.chunked_is_ring)
        *vacated = sb_device_mark(device, SB_COMPUTE);
    return arrived;
}

struct sb_mark sb_serve_chunk(struct sb_redistribution *move, enum sb_end end, int64_t chunk)
{
    sb_locate_pieces(move, end, chunk);
    if (end == SB_CHUNKED)
        return serve_chunked(move, chunk);
    enum sb_queue queue = move->direction == SB_TO_FIXED ? SB_INBOUND : SB_OUTBOUND;
    copy_pieces(move, SB_FIXED, chunk, queue);
    return sb_device_mark(move->context->device, queue);
}

void sb_node_barrier(struct sb_redistribution *move)
{
    double start = MPI_Wtime();
    atomic_thread_fence(memory_order_seq_cst);
    sb_context_barrier(&move->node);
    atomic_thread_fence(memory_order_seq_cst);
    move->seconds += MPI_Wtime() - start;
}

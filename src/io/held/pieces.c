#include "src/io/held/pieces.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/io/base/main_thread.h"
#include "src/io/base/slice.h"

#define MESSAGE_BYTES (4 * SB_MIB)

enum { REQUEST_TAG = 1, ANSWER_TAG };

/* A rank's first block of a dataset has room for an even share. Further ones have this part of it.
 */
enum { LATER_BLOCKS_TO_A_SHARE = 16 };

void sb_keep_piece(struct sb_held *held, int dataset, const struct sb_subarray *region,
                   const void *data, bool is_on_gpu)
{
    struct sb_held_dataset *target = &held->datasets[dataset];
    if (!target->is_kept)
        return;
    int64_t bytes = sb_subarray_size(region) * sb_dataset_element_bytes(&target->dataset);
    if (target->spare.count < bytes) {
        int64_t share = sb_ceil_div(sb_dataset_bytes(&target->dataset), sb_world()->ranks);
        target->block = sb_add_block(&held->storage, bytes,
                                     target->count ? share / LATER_BLOCKS_TO_A_SHARE : share);
        target->spare = (struct sb_range){0, held->storage.blocks[target->block].bytes};
    }
    struct sb_held_piece piece = {
        .offset = target->spare.first, .rank = sb_world()->rank, .block = target->block};
    for (int axis = 0; axis < region->axes; axis++) {
        int64_t length = target->dataset.shape.length[axis];
        piece.first = piece.first * length + region->start[axis];
        piece.last = piece.last * length + region->start[axis] + region->count[axis] - 1;
    }
    sb_put_bytes(&held->storage, &held->storage.blocks[piece.block],
                 (struct sb_range){piece.offset, bytes}, data, is_on_gpu);
    target->spare = (struct sb_range){piece.offset + bytes, target->spare.count - bytes};
    target->pieces = sb_grow(target->pieces, target->count, sizeof piece);
    target->pieces[target->count++] = piece;
}

static int by_first(const void *a, const void *b)
{
    const struct sb_held_piece *one = a, *other = b;
    return (one->first > other->first) - (one->first < other->first);
}

void sb_share_pieces(struct sb_held *held)
{
    for (struct sb_held_dataset *it = held->datasets; it < held->datasets + held->count; it++) {
        if (!it->is_kept)
            continue;
        struct sb_held_piece *own = it->pieces;
        int64_t count = it->count;
        it->count = 0;
        it->pieces = sb_append_all(NULL, &it->count, own, count, sizeof *own);
        free(own);
        qsort(it->pieces, it->count, sizeof *own, by_first);
        for (int64_t i = 0; i < it->count; i++)
            it->pieces[i].reach = sb_max(it->pieces[i].last, i ? it->pieces[i - 1].reach : 0);
    }
}

static struct sb_subarray region_of(const struct sb_held_piece *piece, const struct sb_shape *shape)
{
    struct sb_subarray region = sb_whole_array(shape);
    int64_t first = piece->first, last = piece->last;
    for (int axis = shape->axes - 1; axis >= 0; axis--) {
        region.start[axis] = first % shape->length[axis];
        region.count[axis] = last % shape->length[axis] - region.start[axis] + 1;
        first /= shape->length[axis];
        last /= shape->length[axis];
    }
    return region;
}

/* The part of `region` that lies in a piece. It may be empty. */
static struct sb_subarray part_within(struct sb_subarray region, const struct sb_subarray *piece)
{
    for (int axis = 0; axis < region.axes; axis++) {
        struct sb_range places = sb_slice_within(
            sb_slice_of(&region, axis), (struct sb_range){piece->start[axis], piece->count[axis]});
        region.start[axis] += places.first * region.step[axis];
        region.count[axis] = places.count;
    }
    return region;
}

/* Where a part lies in memory that holds a whole region densely, in bytes. */
struct view {
    int64_t offset, stride[SB_MAX_AXES];
};

static struct view view_of(const struct sb_subarray *part, const struct sb_subarray *whole,
                           int64_t element_bytes)
{
    struct view view = {0};
    int64_t stride = element_bytes;
    for (int axis = whole->axes - 1; axis >= 0; axis--) {
        view.offset += (part->start[axis] - whole->start[axis]) / whole->step[axis] * stride;
        view.stride[axis] = part->step[axis] / whole->step[axis] * stride;
        stride *= whole->count[axis];
    }
    return view;
}

/* Memory that holds a region densely. */
struct source {
    const struct sb_tiered_storage *storage;
    const struct sb_stored_block *block;
    int64_t offset;
    struct sb_subarray region;
};

struct target {
    char *data;
    const struct sb_subarray *region;
    bool is_on_gpu;
};

static void copy_part(const struct source *source, struct target target,
                      const struct sb_subarray *part, int64_t element_bytes)
{
    struct view from = view_of(part, &source->region, element_bytes),
                to = view_of(part, target.region, element_bytes);
    /* The last axes make a run, and those before them a sheet of runs, as far as both ends allow.
     */
    struct sb_copy sheet = {.width = element_bytes, .height = 1};
    int outer = part->axes;
    for (; outer > 0; outer--) {
        int64_t count = part->count[outer - 1], from_stride = from.stride[outer - 1],
                to_stride = to.stride[outer - 1];
        if (count == 1)
            continue;
        if (sheet.height == 1 && from_stride == sheet.width && to_stride == sheet.width)
            sheet.width *= count;
        else if (sheet.height == 1)
            sheet = (struct sb_copy){NULL, to_stride, NULL, from_stride, sheet.width, count};
        else if (from_stride == sheet.height * sheet.from_pitch &&
                 to_stride == sheet.height * sheet.to_pitch)
            sheet.height *= count;
        else
            break;
    }
    int64_t index[SB_MAX_AXES] = {0};
    do {
        int64_t offset = source->offset + from.offset;
        sheet.to = target.data + to.offset;
        for (int axis = 0; axis < outer; axis++) {
            offset += index[axis] * from.stride[axis];
            sheet.to += index[axis] * to.stride[axis];
        }
        sb_get_runs(source->storage, source->block, offset, sheet, target.is_on_gpu);
    } while (sb_next_index(index, part->count, outer));
}

/* Asks for a part of a piece. */
struct request {
    int held, dataset;
    struct sb_held_piece piece;
    struct sb_subarray part;
};

static void read_own(const struct sb_held *held, const struct request *request,
                     struct target target)
{
    const struct sb_dataset *dataset = &held->datasets[request->dataset].dataset;
    const struct sb_held_piece *piece = &request->piece;
    struct source source = {&held->storage, &held->storage.blocks[piece->block], piece->offset,
                            region_of(piece, &dataset->shape)};
    copy_part(&source, target, &request->part, sb_dataset_element_bytes(dataset));
}

static int bytes_of(const struct sb_held *held, const struct request *request)
{
    return (int)(sb_subarray_size(&request->part) *
                 sb_dataset_element_bytes(&held->datasets[request->dataset].dataset));
}

/* The rank that asks has posted its receive already, so the answer is never kept waiting. */
void sb_answer_requests(void)
{
    MPI_Comm comm = sb_world()->control;
    for (;;) {
        int has_arrived = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, REQUEST_TAG, comm, &has_arrived, &status);
        if (!has_arrived)
            return;
        struct request request;
        MPI_Recv(&request, sizeof request, MPI_BYTE, status.MPI_SOURCE, REQUEST_TAG, comm,
                 MPI_STATUS_IGNORE);
        const struct sb_held *held = sb_numbered_held(request.held);
        char *answer = sb_reallocate(NULL, bytes_of(held, &request));
        read_own(held, &request, (struct target){answer, &request.part});
        MPI_Send(answer, bytes_of(held, &request), MPI_BYTE, status.MPI_SOURCE, ANSWER_TAG, comm);
        free(answer);
    }
}

struct fetch {
    const struct sb_held *held;
    const struct request *request;
    struct target target;
};

static void fetch_from_owner(void *context)
{
    const struct fetch *fetch = context;
    const struct sb_subarray *wanted = &fetch->request->part;
    struct request request = *fetch->request;
    int64_t each = sb_dataset_element_bytes(&fetch->held->datasets[request.dataset].dataset);
    int64_t size = sb_subarray_size(wanted), most = sb_min(size, MESSAGE_BYTES / each);
    struct sb_stored_block answer = {SB_HOST_MEMORY, sb_reallocate(NULL, most * each)};
    for (int64_t done = 0; done < size; done += sb_subarray_size(&request.part)) {
        request.part = sb_leading_part(wanted, (struct sb_range){done, sb_min(most, size - done)});
        MPI_Request messages[2];
        MPI_Irecv(answer.memory, bytes_of(fetch->held, &request), MPI_BYTE, request.piece.rank,
                  ANSWER_TAG, sb_world()->control, &messages[0]);
        MPI_Isend(&request, sizeof request, MPI_BYTE, request.piece.rank, REQUEST_TAG,
                  sb_world()->control, &messages[1]);
        sb_serve_until(messages[0]);
        MPI_Waitall(SB_LENGTH(messages), messages, MPI_STATUSES_IGNORE);
        copy_part(&(struct source){NULL, &answer, 0, request.part}, fetch->target, &request.part,
                  each);
    }
    free(answer.memory);
}

static int64_t first_piece_to_reach(const struct sb_held_dataset *dataset, int64_t element)
{
    int64_t first = 0;
    for (int64_t end = dataset->count; first < end;) {
        int64_t middle = (first + end) / 2;
        if (dataset->pieces[middle].reach < element)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

void sb_read_pieces(const struct sb_held *held, int dataset, const struct sb_subarray *region,
                    void *to, bool is_to_gpu)
{
    const struct sb_held_dataset *it = &held->datasets[dataset];
    const struct sb_shape *shape = &it->dataset.shape;
    int64_t first = 0, last = 0, found = 0;
    for (int axis = 0; axis < shape->axes; axis++) {
        first = first * shape->length[axis] + region->start[axis];
        last = last * shape->length[axis] +
               sb_slice_at(sb_slice_of(region, axis), region->count[axis] - 1);
    }
    struct target target = {to, region, is_to_gpu};
    for (int64_t i = first_piece_to_reach(it, first); i < it->count && it->pieces[i].first <= last;
         i++) {
        struct sb_subarray piece = region_of(&it->pieces[i], shape);
        struct request request = {held->number, dataset, it->pieces[i],
                                  part_within(*region, &piece)};
        if (sb_subarray_size(&request.part) == 0)
            continue;
        found += sb_subarray_size(&request.part);
        if (request.piece.rank == sb_world()->rank)
            read_own(held, &request, target);
        else
            sb_on_main_thread((struct sb_main_thread_call){
                fetch_from_owner, &(struct fetch){held, &request, target}});
    }
    if (found != sb_subarray_size(region))
        sb_fault("%s:/%s: not every element has been kept just once", held->path, it->dataset.name);
}

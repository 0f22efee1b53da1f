#include "src/run/array/transfer.h"

#include <stddef.h>

#include "kernels/base/arena.h"
#include "src/base/error.h"
#include "src/io/base/slice.h"

enum { PLANES, ROWS, ROW };

static bool is_whole(const struct sb_array *array, int axis)
{
    return array->region.count[axis] == array->shape[axis];
}

static bool is_one_run(const struct sb_array *array)
{
    const int64_t *count = array->region.count;
    return (count[PLANES] == 1 || (is_whole(array, ROWS) && is_whole(array, ROW))) &&
           (count[ROWS] == 1 || is_whole(array, ROW));
}

static bool has_gaps(const struct sb_region *region)
{
    return (region->count[ROWS] > 1 && region->stride[ROWS] != region->count[ROW]) ||
           (region->count[PLANES] > 1 &&
            region->stride[PLANES] != region->count[ROWS] * region->count[ROW]);
}

/* A block is a rectangle of `shape`. Where neither the file nor the memory has a gap between two
 * axes they are joined, so that a block can be as large as its buffer. */
static void join_axes(struct sb_transfer *transfer)
{
    const struct sb_region *region = &transfer->array.region;
    int64_t *length = transfer->shape.length, *stride = transfer->stride;
    int outer = ROW;
    length[ROW] = region->count[ROW];
    stride[ROW] = 1;
    for (int axis = ROWS; axis >= PLANES; axis--) {
        if (region->count[axis] == 1)
            continue;
        if (transfer->is_one_run && region->stride[axis] == length[outer] * stride[outer]) {
            length[outer] *= region->count[axis];
        } else {
            length[--outer] = region->count[axis];
            stride[outer] = region->stride[axis];
        }
    }
}

static struct sb_transfer begin(const struct sb_array *array, const struct sb_staging *staging,
                                bool loading)
{
    if (array->batch * sb_region_size(&array->region) > 0 &&
        staging->buffer_bytes < array->element_bytes)
        sb_fault("an array's blocks have no room for one of its elements");
    sb_device_finish(staging->device);
    struct sb_transfer transfer = {*array, *staging, loading, .is_one_run = is_one_run(array),
                                   .shape = {SB_AXES, {1, 1, 1}}};
    join_axes(&transfer);
    return transfer;
}

struct sb_transfer sb_begin_load(const struct sb_array *array, const struct sb_staging *staging)
{
    return begin(array, staging, true);
}

struct sb_transfer sb_begin_store(const struct sb_array *array, const struct sb_staging *staging)
{
    return begin(array, staging, false);
}

void sb_stay_on_device(struct sb_transfer *transfer)
{
    const struct sb_array *array = &transfer->array;
    int64_t bytes = array->batch * sb_region_size(&array->region) * array->element_bytes;
    sb_device_finish(transfer->staging.device);
    transfer->stays_on_device = true;
    transfer->staging.buffer_bytes = sb_min(SB_DEVICE_BLOCK_BYTES, sb_aligned(bytes));
}

/* Returns pinned buffer 0 or 1. */
static char *staging_buffer(const struct sb_staging *staging, int index)
{
    struct sb_block_memory *memory = staging->memory;
    memory->device = staging->device;
    if (!memory->pinned[index])
        memory->pinned[index] = sb_device_allocate_pinned(staging->device, staging->buffer_bytes);
    return memory->pinned[index];
}

static char *buffer_at(const struct sb_transfer *transfer, int64_t turn)
{
    const struct sb_staging *staging = &transfer->staging;
    if (!transfer->stays_on_device)
        return staging_buffer(staging, (int)(turn % 2));
    struct sb_block_memory *memory = staging->memory;
    memory->device = staging->device;
    if (!memory->on_device)
        memory->on_device = sb_device_allocate(staging->device, 2 * staging->buffer_bytes);
    return memory->on_device + turn % 2 * staging->buffer_bytes;
}

static void release_device_blocks(struct sb_block_memory *memory)
{
    if (memory->on_device)
        sb_device_release(memory->device, memory->on_device);
    memory->on_device = NULL;
}

void sb_release_block_memory(struct sb_block_memory *memory)
{
    release_device_blocks(memory);
    for (int i = 0; memory->device && i < SB_LENGTH(memory->pinned); i++)
        sb_device_release_pinned(memory->device, memory->pinned[i]);
}

/* The rectangle that begins a run, within the array of the batch where the run begins. */
static struct sb_subarray rectangle_of(const struct sb_transfer *transfer, struct sb_range run)
{
    run.first %= sb_region_size(&transfer->array.region);
    return sb_leading_subarray(&transfer->shape, run);
}

static struct sb_range block_after(const struct sb_transfer *transfer, struct sb_range previous)
{
    const struct sb_array *array = &transfer->array;
    int64_t first = previous.first + previous.count;
    if (first == array->batch * sb_region_size(&array->region))
        return (struct sb_range){first, 0};
    struct sb_subarray rectangle = rectangle_of(
        transfer, (struct sb_range){first, transfer->staging.buffer_bytes / array->element_bytes});
    return (struct sb_range){first, sb_subarray_size(&rectangle)};
}

static char *place_in_memory(const struct sb_transfer *transfer, struct sb_range block)
{
    const struct sb_array *array = &transfer->array;
    struct sb_subarray rectangle = rectangle_of(transfer, block);
    char *place = array->data + block.first / sb_region_size(&array->region) * array->distance;
    for (int axis = 0; axis < SB_AXES; axis++)
        place += rectangle.start[axis] * transfer->stride[axis] * array->element_bytes;
    return place;
}

/* Starts the copy of the block that is handed out at `turn`. */
static void start_copy(struct sb_transfer *transfer, struct sb_range block, int64_t turn)
{
    if (block.count == 0)
        return;
    const struct sb_device *device = transfer->staging.device;
    struct sb_subarray rectangle = rectangle_of(transfer, block);
    const int64_t *count = rectangle.count, *stride = transfer->stride;
    int64_t bytes = transfer->array.element_bytes, width = count[ROW] * bytes;
    struct sb_strided_copy copy = sb_simplify_copy((struct sb_strided_copy){
        .to = {place_in_memory(transfer, block),
               {0, 0, stride[PLANES] * bytes, stride[ROWS] * bytes}},
        .from = {buffer_at(transfer, turn), {0, 0, count[ROWS] * width, width}},
        .count = {1, 1, count[PLANES], count[ROWS]},
        .width = width,
    });
    enum sb_queue queue = transfer->loading ? SB_INBOUND : SB_OUTBOUND;
    for (int64_t i = 0; i < sb_copy_runs(&copy) / copy.count[SB_COPY_AXES - 1]; i++) {
        struct sb_copy sheet = sb_copy_sheet(&copy, i);
        sb_device_transfer(device, queue, transfer->loading ? sheet : sb_reversed(sheet));
    }
    transfer->moved[turn % 2] = sb_device_mark(device, queue);
}

/* Gives a block whose elements are counted through the rank's part. */
static bool next_block(struct sb_transfer *transfer, struct sb_block *block)
{
    const struct sb_device *device = transfer->staging.device;
    int64_t turn = transfer->turn++;
    struct sb_range previous = transfer->current;
    struct sb_range current = transfer->current = block_after(transfer, previous);
    bool in_place =
        (device->is_host || transfer->stays_on_device) && !has_gaps(&transfer->array.region);

    if (!in_place && transfer->loading) {
        start_copy(transfer, previous, turn - 1);
    } else if (!in_place) {
        if (turn == 0)
            start_copy(transfer, current, turn);
        start_copy(transfer, block_after(transfer, current), turn + 1);
    }
    if (current.count == 0) {
        sb_device_finish(device);
        if (transfer->stays_on_device)
            release_device_blocks(transfer->staging.memory);
        return false;
    }
    sb_device_host_wait(device, transfer->moved[turn % 2]);
    *block = (struct sb_block){
        in_place ? place_in_memory(transfer, current) : buffer_at(transfer, turn), current};
    return true;
}

/* The plane of the whole batch in which an element of the rank's part lies. */
static int64_t plane_of(const struct sb_array *array, int64_t element)
{
    const int64_t *count = array->region.count;
    int64_t plane = element / (count[ROWS] * count[ROW]);
    return plane / count[PLANES] * array->shape[PLANES] + array->region.first[PLANES] +
           plane % count[PLANES];
}

static int64_t index_in_array(const struct sb_array *array, int64_t element)
{
    const int64_t *first = array->region.first, *count = array->region.count;
    int64_t row = plane_of(array, element) * array->shape[ROWS] + first[ROWS] +
                  element / count[ROW] % count[ROWS];
    return row * array->shape[ROW] + first[ROW] + element % count[ROW];
}

bool sb_transfer_next(struct sb_transfer *transfer, struct sb_block *block)
{
    struct sb_block *rest = &transfer->rest;
    if (rest->elements.count == 0 && !next_block(transfer, rest))
        return false;
    const struct sb_array *array = &transfer->array;
    int64_t first = rest->elements.first, count = rest->elements.count;
    if (!transfer->is_one_run) {
        int64_t run =
            array->region.count[ROW] * (is_whole(array, ROW) ? array->region.count[ROWS] : 1);
        count = sb_min(count, run - first % run);
    }
    *block = (struct sb_block){rest->data, {index_in_array(array, first), count}};
    *rest = (struct sb_block){(char *)rest->data + count * array->element_bytes,
                              {first + count, rest->elements.count - count}};
    return true;
}

/* Whether the region is the whole file. That keeps a reader's windows aligned with the chunks. */
static bool has_whole_region(const struct sb_transfer *transfer)
{
    const struct sb_array *array = &transfer->array;
    return sb_region_size(&array->region) == 0 || (is_whole(array, ROWS) && is_whole(array, ROW)) ||
           (transfer->is_one_run && transfer->staging.later_planes == 0);
}

static int64_t index_in_region(const struct sb_transfer *transfer, int64_t element)
{
    const struct sb_array *array = &transfer->array;
    int64_t plane = array->region.count[ROWS] * array->region.count[ROW];
    return has_whole_region(transfer) ? index_in_array(array, element)
                                      : plane_of(array, element) * plane + element % plane;
}

bool sb_transfer_next_in_region(struct sb_transfer *transfer, struct sb_block *block)
{
    if (!next_block(transfer, block))
        return false;
    block->elements.first = index_in_region(transfer, block->elements.first);
    return true;
}

int64_t sb_transfer_read_ahead_limit(const struct sb_transfer *transfer)
{
    const struct sb_region *region = &transfer->array.region;
    int64_t size = sb_region_size(region),
            last = sb_round_up(transfer->current.first + 1, size) - 1;
    return index_in_region(transfer, last) + 1 +
           transfer->staging.later_planes * region->count[ROWS] * region->count[ROW];
}

/* The file may have axes of length 1 that the array has not, so an axis is known by its length and
 * by the number of elements behind it. */
static int axis_in_file(const struct sb_shape *shape, int64_t length, int64_t behind)
{
    for (int axis = shape->axes - 1; axis >= 0; axis--) {
        if (shape->length[axis] == length &&
            sb_product(shape->length + axis + 1, shape->axes - axis - 1) == behind)
            return axis;
    }
    sb_fault("an array is split along an axis that its file, of %s, does not have",
             sb_shape_text(shape).text);
}

struct sb_subarray sb_transfer_region(const struct sb_transfer *transfer,
                                      const struct sb_shape *shape)
{
    const struct sb_array *array = &transfer->array;
    struct sb_subarray region = sb_whole_array(shape);
    for (int axis = ROWS; axis <= ROW && !has_whole_region(transfer); axis++) {
        if (is_whole(array, axis))
            continue;
        int in_file = axis_in_file(shape, array->shape[axis], axis == ROW ? 1 : array->shape[ROW]);
        region.start[in_file] = array->region.first[axis];
        region.count[in_file] = array->region.count[axis];
    }
    return region;
}

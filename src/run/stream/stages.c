#include "src/run/stream/stages.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/io/base/slice.h"
#include "src/io/input_read.h"
#include "src/run/finite.h"
#include "src/run/stream/blocks.h"

static bool stays_on_device(const struct sb_ring *ring, const struct sb_operand *operand)
{
    if (ring->resources->device->is_host || operand->stays_on_host || operand->fill)
        return false;
    if (operand->input)
        return !operand->is_written && sb_input_is_on_gpu(operand->input, operand->element);
    return operand->is_written && ring->output && sb_output_is_on_gpu(ring->output);
}

void sb_ring_allocate(struct sb_ring *ring)
{
    const struct sb_stream *stream = ring->stream;
    const struct sb_device *device = ring->resources->device;
    ring->scratch = sb_device_allocate(device, stream->plan.scratch_bytes);
    ring->state = sb_device_allocate(device, stream->state_bytes);
    ring->slots = sb_allocate(stream->plan.slots * (int64_t)sizeof *ring->slots);
    for (struct sb_slot *slot = ring->slots; slot < ring->slots + stream->plan.slots; slot++) {
        slot->buffers =
            (struct sb_block_buffers){device, .scratch = ring->scratch, .state = ring->state};
        for (int i = 0; i < SB_MOST_OPERANDS; i++) {
            int64_t bytes = stream->plan.operand_bytes[i];
            slot->stays_on_device[i] = stays_on_device(ring, &stream->operands[i]);
            slot->host[i] = sb_device_allocate_pinned(device, slot->stays_on_device[i] ? 0 : bytes);
            if (device->is_host)
                slot->buffers.data[i] = slot->host[i];
            else if (!stream->operands[i].stays_on_host)
                slot->buffers.data[i] = sb_device_allocate(device, bytes);
        }
    }
}

void sb_ring_release(struct sb_ring *ring)
{
    if (!ring->slots)
        return;
    const struct sb_device *device = ring->resources->device;
    sb_device_finish(device);
    for (struct sb_slot *slot = ring->slots; slot < ring->slots + ring->stream->plan.slots;
         slot++) {
        for (int i = 0; i < SB_MOST_OPERANDS; i++) {
            sb_device_release_pinned(device, slot->host[i]);
            if (!device->is_host)
                sb_device_release(device, slot->buffers.data[i]);
        }
    }
    sb_device_release(device, ring->scratch);
    sb_device_release(device, ring->state);
    free(ring->slots);
    ring->slots = NULL;
}

static struct sb_slot *slot_at(const struct sb_ring *ring, int64_t turn)
{
    return &ring->slots[turn % ring->stream->plan.slots];
}

static int64_t end_of(struct sb_range range)
{
    return range.first + range.count;
}

/* Takes over the start of an operand from the slot before, which had the elements `previous`, and
 * returns how many that is. Those that only the device needs are copied by send_operands(). */
static int64_t carry_over(const struct sb_operand *operands, int i, const struct sb_slot *before,
                          struct sb_range previous, struct sb_slot *slot)
{
    struct sb_range wanted = slot->buffers.elements[i];
    int64_t count = sb_min(end_of(previous), end_of(wanted)) - wanted.first;
    slot->carried[i] = (struct sb_copy){0};
    if (wanted.first < previous.first || count <= 0)
        return 0;

    int64_t size = sb_elements[operands[i].element].bytes;
    int64_t skipped = (wanted.first - previous.first) * size, bytes = count * size;
    char *on_host = before->host[i], *on_device = before->buffers.data[i];
    if (slot == before)
        memmove(on_host, on_host + skipped, bytes);
    else if (slot->buffers.device->is_host || operands[i].stays_on_host || operands[i].is_written)
        sb_cpu_copy((struct sb_copy){slot->host[i], 0, on_host + skipped, 0, bytes, 1});
    else
        slot->carried[i] =
            (struct sb_copy){slot->buffers.data[i], 0, on_device + skipped, 0, bytes, 1};
    return count;
}

/* The part of an array through which the elements of a slot's operand are counted. */
static struct sb_subarray region_of(const struct sb_stream *stream, int i,
                                    const struct sb_slot *slot, const struct sb_shape *shape)
{
    struct sb_subarray region = sb_whole_array(shape);
    if (stream->operands[i].strip) {
        struct sb_range strip =
            stream->operands[i].strip(stream->context, slot->buffers.piece.frames.first);
        region.start[region.axes - 2] = strip.first;
        region.count[region.axes - 2] = strip.count;
    }
    return region;
}

/* How far the rank will go on reading an operand, from the slot's piece to `last`. */
static int64_t read_ahead_limit_of(const struct sb_ring *ring, int i, const struct sb_slot *slot,
                                   struct sb_stream_piece last)
{
    const struct sb_stream *stream = ring->stream;
    const struct sb_operand *operand = &stream->operands[i];
    struct sb_range frames = slot->buffers.piece.frames;
    if (operand->strip && last.frames.first != frames.first)
        last = (struct sb_stream_piece){frames, {stream->rows - 1, 1}};
    int64_t first = slot->buffers.elements[i].first,
            end = end_of(sb_operand_elements(stream, i, last));
    return operand->strip
               ? end
               : sb_input_read_ahead_limit(operand->input, (struct sb_range){first, end - first},
                                           ring->resources->ranks);
}

static void read_operand(const struct sb_operand *operand, const struct sb_subarray *region,
                         struct sb_range elements, int64_t read_ahead_limit, void *to)
{
    if (elements.count == 0)
        return;
    sb_input_read_region(operand->input, region, elements,
                         sb_max(read_ahead_limit, end_of(elements)), operand->element, to);
    if (operand->must_be_finite)
        sb_input_require_finite_region(operand->input, region, elements,
                                       sb_number_of(operand->element), to);
}

/* The block that had the slot before has been written, so no queue is using it. */
static void read_on_device(const struct sb_operand *operand, const struct sb_subarray *region,
                           struct sb_range elements, void *to)
{
    sb_input_read_to_gpu(operand->input, region, elements, to);
    if (operand->must_be_finite && strchr("fc", sb_elements[operand->element].kind))
        sb_require_finite_on_gpu(operand->input, region, elements, sb_number_of(operand->element),
                                 to);
}

void sb_read_stage(struct sb_ring *ring, int64_t turn, struct sb_stream_piece piece,
                   struct sb_stream_piece last)
{
    const struct sb_stream *stream = ring->stream;
    struct sb_slot *slot = slot_at(ring, turn), *before = slot_at(ring, sb_max(0, turn - 1));
    bool is_same_frame = before->buffers.piece.frames.first == piece.frames.first;
    slot->buffers.piece = piece;
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        const struct sb_operand *operand = &stream->operands[i];
        struct sb_range previous =
            is_same_frame || !operand->strip ? before->buffers.elements[i] : (struct sb_range){0};
        struct sb_range wanted = sb_operand_elements(stream, i, slot->buffers.piece);
        slot->buffers.elements[i] = wanted;
        if (operand->fill)
            operand->fill(stream->context, slot->buffers.piece, slot->host, slot->host[i]);
        if (operand->fill || !operand->input)
            continue;
        struct sb_subarray region = region_of(stream, i, slot, sb_input_shape(operand->input));
        if (slot->stays_on_device[i]) {
            read_on_device(operand, &region, wanted, slot->buffers.data[i]);
        } else {
            int64_t bytes = sb_elements[operand->element].bytes;
            int64_t carried = carry_over(stream->operands, i, before, previous, slot);
            read_operand(
                operand, &region, (struct sb_range){wanted.first + carried, wanted.count - carried},
                read_ahead_limit_of(ring, i, slot, last), (char *)slot->host[i] + carried * bytes);
        }
    }
}

/* An operand from the host to the device, but for what is carried. */
static struct sb_copy crossing_of(const struct sb_operand *operands, int i,
                                  const struct sb_slot *slot)
{
    int64_t bytes = slot->buffers.elements[i].count * sb_elements[operands[i].element].bytes;
    int64_t skipped = slot->carried[i].width;
    char *on_host = slot->host[i], *on_device = slot->buffers.data[i];
    return (struct sb_copy){on_device + skipped, 0, on_host + skipped, 0, bytes - skipped, 1};
}

/* The slot before is filled in the same queue, so it is whole, and stays so during the copy. */
static void send_operands(const struct sb_operand *operands, const struct sb_slot *slot)
{
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        if (!sb_operand_comes_in(&operands[i]) || operands[i].stays_on_host ||
            slot->stays_on_device[i])
            continue;
        sb_device_transfer(slot->buffers.device, SB_INBOUND, crossing_of(operands, i, slot));
        sb_device_transfer(slot->buffers.device, SB_INBOUND, slot->carried[i]);
    }
}

static void fetch_operands(const struct sb_operand *operands, const struct sb_slot *slot)
{
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        if (!sb_operand_comes_in(&operands[i]) && operands[i].is_written &&
            !slot->stays_on_device[i])
            sb_device_transfer(slot->buffers.device, SB_OUTBOUND,
                               sb_reversed(crossing_of(operands, i, slot)));
    }
}

void sb_compute_stage(struct sb_ring *ring, int64_t turn)
{
    const struct sb_stream *stream = ring->stream;
    struct sb_slot *slot = slot_at(ring, turn);
    const struct sb_device *device = slot->buffers.device;
    if (!device->is_host)
        send_operands(stream->operands, slot);
    sb_device_queue_wait(device, SB_COMPUTE, sb_device_mark(device, SB_INBOUND));
    if (stream->block)
        stream->block(stream->context, &slot->buffers);
    sb_device_queue_wait(device, SB_OUTBOUND, sb_device_mark(device, SB_COMPUTE));
    if (!device->is_host)
        fetch_operands(stream->operands, slot);
    slot->returned = sb_device_mark(device, SB_OUTBOUND);
}

void sb_await_block(struct sb_ring *ring, int64_t turn)
{
    const struct sb_slot *slot = slot_at(ring, turn);
    sb_device_host_wait(slot->buffers.device, slot->returned);
}

/* Each of a strip's planes is one run of the dataset's elements. */
static void write_strip_resumably(struct sb_output *output, int dataset,
                                  const struct sb_subarray *region, struct sb_range elements,
                                  const char *data)
{
    const struct sb_dataset *array = sb_output_dataset(output, dataset);
    int axis = region->axes - 2;
    int64_t columns = region->count[axis + 1], run = region->count[axis] * columns;
    for (int64_t done = 0; done < elements.count; done += run) {
        int64_t row =
            (elements.first + done) / run * array->shape.length[axis] + region->start[axis];
        sb_output_write_resumably(output, dataset, (struct sb_range){row * columns, run},
                                  data + done * sb_elements[array->element].bytes);
    }
}

static void write_operand(struct sb_ring *ring, const struct sb_slot *slot, int i)
{
    const struct sb_operand *operand = &ring->stream->operands[i];
    struct sb_range elements = slot->buffers.elements[i];
    struct sb_number number = sb_number_of(operand->element);
    struct sb_subarray region =
        region_of(ring->stream, i, slot, &sb_output_dataset(ring->output, operand->dataset)->shape);
    if (slot->stays_on_device[i]) {
        const void *data = slot->buffers.data[i];
        if (operand->must_be_finite)
            sb_require_no_overflow_on_gpu(ring->report, number, data, elements.count);
        sb_output_write_from_gpu(ring->output, operand->dataset, &region, elements, data);
        return;
    }
    if (operand->must_be_finite)
        sb_require_no_overflow(ring->report, number, slot->host[i], elements.count);
    if (ring->stream->is_unsaved)
        sb_output_write_region(ring->output, operand->dataset, &region, elements, slot->host[i]);
    else if (operand->strip)
        write_strip_resumably(ring->output, operand->dataset, &region, elements, slot->host[i]);
    else
        sb_output_write_resumably(ring->output, operand->dataset, elements, slot->host[i]);
}

struct sb_stream_piece sb_write_stage(struct sb_ring *ring, int64_t turn)
{
    const struct sb_slot *slot = slot_at(ring, turn);
    const struct sb_stream_piece *piece = &slot->buffers.piece;
    int64_t bytes = 0;
    for (int i = 0; i < SB_MOST_OPERANDS; i++) {
        const struct sb_operand *operand = &ring->stream->operands[i];
        struct sb_range elements = slot->buffers.elements[i];
        if (operand->input)
            bytes += sb_operand_size(operand, piece->frames.count, piece->rows.count) *
                     sb_elements[sb_input_element(operand->input)].bytes;
        if (!operand->is_written)
            continue;
        write_operand(ring, slot, i);
        bytes += elements.count * sb_elements[operand->element].bytes;
    }
    /* All ranks move at about the same pace, so rank 0's blocks stand for everybody's. */
    sb_progress_add(&ring->report->progress, (double)bytes * ring->resources->ranks, sb_now());
    return *piece;
}

#include "src/run/array/transfer.h"

static bool is_padded(const struct sb_transfer *transfer)
{
    return transfer->row * transfer->element_bytes != transfer->pitch;
}

/* The block after `previous`. With padding it is whole rows, or a part of one row. */
static struct sb_range block_after(const struct sb_transfer *transfer, struct sb_range previous)
{
    int64_t first = previous.first + previous.count;
    int64_t room = transfer->buffer_bytes / transfer->element_bytes;
    if (is_padded(transfer))
        room = room >= transfer->row ? room - room % transfer->row
                                     : sb_min(room, transfer->row - first % transfer->row);
    return (struct sb_range){first, sb_min(room, transfer->part.count - first)};
}

static char *place_in_slab(const struct sb_transfer *transfer, int64_t element)
{
    return transfer->slab + element / transfer->row * transfer->pitch +
           element % transfer->row * transfer->element_bytes;
}

/* Starts the copy of the block that is handed out at `turn`. */
static void start_copy(struct sb_transfer *transfer, struct sb_range block, int64_t turn)
{
    if (block.count == 0)
        return;
    int64_t run = is_padded(transfer) ? sb_min(block.count, transfer->row) : block.count;
    struct sb_copy copy = {
        .to = place_in_slab(transfer, block.first),
        .to_pitch = transfer->pitch,
        .from = transfer->buffers[turn % 2],
        .from_pitch = run * transfer->element_bytes,
        .width = run * transfer->element_bytes,
        .height = block.count / run,
    };
    enum sb_queue queue = transfer->loading ? SB_INBOUND : SB_OUTBOUND;
    sb_device_transfer(transfer->device, queue, transfer->loading ? copy : sb_reversed(copy));
    transfer->moved[turn % 2] = sb_device_mark(transfer->device, queue);
}

bool sb_transfer_next(struct sb_transfer *transfer, struct sb_block *block)
{
    int64_t turn = transfer->turn++;
    struct sb_range previous = transfer->current;
    struct sb_range current = transfer->current = block_after(transfer, previous);
    bool in_place = transfer->device->is_host && !is_padded(transfer);

    if (!in_place && transfer->loading) {
        start_copy(transfer, previous, turn - 1);
    } else if (!in_place) {
        if (turn == 0)
            start_copy(transfer, current, turn);
        start_copy(transfer, block_after(transfer, current), turn + 1);
    }
    if (current.count == 0) {
        sb_device_finish(transfer->device);
        return false;
    }
    sb_device_host_wait(transfer->device, transfer->moved[turn % 2]);
    *block = (struct sb_block){
        .data = in_place ? place_in_slab(transfer, current.first) : transfer->buffers[turn % 2],
        .elements = {transfer->part.first + current.first, current.count},
    };
    return true;
}

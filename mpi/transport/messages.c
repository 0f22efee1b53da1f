#include "mpi/transport/messages.h"

#include <stdlib.h>

#include "mpi/context/cache.h"

static struct sb_piece remote_piece(const struct sb_redistribution *move, enum sb_end end,
                                    int64_t chunk, int rank)
{
    return sb_is_remote(move, rank) ? sb_piece_with(move, end, chunk, rank)
                                    : (struct sb_piece){.bytes = 0};
}

static bool fixed_pieces_are_contiguous(const struct sb_redistribution *move)
{
    for (int64_t chunk = 0; chunk < move->chunks; chunk++) {
        for (int rank = 0; rank < move->context->ranks; rank++) {
            struct sb_piece piece = remote_piece(move, SB_FIXED, chunk, rank);
            if (piece.bytes > 0 &&
                piece.bytes != sb_region_span(&piece.region) * move->spec.fixed.element_bytes)
                return false;
        }
    }
    return move->spec.fixed.batch == 1;
}

static bool may_lie_in_fixed(const struct sb_redistribution *move, enum sb_message_memory memory)
{
    if (memory == SB_CACHED_MEMORY)
        return move->spec.fixed_is_cached || move->context->device->is_host;
    return memory == SB_DEVICE_MEMORY;
}

char *sb_list_messages(const struct sb_redistribution *move, struct sb_messages *messages,
                       enum sb_end end, int64_t chunk)
{
    const struct sb_array *fixed = &move->spec.fixed;
    int64_t offset = 0;
    for (int rank = 0; rank < move->context->ranks; rank++) {
        struct sb_piece piece = remote_piece(move, end, chunk, rank);
        if (!messages->is_packed[end] && piece.bytes > 0)
            offset = sb_region_offset(&fixed->region, &piece.region) * fixed->element_bytes;
        messages->list[rank] = (struct sb_range){offset, piece.bytes};
        offset += piece.bytes;
    }
    return messages->is_packed[end] ? messages->slots[end][chunk % SB_SLOTS] : fixed->data;
}

static void measure_end(const struct sb_redistribution *move, struct sb_messages *messages,
                        enum sb_end end)
{
    for (int64_t chunk = 0; chunk < move->chunks; chunk++) {
        sb_list_messages(move, messages, end, chunk);
        for (int rank = 0; rank < move->context->ranks; rank++) {
            struct sb_range bytes = messages->list[rank];
            if (bytes.count == 0)
                continue;
            messages->reach[end] = sb_max(messages->reach[end], bytes.first + bytes.count);
            messages->divisor[end] = sb_common_divisor(sb_common_divisor(bytes.count, bytes.first),
                                                       messages->divisor[end]);
        }
    }
}

static char *allocate(const struct sb_context *context, enum sb_message_memory memory,
                      int64_t bytes)
{
    if (memory == SB_CACHED_MEMORY)
        return sb_take_cached_buffer(context, bytes);
    return memory == SB_PINNED_MEMORY ? sb_device_allocate_pinned(context->device, bytes)
                                      : sb_device_allocate(context->device, bytes);
}

static void release(const struct sb_context *context, enum sb_message_memory memory, char *slot)
{
    if (memory == SB_CACHED_MEMORY)
        sb_return_cached_buffer(context, slot);
    else if (memory == SB_PINNED_MEMORY)
        sb_device_release_pinned(context->device, slot);
    else
        sb_device_release(context->device, slot);
}

void sb_open_messages(const struct sb_redistribution *move, struct sb_messages *messages,
                      enum sb_message_memory memory)
{
    const struct sb_context *context = move->context;
    *messages = (struct sb_messages){
        .memory = memory,
        .is_packed = {true, !may_lie_in_fixed(move, memory) || !fixed_pieces_are_contiguous(move)},
        .list = sb_calloc(sb_error_of(context), context->ranks, sizeof *messages->list),
    };
    for (enum sb_end end = 0; messages->list && end < SB_ENDS; end++) {
        measure_end(move, messages, end);
        for (int slot = 0; messages->is_packed[end] && slot < sb_min(SB_SLOTS, move->chunks);
             slot++)
            messages->slots[end][slot] = allocate(context, memory, messages->reach[end]);
    }
}

void sb_close_messages(const struct sb_redistribution *move, struct sb_messages *messages)
{
    for (enum sb_end end = 0; end < SB_ENDS; end++) {
        for (int slot = 0; slot < SB_SLOTS; slot++)
            release(move->context, messages->memory, messages->slots[end][slot]);
    }
    free(messages->list);
}

void sb_locate_messages(struct sb_redistribution *move, void *state, enum sb_end end, int64_t chunk)
{
    const struct sb_messages *messages = state;
    char *place = messages->slots[end][chunk % SB_SLOTS];
    for (int rank = 0; messages->is_packed[end] && rank < move->context->ranks; rank++) {
        struct sb_piece piece = remote_piece(move, end, chunk, rank);
        if (piece.bytes == 0)
            continue;
        sb_add_endpoint(move, (struct sb_endpoint){rank, piece, sb_packed_view(move, place, &piece),
                                                   messages->memory == SB_PINNED_MEMORY});
        place += piece.bytes;
    }
}

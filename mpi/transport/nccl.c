/* One group of NCCL's sends and receives for each chunk. They wait in the device's queues, so the
 * host does not block between chunks. */
#include <stdlib.h>
#include <string.h>

#include "mpi/context/cache.h"
#include "mpi/transport/carriers.h"
#include "mpi/transport/messages.h"

/* NCCL would refuse only the ranks that share a GPU, and could leave the others waiting. */
static void refuse_shared_gpus(const struct sb_context *context)
{
    struct sb_nccl_name mine = context->device->ops->nccl->name_gpu(context->device);
    struct sb_nccl_name *all = sb_context_gather(context, &mine, sizeof mine);
    for (int rank = 0; all && rank < context->rank; rank++) {
        if (memcmp(&all[rank], &mine, sizeof mine) == 0)
            sb_set_error(sb_error_of(context), SB_UNAVAILABLE,
                         "NCCL needs a GPU for each rank, and ranks %d and %d share one", rank,
                         context->rank);
    }
    free(all);
}

enum sb_status sb_start_nccl(const struct sb_context *context)
{
    const struct sb_nccl_ops *ops = context->device->ops->nccl;
    if (!sb_context_true_on_all(context, ops != NULL) || !ops)
        return sb_set_error(sb_error_of(context), SB_UNAVAILABLE,
                            "splitbox was built without NCCL");
    if (context->ranks == 1 || context->cache->nccl)
        return SB_OK;
    refuse_shared_gpus(context);
    if (sb_context_agree(context) != SB_OK)
        return sb_error_of(context)->status;

    struct sb_nccl *nccl = ops->load(context->device);
    struct sb_nccl_name name = {{0}};
    if (nccl && context->rank == 0)
        name = ops->name_communicator(nccl);
    sb_context_broadcast(context, &name, sizeof name);
    if (sb_context_agree(context) == SB_OK)
        ops->join(nccl, &name, context->rank, context->ranks);
    if (sb_context_agree(context) == SB_OK) {
        context->cache->nccl = nccl;
        context->cache->nccl_ops = ops;
    } else if (nccl) {
        ops->close(nccl);
    }
    return sb_error_of(context)->status;
}

struct group {
    struct sb_messages messages;
    struct sb_nccl_message list[]; /* Two for each rank. */
};

static void *open_group(struct sb_redistribution *move)
{
    size_t bytes = sizeof(struct group) + sizeof(struct sb_nccl_message) * 2 * move->context->ranks;
    struct group *self = sb_calloc(sb_error_of(move->context), 1, (int64_t)bytes);
    if (self)
        sb_open_messages(move, &self->messages, SB_DEVICE_MEMORY);
    return self;
}

static void close_group(struct sb_redistribution *move, void *state)
{
    sb_close_messages(move, &((struct group *)state)->messages);
    free(state);
}

/* The group goes to the queue that unpacks, so it cannot overwrite a slot that is still in use. */
static void carry(struct sb_redistribution *move, void *state, int64_t chunk)
{
    struct group *self = state;
    const struct sb_context *context = move->context;
    int count = 0;
    for (enum sb_end end = 0; end < SB_ENDS; end++) {
        char *memory = sb_list_messages(move, &self->messages, end, chunk);
        for (int rank = 0; rank < context->ranks; rank++) {
            struct sb_range bytes = self->messages.list[rank];
            if (bytes.count > 0)
                self->list[count++] = (struct sb_nccl_message){memory + bytes.first, bytes.count,
                                                               move->holdings[rank].original_rank,
                                                               end == sb_sending_end(move)};
        }
    }
    const struct sb_device *device = context->device;
    sb_device_queue_wait(device, SB_INBOUND, move->filled[chunk % SB_SLOTS]);
    context->cache->nccl_ops->exchange(context->cache->nccl, SB_INBOUND, self->list, count);
    sb_device_queue_wait(device, SB_OUTBOUND, sb_device_mark(device, SB_INBOUND));
}

static void check(struct sb_redistribution *move, void *state)
{
    (void)state;
    move->context->cache->nccl_ops->check(move->context->cache->nccl);
}

const struct sb_carrier sb_nccl_carrier = {
    .name = "nccl",
    .open = open_group,
    .locate = sb_locate_messages,
    .carry = carry,
    .settle = check,
    .close = close_group,
};

#include "mpi/context/cache.h"

#include <stdlib.h>

/* CUDA packs smaller allocations into one block of this size, and IPC maps the whole block. */
#define GPU_BLOCK (2 * SB_MIB)

struct sb_cached_buffer {
    const struct sb_device *device;
    void *memory;
    int64_t bytes;
    bool is_taken;
    struct sb_cached_buffer *next;
};

static struct sb_cached_buffer *add_buffer(const struct sb_context *context, int64_t bytes)
{
    const struct sb_device *device = context->device;
    bytes = device->kind == SB_GPU ? sb_round_up(bytes, GPU_BLOCK) : bytes;
    struct sb_cached_buffer *buffer = sb_calloc(device->error, 1, sizeof *buffer);
    void *memory = buffer ? sb_device_allocate(device, bytes) : NULL;
    if (!memory) {
        free(buffer);
        return NULL;
    }
    *buffer = (struct sb_cached_buffer){device, memory, bytes, .next = context->cache->buffers};
    return context->cache->buffers = buffer;
}

void *sb_take_cached_buffer(const struct sb_context *context, int64_t bytes)
{
    if (context->device->is_host || bytes == 0)
        return sb_device_allocate(context->device, bytes);
    struct sb_cached_buffer *best = NULL;
    int64_t largest = 0;
    for (struct sb_cached_buffer *buffer = context->cache->buffers; buffer; buffer = buffer->next) {
        if (buffer->is_taken)
            continue;
        largest = sb_max(largest, buffer->bytes);
        if (buffer->bytes >= bytes && (!best || buffer->bytes < best->bytes))
            best = buffer;
    }
    /* Sizes double, so that ever larger plans do not each leave their own buffers behind. */
    if (!best)
        best = add_buffer(context, sb_max(bytes, 2 * largest));
    if (!best)
        return NULL;
    best->is_taken = true;
    return best->memory;
}

void sb_return_cached_buffer(const struct sb_context *context, void *memory)
{
    if (context->device->is_host) {
        sb_device_release(context->device, memory);
        return;
    }
    for (struct sb_cached_buffer *buffer = context->cache->buffers; buffer; buffer = buffer->next)
        buffer->is_taken &= buffer->memory != memory;
}

void sb_move_cached_buffers(const struct sb_context *to, const struct sb_context *from)
{
    for (struct sb_cached_buffer **link = &from->cache->buffers;
         *link && to->cache != from->cache;) {
        struct sb_cached_buffer *buffer = *link;
        if (buffer->is_taken) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        buffer->device = to->device;
        buffer->next = to->cache->buffers;
        to->cache->buffers = buffer;
    }
}

void sb_release_cache(struct sb_transport_cache *cache)
{
    if (cache->nccl)
        cache->nccl_ops->close(cache->nccl);
    while (cache->buffers) {
        struct sb_cached_buffer *buffer = cache->buffers;
        cache->buffers = buffer->next;
        sb_device_release(buffer->device, buffer->memory);
        free(buffer);
    }
    *cache = (struct sb_transport_cache){0};
}

#include "src/run/owner.h"

#include <stdlib.h>

#include "src/base/allocation.h"

struct sb_owned_resource {
    void *thing;
    void (*release)(void *thing);
    struct sb_owned_resource *earlier;
};

void sb_own(struct sb_owner *owner, void *thing, void (*release)(void *thing))
{
    struct sb_owned_resource *resource = sb_allocate(sizeof *resource);
    *resource = (struct sb_owned_resource){thing, release, owner->last};
    owner->last = resource;
}

void sb_release_owned(struct sb_owner *owner)
{
    while (owner->last) {
        struct sb_owned_resource *resource = owner->last;
        owner->last = resource->earlier;
        resource->release(resource->thing);
        free(resource);
    }
}

struct allocation {
    const struct sb_device *device;
    void (*release)(const struct sb_device *device, void *memory);
    void *memory;
};

static void release_allocation(void *thing)
{
    struct allocation *allocation = thing;
    allocation->release(allocation->device, allocation->memory);
    free(allocation);
}

static void *own_allocation(struct sb_owner *owner, struct allocation allocation)
{
    struct allocation *kept = sb_allocate(sizeof *kept);
    *kept = allocation;
    sb_own(owner, kept, release_allocation);
    return allocation.memory;
}

void *sb_own_memory(struct sb_owner *owner, const struct sb_device *device, int64_t bytes)
{
    return own_allocation(
        owner, (struct allocation){device, sb_device_release, sb_device_allocate(device, bytes)});
}

void *sb_own_pinned(struct sb_owner *owner, const struct sb_device *device, int64_t bytes)
{
    return own_allocation(owner, (struct allocation){device, sb_device_release_pinned,
                                                     sb_device_allocate_pinned(device, bytes)});
}

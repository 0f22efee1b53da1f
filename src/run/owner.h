/* The owner of what a step has opened or allocated. It releases all of that when the step ends or
 * is refused, so commands and methods have no clean-up code. Nothing here is collective. */
#ifndef SB_RUN_OWNER_H
#define SB_RUN_OWNER_H

#include "kernels/base/device.h"

/* A zeroed owner has no resources. */
struct sb_owner {
    struct sb_owned_resource *last;
};

/* Hands `thing` over to the owner, which will call `release` on it. */
void sb_own(struct sb_owner *owner, void *thing, void (*release)(void *thing));

/* These allocate memory that the owner will free. */
void *sb_own_memory(struct sb_owner *owner, const struct sb_device *device, int64_t bytes);
void *sb_own_pinned(struct sb_owner *owner, const struct sb_device *device, int64_t bytes);

/* Releases every resource, the newest first. It is collective if a resource's `release` is. */
void sb_release_owned(struct sb_owner *owner);

#endif

/* Takes the place of the CUDA back end in a build without it. */
#include <stddef.h>

#include "kernels/cuda/gpu.h"

struct sb_gpu sb_gpu_open(int index, struct sb_error *error)
{
    (void)index;
    (void)error;
    return (struct sb_gpu){.device = NULL, .problem = "this splitbox was built without CUDA"};
}

/* These take an open GPU, and so are never called. */

void sb_gpu_close(const struct sb_device *device)
{
    (void)device;
}

int64_t sb_gpu_free_bytes(const struct sb_device *device)
{
    (void)device;
    return 0;
}

int sb_gpu_enter(const struct sb_device *device)
{
    (void)device;
    return 0;
}

void sb_gpu_leave(int entered)
{
    (void)entered;
}

bool sb_gpu_holds(const struct sb_device *device, const void *address)
{
    (void)device;
    (void)address;
    return false;
}

void sb_gpu_wait_for_card(const struct sb_device *device)
{
    (void)device;
}

void sb_gpu_follow(const struct sb_device *device, void *stream)
{
    (void)device;
    (void)stream;
}

void sb_gpu_precede(const struct sb_device *device, void *stream)
{
    (void)device;
    (void)stream;
}

struct sb_text sb_gpu_version(void)
{
    return (struct sb_text){""};
}

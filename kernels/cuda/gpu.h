/* Opens a GPU as a struct sb_device, and lets it work beside a caller's own CUDA code. A build
 * without CUDA has these functions too, but never opens a GPU. */
#ifndef SB_GPU_H
#define SB_GPU_H

#include "kernels/base/device.h"

enum { SB_CURRENT_GPU = -1 };

struct sb_gpu {
    const struct sb_device *device; /* It is NULL if no GPU opened, and `problem` then says why. */
    const char *problem;            /* A constant string, which is not to be freed. */
    bool has_driver;
    char uuid[16];
    int64_t bytes; /* The size of the GPU's memory, whether free or not. */
};

/* Opens a GPU. With SB_CURRENT_GPU, that is the thread's current one. Otherwise it is number
 * `index` modulo the number of visible GPUs, which becomes the current one. The device has queues
 * of its own, and records its later failures in `error`. */
struct sb_gpu sb_gpu_open(int index, struct sb_error *error);
void sb_gpu_close(const struct sb_device *device);

int64_t sb_gpu_free_bytes(const struct sb_device *device);

/* Makes the device's GPU the current one, and returns what sb_gpu_leave() needs to restore the
 * previous one. */
int sb_gpu_enter(const struct sb_device *device);
void sb_gpu_leave(int entered);

/* Returns whether the address lies in this GPU's memory, or in managed memory. */
bool sb_gpu_holds(const struct sb_device *device, const void *address);

/* Makes the host wait for all work on the GPU, in any stream. */
void sb_gpu_wait_for_card(const struct sb_device *device);

/* sb_gpu_follow() makes the queue SB_COMPUTE wait for the work that is now in a caller's CUDA
 * stream. sb_gpu_precede() makes the stream wait for the work that is now in SB_COMPUTE. */
void sb_gpu_follow(const struct sb_device *device, void *stream);
void sb_gpu_precede(const struct sb_device *device, void *stream);

/* Names the libraries and architectures of the CUDA back end. The text is empty in a build without
 * CUDA. */
struct sb_text sb_gpu_version(void);

#endif

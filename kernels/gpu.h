/* Finding a GPU. A build without CUDA has these functions too, and finds none. */
#ifndef SB_GPU_H
#define SB_GPU_H

#include "kernels/base/text.h"
#include "kernels/device.h"

struct sb_gpu {
    const struct sb_device *device; /* NULL if none opened; `problem` then says why. */
    const char *problem;
    bool has_driver;
    char uuid[16];
};

/* Opens card `index` modulo the visible ones. A process keeps the first card that it opens. */
struct sb_gpu sb_gpu_open(int index);

/* Free memory of the open card. */
int64_t sb_gpu_free_bytes(void);

/* The libraries and architectures of the CUDA back end; empty if it was not built. */
struct sb_text sb_gpu_version(void);

#endif

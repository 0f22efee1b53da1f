/* The CPU back end: FFTW and OpenMP. */
#ifndef SB_CPU_H
#define SB_CPU_H

#include "kernels/base/device.h"

extern const struct sb_device_ops sb_cpu_ops;

/* Initialises a struct sb_device that records its failures in `sink`. */
#define SB_CPU_DEVICE(sink)                                                                        \
    {                                                                                              \
        .ops = &sb_cpu_ops, .kind = SB_CPU, .name = "FFTW", .is_host = true, .error = (sink)       \
    }

/* A loop that touches fewer bytes is not worth waking the OpenMP threads for. */
#define SB_PARALLEL_BYTES (256 * SB_KIB)

/* Allocates memory that shares no page with any other allocation. The OpenMP threads have already
 * touched its pages. The caller releases it with free(). */
void *sb_cpu_allocate_pages(struct sb_error *error, int64_t bytes);

/* Copies within host memory, with all threads. The addresses may have any alignment. */
void sb_cpu_copy(struct sb_copy copy);

const char *sb_fftw_version(void);

#endif

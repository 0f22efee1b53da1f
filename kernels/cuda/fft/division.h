/* Divides a transform on one GPU into passes. Splitbox's own kernels take the axes that they can,
 * with one pass for each axis and no work area. cuFFT takes the other axes. */
#ifndef SB_CUDA_DIVISION_H
#define SB_CUDA_DIVISION_H

#include "kernels/cuda/fft/tiling.h"

/* A pass transforms one axis. A pass by cuFFT may also transform all the later axes. */
struct sb_gpu_pass {
    struct sb_fft_spec spec;
    /* For columns, which have a stride, this is the number of matrices. For rows, it is the number
     * of rows that belong to one transform. */
    int64_t matrices;
    struct sb_tiling tiling;
};

/* Returns whether splitbox's own kernels run the pass, and not cuFFT. */
static inline bool sb_is_own(const struct sb_gpu_pass *pass)
{
    return pass->tiling.radices.count > 0;
}

/* The passes are in the order of their axes. */
struct sb_division {
    int count;
    struct sb_gpu_pass passes[SB_MAX_DIMS];
};

struct sb_division sb_divide(const struct sb_gpu_limits *limits, const struct sb_fft_spec *spec);

/* Returns the largest work area that any of cuFFT's passes needs. `cufft_bytes` gives the size for
 * one pass. */
int64_t sb_division_work_bytes(const struct sb_device *device, const struct sb_division *division,
                               int64_t (*cufft_bytes)(const struct sb_device *device,
                                                      const struct sb_fft_spec *spec));

#endif

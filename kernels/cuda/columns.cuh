/* Transforms along an axis other than the last, by a kernel of our own, for the lengths at which it
 * is faster than cuFFT's. It needs no work area. */
#ifndef SB_CUDA_COLUMNS_CUH
#define SB_CUDA_COLUMNS_CUH

#include "kernels/cuda/runtime.cuh"

/* The first `width` columns of each of `matrices` matrices of [length][stride] complex numbers. */
struct sb_columns {
    int64_t matrices, length, width, stride;
};

bool sb_cuda_takes_columns(const struct sb_device *device, enum sb_precision precision,
                           sb_columns columns);

/* Comes before the first transform of such columns. */
void sb_cuda_prepare_columns(const struct sb_device *device, sb_columns columns);

/* Unscaled, in SB_COMPUTE. `out` is laid out as `in`, and may be the same. */
void sb_cuda_transform_columns(const struct sb_device *device, sb_columns columns,
                               enum sb_direction direction, void *in, void *out);

#endif

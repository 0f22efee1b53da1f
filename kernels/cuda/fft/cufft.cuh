/* The transforms that are left to cuFFT. They have 64-bit sizes, and the caller owns their work
 * area. */
#ifndef SB_CUDA_CUFFT_CUH
#define SB_CUDA_CUFFT_CUH

#include <cufft.h>

#include "kernels/cuda/runtime.cuh"

/* Returns the size of the work area, or SB_CANNOT_PLAN. */
int64_t sb_cufft_work_bytes(const sb_device *device, const sb_fft_spec *spec);

/* Makes a plan, or returns false. After a failure there is nothing to destroy. */
bool sb_cufft_create(const sb_device *device, const sb_fft_spec *spec, void *work,
                     cufftHandle *plan);
void sb_cufft_run(const sb_device *device, const sb_fft_spec *spec, cufftHandle plan,
                  const sb_fft_call *call);
void sb_cufft_destroy(const sb_device *device, cufftHandle plan);

#endif

/* One source for a pointwise kernel on both devices and in both precisions.
 *
 * A subject keeps its kernels in one file, in the common subset of C and C++:
 *
 *     SB_POINT void SB_NAME(scale_at)(struct scale a, int64_t i) { ... }
 *     SB_KERNEL(scale)
 *
 * Its .c file and its .cu file each name that file in SB_POINTS and include both_precisions.h. The
 * .c file then has scale_single() and scale_double(), which take (device, arguments, count) and run
 * the kernel in SB_COMPUTE for every index below the count. Indices must not depend on each other.
 */
#ifndef SB_LAUNCH_H
#define SB_LAUNCH_H

#define SB_PASTE(a, b) a##b
#define SB_JOIN(a, b) SB_PASTE(a, b)
#define SB_NAME(name) SB_JOIN(name, SB_SUFFIX)

#ifdef __CUDACC__

#include "kernels/cuda/runtime.cuh"

enum { SB_POINT_THREADS = 256 };

#define SB_POINT static __device__ __forceinline__

#define SB_KERNEL(name)                                                                            \
    static __global__ void SB_NAME(name)(struct name a, int64_t count)                             \
    {                                                                                              \
        int64_t step = (int64_t)gridDim.x * blockDim.x;                                            \
        for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step)     \
            SB_NAME(name##_at)(a, i);                                                              \
    }                                                                                              \
    extern "C" void SB_NAME(sb_cuda_##name)(struct name a, int64_t count)                          \
    {                                                                                              \
        unsigned blocks = sb_cuda_blocks(sb_ceil_div(count, SB_POINT_THREADS));                    \
        SB_NAME(name)<<<blocks, SB_POINT_THREADS, 0, sb_cuda_stream(SB_COMPUTE)>>>(a, count);      \
        sb_cuda_check(cudaGetLastError(), "launching " #name);                                     \
    }

#else

#include "kernels/device.h"

enum { SB_PARALLEL_POINTS = 32768 };

#define SB_POINT static inline

#if SB_HAVE_CUDA
#define SB_RUN_ON_GPU(launcher, a, count) launcher(a, count)
#else
#define SB_RUN_ON_GPU(launcher, a, count) __builtin_unreachable()
#endif

// clang-format off
#define SB_KERNEL(name)                                                                            \
    void SB_NAME(sb_cuda_##name)(struct name a, int64_t count);                                    \
    static void SB_NAME(name)(const struct sb_device *device, struct name a, int64_t count)        \
    {                                                                                              \
        if (device->kind == SB_GPU) {                                                              \
            SB_RUN_ON_GPU(SB_NAME(sb_cuda_##name), a, count);                                      \
            return;                                                                                \
        }                                                                                          \
        _Pragma("omp parallel for simd firstprivate(a) if(parallel: count >= SB_PARALLEL_POINTS)") \
        for (int64_t i = 0; i < count; i++)                                                        \
            SB_NAME(name##_at)(a, i);                                                              \
    }
// clang-format on

#endif
#endif

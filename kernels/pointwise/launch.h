/* Macros that make a pointwise kernel for both devices and both precisions from one source. A
 * pointwise kernel calls one function for every index, and the calls must not depend on each other.
 *
 * Each subject keeps its kernels in one header, in the common subset of C and C++. For example:
 *
 *     SB_POINT void SB_NAME(scale_at)(struct scale a, int64_t i) { ... }
 *     SB_KERNEL(scale)
 *
 * The subject's .c file and its .cu file each define SB_POINTS as the name of that header, and
 * include both_precisions.h. The .c file then has the launchers scale_single() and scale_double().
 * They take (device, arguments, count), and run the kernel in the queue SB_COMPUTE for every index
 * below the count. A header for only one precision defines SB_SUFFIX as empty.
 *
 * There are further forms:
 *
 * - SB_GRID_KERNEL(name) calls name_at(a, plane, y, z) for every element that `a->grid` holds. Its
 *   launcher takes (device, arguments).
 * - SB_SCATTER_KERNEL(name) is the same, but is not vectorised on the CPU. So its calls may add
 *   into shared places.
 * - The forms that end in _OF also take the name of the struct of arguments, so that several
 *   kernels can share one struct.
 * - SB_ATOMIC_KERNEL_OF is SB_KERNEL_OF without vectorising, for calls that add into shared
 *   places. */
#ifndef SB_LAUNCH_H
#define SB_LAUNCH_H

#include "kernels/base/grid.h"

#define SB_PASTE(a, b) a##b
#define SB_JOIN(a, b) SB_PASTE(a, b)
#define SB_NAME(name) SB_JOIN(name, SB_SUFFIX)

#ifdef __CUDACC__

#include "kernels/cuda/runtime.cuh"

enum { SB_ON_GPU = 1, SB_POINT_THREADS = 256 };

/* A .cu file may define this macro first. A limit on the registers lets more blocks run at once. */
#ifndef SB_GRID_BOUNDS
#define SB_GRID_BOUNDS __launch_bounds__(SB_POINT_THREADS)
#endif

#define SB_KERNEL_OF(type, name)                                                                   \
    static __global__ void SB_NAME(name)(struct type a, int64_t count)                             \
    {                                                                                              \
        int64_t step = (int64_t)gridDim.x * blockDim.x;                                            \
        for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step)     \
            SB_NAME(name##_at)(a, i);                                                              \
    }                                                                                              \
    extern "C" void SB_NAME(sb_cuda_##name)(const struct sb_device *device, struct type a,         \
                                            int64_t count)                                         \
    {                                                                                              \
        unsigned blocks = sb_cuda_blocks(device, sb_ceil_div(count, SB_POINT_THREADS));            \
        SB_NAME(name)<<<blocks, SB_POINT_THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(a,      \
                                                                                           count); \
        sb_cuda_check(device, cudaGetLastError(), "launching " #name);                             \
    }

#define SB_ATOMIC_KERNEL_OF(type, name) SB_KERNEL_OF(type, name)

/* A thread keeps one y and z while it walks through the planes, so it needs to divide only once. */
#define SB_SCATTER_KERNEL_OF(type, name)                                                           \
    static __global__ void SB_GRID_BOUNDS SB_NAME(name)(const struct type a)                       \
    {                                                                                              \
        int64_t place = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;                            \
        if (place >= (int64_t)a.grid.count[1] * a.grid.count[2])                                   \
            return;                                                                                \
        int y = (int)(place / a.grid.count[2]), z = (int)(place % a.grid.count[2]);                \
        for (int64_t plane = blockIdx.y; plane < a.grid.items * a.grid.count[0];                   \
             plane += gridDim.y)                                                                   \
            SB_NAME(name##_at)(&a, plane, y, z);                                                   \
    }                                                                                              \
    extern "C" void SB_NAME(sb_cuda_##name)(const struct sb_device *device, const struct type *a)  \
    {                                                                                              \
        dim3 blocks = sb_cuda_grid_blocks(device, &a->grid);                                       \
        if (blocks.x > 0 && blocks.y > 0)                                                          \
            SB_NAME(name)<<<blocks, SB_POINT_THREADS, 0, sb_cuda_stream(device, SB_COMPUTE)>>>(    \
                *a);                                                                               \
        sb_cuda_check(device, cudaGetLastError(), "launching " #name);                             \
    }

#define SB_GRID_KERNEL_OF(type, name) SB_SCATTER_KERNEL_OF(type, name)

static inline dim3 sb_cuda_grid_blocks(const struct sb_device *device, const struct sb_grid *grid)
{
    int64_t across = sb_ceil_div((int64_t)grid->count[1] * grid->count[2], SB_POINT_THREADS);
    int64_t deep = sb_ceil_div(sb_cuda_blocks(device, INT64_MAX), sb_max(1, across));
    return dim3((unsigned)across,
                (unsigned)sb_min(sb_min(deep, UINT16_MAX), grid->items * grid->count[0]));
}

#else

#include "kernels/base/device.h"

enum { SB_ON_GPU = 0, SB_PARALLEL_POINTS = 32768 };

#if SB_HAVE_CUDA
#define SB_RUN_ON_GPU(call) call
#define SB_GPU_FUNCTION(name) name
#else
#define SB_RUN_ON_GPU(call) __builtin_unreachable()
#define SB_GPU_FUNCTION(name) 0
#endif

// clang-format off
#define SB_INDEX_KERNEL(type, name, loop_pragma)                                                   \
    void SB_NAME(sb_cuda_##name)(const struct sb_device *device, struct type a, int64_t count);    \
    static void SB_NAME(name)(const struct sb_device *device, struct type a, int64_t count)        \
    {                                                                                              \
        if (device->kind == SB_GPU) {                                                              \
            SB_RUN_ON_GPU(SB_NAME(sb_cuda_##name)(device, a, count));                              \
            return;                                                                                \
        }                                                                                          \
        _Pragma(loop_pragma)                                                                       \
        for (int64_t i = 0; i < count; i++)                                                        \
            SB_NAME(name##_at)(a, i);                                                              \
    }

#define SB_KERNEL_OF(type, name) SB_INDEX_KERNEL(type, name,                                       \
    "omp parallel for simd firstprivate(a) if(parallel: count >= SB_PARALLEL_POINTS)")
#define SB_ATOMIC_KERNEL_OF(type, name) SB_INDEX_KERNEL(type, name,                                \
    "omp parallel for firstprivate(a) if(count >= SB_PARALLEL_POINTS)")

#define SB_ROW_KERNEL(type, name, loop_pragma)                                                     \
    void SB_NAME(sb_cuda_##name)(const struct sb_device *device, const struct type *a);            \
    SB_WIDE_LOOP static void SB_NAME(name##_row)(const struct type a, int64_t plane, int y)        \
    {                                                                                              \
        loop_pragma /* NOLINT(bugprone-macro-parentheses) */                                       \
        for (int z = 0; z < a.grid.count[2]; z++)                                                  \
            SB_NAME(name##_at)(&a, plane, y, z);                                                   \
    }                                                                                              \
    static void SB_NAME(name)(const struct sb_device *device, const struct type *a)                \
    {                                                                                              \
        if (device->kind == SB_GPU) {                                                              \
            SB_RUN_ON_GPU(SB_NAME(sb_cuda_##name)(device, a));                                     \
            return;                                                                                \
        }                                                                                          \
        _Pragma("omp parallel for collapse(2)")                                                    \
        for (int64_t plane = 0; plane < a->grid.items * a->grid.count[0]; plane++)                 \
            for (int y = 0; y < a->grid.count[1]; y++)                                             \
                SB_NAME(name##_row)(*a, plane, y);                                                 \
    }

#define SB_GRID_KERNEL_OF(type, name) SB_ROW_KERNEL(type, name, SB_INDEPENDENT)
#define SB_SCATTER_KERNEL_OF(type, name) SB_ROW_KERNEL(type, name, )
// clang-format on

#endif

#define SB_KERNEL(name) SB_KERNEL_OF(name, name)
#define SB_GRID_KERNEL(name) SB_GRID_KERNEL_OF(name, name)
#define SB_SCATTER_KERNEL(name) SB_SCATTER_KERNEL_OF(name, name)

/* Adds `term` to `*sum` atomically, and returns the previous value of the sum. */
SB_DEVICE_POINT int64_t sb_add_atomically(int64_t *sum, int64_t term)
{
#ifdef __CUDACC__
    return (int64_t)atomicAdd((unsigned long long *)sum, (unsigned long long)term);
#else
    return __atomic_fetch_add(sum, term, __ATOMIC_RELAXED);
#endif
}

#endif

/* Memory access and barriers for the FFT kernels. These functions reach global memory, the block's
 * own shared memory, and the shared memory of the other blocks in its cluster.
 *
 * A cluster is a group of blocks that run at the same time and can reach each other's shared
 * memory. Before compute capability 9.0 there are no clusters, so a block is always alone. */
#ifndef SB_CUDA_BLOCK_CUH
#define SB_CUDA_BLOCK_CUH

#include <cuda_pipeline.h>

#include "kernels/base/loops.h"

#define SB_DEVICE_METHOD __device__ __forceinline__

SB_DEVICE_POINT char *sb_shared_memory(void)
{
    extern __shared__ double2 sb_tile_memory[];
    return (char *)sb_tile_memory;
}

/* These two functions load from and store to global memory. Telling the compiler that an address is
 * global saves a check at run time. Loaded data must stay in the L2 cache, because a tile shares
 * the cache sectors at its edges with the neighbouring tiles. A stored result is marked to be
 * evicted first. */

template <class C> SB_DEVICE_POINT C sb_load(const C *from)
{
    __builtin_assume(__isGlobal(from));
    return *from;
}

template <class C> SB_DEVICE_POINT void sb_store(C *to, C value)
{
    __stcs(to, value);
}

SB_DEVICE_POINT void sb_prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Waits until the previous kernel of the stream has ended. A kernel may start while the previous
 * one is still running, which hides the time of the launch. So every thread must call this function
 * before it touches the data. */
SB_DEVICE_POINT void sb_await_last_kernel(void)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Starts an asynchronous copy into shared memory. All threads of the block must call it. Both
 * addresses and the size must be multiples of 16 bytes. */
SB_DEVICE_POINT void sb_start_fetching(char *to, const char *from, unsigned bytes)
{
#pragma unroll 1
    for (unsigned at = 16 * threadIdx.x; at < bytes; at += 16 * blockDim.x)
        __pipeline_memcpy_async(to + at, from + at, 16);
    __pipeline_commit();
}

/* Waits for this thread's part of the copy. A barrier must follow before the copy is read. */
SB_DEVICE_POINT void sb_finish_fetching(void)
{
    __pipeline_wait_prior(0);
}

/* Waits for all blocks of the cluster. Without ORDERS_MEMORY, the barrier only shows that all
 * blocks have arrived, and does not make their writes visible. */
template <bool ORDERS_MEMORY> SB_DEVICE_POINT void sb_sync_cluster(void)
{
#if __CUDA_ARCH__ >= 900
    if (ORDERS_MEMORY)
        __cluster_barrier_arrive();
    else
        __cluster_barrier_arrive_relaxed();
    __cluster_barrier_wait();
#endif
}

#if __CUDA_ARCH__ >= 900
SB_DEVICE_POINT unsigned sb_address_in(unsigned block, const void *own)
{
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"((unsigned)__cvta_generic_to_shared(own)), "r"(block));
    return address;
}
#endif

/* These two functions write and read the shared memory of block number `block` of the cluster.
 * `own` is the address of the same element in the calling block's shared memory. */

template <class C> SB_DEVICE_POINT void sb_put_in(unsigned block, C *own, C value)
{
#if __CUDA_ARCH__ >= 900
    if constexpr (sizeof(C) == sizeof(float2))
        asm volatile("st.shared::cluster.v2.f32 [%0], {%1, %2};" ::"r"(sb_address_in(block, own)),
                     "f"(value.x), "f"(value.y));
    else
        asm volatile("st.shared::cluster.v2.f64 [%0], {%1, %2};" ::"r"(sb_address_in(block, own)),
                     "d"(value.x), "d"(value.y));
#endif
}

template <class C> SB_DEVICE_POINT C sb_get_from(unsigned block, const C *own)
{
    C value = {};
#if __CUDA_ARCH__ >= 900
    if constexpr (sizeof(C) == sizeof(float2))
        asm volatile("ld.shared::cluster.v2.f32 {%0, %1}, [%2];"
                     : "=f"(value.x), "=f"(value.y)
                     : "r"(sb_address_in(block, own)));
    else
        asm volatile("ld.shared::cluster.v2.f64 {%0, %1}, [%2];"
                     : "=d"(value.x), "=d"(value.y)
                     : "r"(sb_address_in(block, own)));
#endif
    return value;
}

#endif

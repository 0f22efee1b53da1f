/* As much of CUDA as the FFT kernels use, for a C++ compiler without it. The threads of a cluster
 * take turns between barriers, so the kernels' indices and tables can be tested without a GPU. */
#ifndef SB_CUDA_ON_HOST_H
#define SB_CUDA_ON_HOST_H

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)

struct alignas(8) float2 {
    float x, y;
};

struct alignas(16) double2 {
    double x, y;
};

struct alignas(16) longlong2 {
    long long x, y;
};

static struct {
    unsigned x;
} threadIdx, blockIdx, blockDim;

template <class T> static T __ldg(const T *from)
{
    return *from;
}

static void sincospi(double half_turns, double *sine, double *cosine)
{
    sincos(M_PI * half_turns, sine, cosine);
}

static unsigned __umulhi(unsigned a, unsigned b)
{
    return (unsigned)((uint64_t)a * b >> 32);
}

enum barrier { BLOCK_BARRIER, CLUSTER_BARRIER, THE_END };

static struct {
    std::function<void()> kernel;
    std::vector<std::vector<char>> shared; /* Of each block. */
    std::vector<ucontext_t> threads;
    ucontext_t launcher, *running;
    barrier reached;
} cluster;

static void wait_at(barrier kind)
{
    cluster.reached = kind;
    swapcontext(cluster.running, &cluster.launcher);
}

static void __syncthreads()
{
    wait_at(BLOCK_BARRIER);
}

static bool __syncthreads_or(bool vote)
{
    static bool any;
    any = (threadIdx.x > 0 && any) || vote;
    __syncthreads();
    return any;
}

/* These take the place of block.cuh. */
#define SB_CUDA_BLOCK_CUH
#define SB_DEVICE_METHOD

template <class C> static C sb_load(const C *from)
{
    return *from;
}

template <class C> static void sb_store(C *to, C value)
{
    *to = value;
}

static void sb_await_last_kernel()
{
}

static void sb_prefetch(const void *)
{
}

static char *sb_shared_memory()
{
    return cluster.shared[blockIdx.x % cluster.shared.size()].data();
}

static void sb_start_fetching(char *to, const char *from, unsigned bytes)
{
    for (unsigned at = 16 * threadIdx.x; at < bytes; at += 16 * blockDim.x)
        memcpy(to + at, from + at, 16);
}

static void sb_finish_fetching()
{
}

template <bool> static void sb_sync_cluster()
{
    wait_at(CLUSTER_BARRIER);
}

template <class C> static C &place_in(unsigned block, const C *own)
{
    return (C &)cluster.shared.at(block).at((const char *)own - sb_shared_memory());
}

template <class C> static void sb_put_in(unsigned block, C *own, C value)
{
    place_in(block, own) = value;
}

template <class C> static C sb_get_from(unsigned block, const C *own)
{
    return place_in(block, own);
}

/* A block runs on until it must wait for the others. Shared memory is NaN before the block has
 * started and after it has ended. */
static void run_cluster(unsigned first_block, unsigned shares, bool descends)
{
    for (cluster.reached = CLUSTER_BARRIER; cluster.reached != THE_END;) {
        for (unsigned turn = 0; turn < shares; turn++) {
            unsigned share = descends ? shares - 1 - turn : turn;
            blockIdx.x = first_block + share;
            do {
                for (unsigned i = 0; i < blockDim.x; i++) {
                    threadIdx.x = descends ? blockDim.x - 1 - i : i;
                    cluster.running = &cluster.threads[share * blockDim.x + threadIdx.x];
                    swapcontext(&cluster.launcher, cluster.running);
                }
            } while (cluster.reached == BLOCK_BARRIER);
            if (cluster.reached == THE_END)
                std::fill(cluster.shared[share].begin(), cluster.shared[share].end(), -1);
        }
    }
}

/* Returns whether the blocks kept within their shared memory. */
static bool launch_on_host(unsigned blocks, unsigned shares, unsigned threads, size_t shared_bytes,
                           std::function<void()> kernel)
{
    enum { STACK = 32768, GUARD = 4096 };
    std::unique_ptr<char[]> stacks(new char[(size_t)shares * threads * STACK]);
    cluster.kernel = kernel;
    cluster.threads.resize(shares * threads);
    blockDim.x = threads;
    /* A missing barrier shows in only one of the two orders, so launches take turns. */
    static bool is_within, descends;
    descends = !descends;
    static size_t limit;
    is_within = true;
    limit = shared_bytes;
    for (unsigned first = 0; first < blocks; first += shares) {
        cluster.shared.assign(shares, std::vector<char>(shared_bytes + GUARD, -1));
        for (size_t i = 0; i < cluster.threads.size(); i++) {
            getcontext(&cluster.threads[i]);
            cluster.threads[i].uc_stack = {&stacks[i * STACK], 0, STACK};
            makecontext(
                &cluster.threads[i],
                [] {
                    cluster.kernel();
                    if (threadIdx.x == (descends ? 0 : blockDim.x - 1))
                        is_within &= std::count(sb_shared_memory() + limit,
                                                sb_shared_memory() + limit + GUARD, -1) == GUARD;
                    wait_at(THE_END);
                },
                0);
        }
        run_cluster(first, shares, descends);
    }
    return is_within;
}

#endif

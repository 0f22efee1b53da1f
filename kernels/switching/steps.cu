/* Camera frames, of 8 or 16 bits, have a kernel that reads each pixel once. All else takes the code
 * of the CPU, and leaves the frames of its windows to the caches. */
#include <type_traits>

#include "kernels/cuda/pack.cuh"
#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/switching/steps.h"
}

enum { SB_LANES = 1 };

#include "kernels/switching/points.h"

enum { THREADS = 128, WIDTH = 8, AHEAD = 4, BLOCKS_AT_ONCE = 8, LARGEST_RING_BYTES = 48 * SB_KIB };

/* A key is a score above a frame and a sign, so that one minimum finds all three. Frames are
 * counted within laps, which leaves room for the scores of any ring: at most 12 x 65535. */
enum { LAP = 1024, KEY_SHIFT = 11 };

static __global__ void scan_any(const sb_step_search search)
{
    int64_t pixel = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (pixel < search.pixels)
        scan_pixels(&search, pixel, 1);
}

/* Adds pixel `index` of a word to `sum`, times 1 or -1, in one instruction. */
template <typename Pixel>
static __device__ __forceinline__ int add_pixel(int sum, uint32_t word, int index, int8_t sign)
{
    int weights = (uint8_t)sign << 8 * index;
    if constexpr (sizeof(Pixel) == 1)
        asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(weights));
    else if constexpr (std::is_unsigned_v<Pixel>)
        asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(weights));
    else
        sum = __dp2a_lo((int)word, weights, sum);
    return sum;
}

/* One thread's pixels. Their last frames lie in a ring in shared memory. */
template <typename Pixel> struct follower {
    static constexpr int PER_WORD = sizeof(uint32_t) / sizeof(Pixel);
    using pack = sb_pack<uint32_t, WIDTH / PER_WORD>;

    pack *ring;
    int length, oldest, half_width, gap;
    int changes[WIDTH], keys[WIDTH];

    __device__ __forceinline__ pack &older(int age)
    {
        return ring[(oldest + age - (oldest + age >= length ? length : 0)) * THREADS];
    }

    __device__ __forceinline__ void add(pack frame, int8_t sign)
    {
#pragma unroll
        for (int p = 0; p < WIDTH; p++)
            changes[p] = add_pixel<Pixel>(changes[p], frame.at[p / PER_WORD], p % PER_WORD, sign);
    }

    /* Moves the windows on by the frame that enters the later one. */
    __device__ __forceinline__ void slide(pack entering)
    {
        add(older(0), 1);
        add(older(half_width), -1);
        add(older(half_width + gap), -1);
        add(entering, 1);
        older(0) = entering;
        oldest = oldest + 1 == length ? 0 : oldest + 1;
    }

    template <sb_polarity POLARITY> __device__ __forceinline__ void score(int frame)
    {
#pragma unroll
        for (int p = 0; p < WIDTH; p++) {
            if (POLARITY != SB_RISING)
                keys[p] = min(keys[p], changes[p] * (1 << KEY_SHIFT) + 2 * frame);
            if (POLARITY != SB_FALLING)
                keys[p] = min(keys[p], changes[p] * -(1 << KEY_SHIFT) + 2 * frame + 1);
        }
    }
};

template <typename Pixel, sb_polarity POLARITY>
static __global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE)
    scan_camera(const sb_step_search search)
{
    using pack = typename follower<Pixel>::pack;
    extern __shared__ int4 rings[];
    int64_t first = ((int64_t)blockIdx.x * THREADS + threadIdx.x) * WIDTH;
    if (first >= search.pixels)
        return;
    auto frame_at = [&](int64_t t) {
        return (const pack *)((const Pixel *)search.source + first + frame_start(&search, t));
    };
    const int h = search.rule.half_width, gap = search.rule.gap;
    const int64_t end = search.frames.first + search.frames.count;

    follower<Pixel> pixels = {(pack *)rings + threadIdx.x, 2 * h + gap, 0, h, gap, {}, {}};
    for (int age = 0; age < pixels.length; age++)
        pixels.older(age) = {};
    for (int64_t t = search.frames.first - gap - h + 1; t < search.frames.first + h; t++)
        pixels.slide(*frame_at(t));

    for (int64_t lap = search.frames.first; lap < end; lap += LAP) {
        int count = (int)min((int64_t)LAP, end - lap), i = 0;
        int inside = (int)min((int64_t)count, search.stack_frames - h - lap);
        for (int &key : pixels.keys)
            key = INT32_MAX;
        for (const pack *next = frame_at(lap + h); i + AHEAD <= inside; i += AHEAD) {
            pack entering[AHEAD];
#pragma unroll
            for (int k = 0; k < AHEAD; k++, next += search.pixels / WIDTH)
                entering[k] = *next;
#pragma unroll
            for (int k = 0; k < AHEAD; k++) {
                pixels.slide(entering[k]);
                pixels.template score<POLARITY>(i + k);
            }
        }
        for (; i < count; i++) {
            pixels.slide(*frame_at(lap + i + h));
            pixels.template score<POLARITY>(i);
        }
#pragma unroll
        for (int p = 0; p < WIDTH; p++)
            offer_step(&search.best[first + p],
                       {(double)(pixels.keys[p] >> KEY_SHIFT), 0,
                        (uint32_t)(2 * lap + (pixels.keys[p] & (2 * LAP - 1)))});
    }
}

template <typename Pixel>
static bool launch_camera(const sb_device *device, const sb_step_search &search)
{
    int64_t ring_bytes =
        (2 * search.rule.half_width + search.rule.gap) * THREADS * WIDTH * (int64_t)sizeof(Pixel);
    if (search.pixels % WIDTH != 0 || ring_bytes > LARGEST_RING_BYTES)
        return false;
    unsigned blocks = sb_ceil_div(search.pixels, THREADS * WIDTH);
    void (*const kernels[])(sb_step_search) = {scan_camera<Pixel, SB_FALLING>,
                                               scan_camera<Pixel, SB_RISING>,
                                               scan_camera<Pixel, SB_EITHER_WAY>};
    kernels[search.rule
                .polarity]<<<blocks, THREADS, ring_bytes, sb_cuda_stream(device, SB_COMPUTE)>>>(
        search);
    return true;
}

void sb_cuda_search_steps(const sb_device *device, const sb_step_search *search)
{
    bool launched = (search->type == SB_U8_PIXELS && launch_camera<uint8_t>(device, *search)) ||
                    (search->type == SB_U16_PIXELS && launch_camera<uint16_t>(device, *search)) ||
                    (search->type == SB_I16_PIXELS && launch_camera<int16_t>(device, *search));
    if (!launched)
        scan_any<<<sb_ceil_div(search->pixels, THREADS), THREADS, 0,
                   sb_cuda_stream(device, SB_COMPUTE)>>>(*search);
    sb_cuda_check(device, cudaGetLastError(), "launching the search for steps");
}

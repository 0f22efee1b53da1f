/* Camera frames, of 8 or 16 bits, have a kernel that reads each pixel once. All else takes the code
 * of the CPU, and leaves the frames of its windows to the caches. */
#include "kernels/cuda/pack.cuh"
#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/steps/steps.h"
}

enum { SB_LANES = 1 };

#include "kernels/steps/points.h"

enum { THREADS = 128, WIDTH = 8, AHEAD = 4, LARGEST_RING_BYTES = 48 * SB_KIB };

/* A key is a score above a frame and a sign, so that one minimum finds all three. Frames are
 * counted within laps, which leaves room for the scores of any ring. */
enum { LAP = 256, KEY_SHIFT = 9 };

static __global__ void scan_any(const sb_step_search search)
{
    int64_t pixel = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (pixel < search.pixels)
        scan_pixels(&search, pixel, 1);
}

/* One thread's pixels. Their last frames lie in a ring in shared memory. */
template <typename Pixel> struct follower {
    using pack = sb_pack<Pixel, WIDTH>;
    pack *ring;
    int length, oldest, half_width, gap;
    int changes[WIDTH];

    __device__ __forceinline__ pack &older(int age)
    {
        return ring[(oldest + age - (oldest + age >= length ? length : 0)) * THREADS];
    }

    /* Moves the windows on by the frame that enters the later one. */
    __device__ __forceinline__ void slide(pack entering)
    {
        pack leaving = older(0), passing = older(half_width + gap), arriving = older(half_width);
        older(0) = entering;
        oldest = oldest + 1 == length ? 0 : oldest + 1;
#pragma unroll
        for (int p = 0; p < WIDTH; p++)
            changes[p] += entering.at[p] - passing.at[p] - arriving.at[p] + leaving.at[p];
    }
};

template <typename Pixel>
static __global__ void __launch_bounds__(THREADS) scan_camera(const sb_step_search search)
{
    using pack = sb_pack<Pixel, WIDTH>;
    extern __shared__ int4 rings[];
    int64_t first = ((int64_t)blockIdx.x * THREADS + threadIdx.x) * WIDTH;
    if (first >= search.pixels)
        return;
    const Pixel *source = (const Pixel *)search.source + first;
    const int h = search.rule.half_width, gap = search.rule.gap;
    const int64_t end = search.frames.first + search.frames.count;

    follower<Pixel> pixels = {(pack *)rings + threadIdx.x, 2 * h + gap, 0, h, gap, {}};
    for (int age = 0; age < pixels.length; age++)
        pixels.older(age) = {};
    for (int64_t t = search.frames.first - gap - h + 1; t < search.frames.first + h; t++)
        pixels.slide(pack::load(source + frame_start(&search, t)));

    const int negates = search.rule.polarity == SB_RISING;
    const int also_negates = search.rule.polarity != SB_FALLING;
    const int factor = (1 - 2 * negates) * (1 << KEY_SHIFT);
    const int also_factor = (1 - 2 * also_negates) * (1 << KEY_SHIFT);
    for (int64_t lap = search.frames.first; lap < end; lap += LAP) {
        int count = (int)min((int64_t)LAP, end - lap), keys[WIDTH];
        for (int &key : keys)
            key = INT32_MAX;
        for (int i = 0; i < count; i += AHEAD) {
            pack entering[AHEAD];
#pragma unroll
            for (int k = 0; k < AHEAD; k++)
                entering[k] =
                    pack::load(source + frame_start(&search, lap + min(i + k, count - 1) + h));
#pragma unroll
            for (int k = 0; k < AHEAD && i + k < count; k++) {
                pixels.slide(entering[k]);
#pragma unroll
                for (int p = 0; p < WIDTH; p++)
                    keys[p] = min(
                        keys[p], min(pixels.changes[p] * factor + 2 * (i + k) + negates,
                                     pixels.changes[p] * also_factor + 2 * (i + k) + also_negates));
            }
        }
#pragma unroll
        for (int p = 0; p < WIDTH; p++)
            offer_step(&search.best[first + p], {(double)(keys[p] >> KEY_SHIFT), 0,
                                                 (uint32_t)(2 * lap + (keys[p] & (2 * LAP - 1)))});
    }
}

template <typename Pixel> static bool launch_camera(const sb_step_search &search)
{
    int64_t ring_bytes =
        (2 * search.rule.half_width + search.rule.gap) * THREADS * WIDTH * (int64_t)sizeof(Pixel);
    if (search.pixels % WIDTH != 0 || ring_bytes > LARGEST_RING_BYTES)
        return false;
    unsigned blocks = sb_ceil_div(search.pixels, THREADS * WIDTH);
    scan_camera<Pixel><<<blocks, THREADS, ring_bytes, sb_cuda_stream(SB_COMPUTE)>>>(search);
    return true;
}

void sb_cuda_search_steps(const sb_step_search *search)
{
    bool launched = (search->type == SB_U8_PIXELS && launch_camera<uint8_t>(*search)) ||
                    (search->type == SB_U16_PIXELS && launch_camera<uint16_t>(*search)) ||
                    (search->type == SB_I16_PIXELS && launch_camera<int16_t>(*search));
    if (!launched)
        scan_any<<<sb_ceil_div(search->pixels, THREADS), THREADS, 0, sb_cuda_stream(SB_COMPUTE)>>>(
            *search);
    sb_cuda_check(cudaGetLastError(), "launching the search for steps");
}

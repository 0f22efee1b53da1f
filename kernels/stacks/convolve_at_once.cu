/* A separable filter of volumes in one pass over memory. A block marches along z. It filters the
 * columns of each patch into shared memory, and then the rows from there. Each thread adds its four
 * voxels of the slice to the sums, in its registers, of all the slices that they reach. */
#include "kernels/cuda/pack.cuh"
#include "kernels/stacks/march.cuh"

enum { QUAD = 4, RUN = 8, STAGES = 3 };

/* As an argument of the kernel, the weights are constants and take no registers. Those along z are
 * in reverse order. */
struct filter {
    sb_short_taps along[SB_IMAGE_AXES];
};

/* A kernel for up to DEEP_ taps along z and FLAT_ along y and x. Its tile is as large as the
 * registers for the sums allow, with so many BLOCKS_ on a multiprocessor. */
template <int DEEP_, int FLAT_, int WIDTH_, int HEIGHT_, int BLOCKS_> struct tiling {
    static constexpr int DEEP = DEEP_, FLAT = FLAT_, WIDTH = WIDTH_, HEIGHT = HEIGHT_;
    static constexpr int BLOCKS = BLOCKS_, THREADS = WIDTH * HEIGHT / QUAD;
    static constexpr int COLUMNS = WIDTH + FLAT - 1, PITCH = (COLUMNS + QUAD - 1) / QUAD * QUAD;
    static constexpr int SHEET = HEIGHT * PITCH; /* A patch after the filter along y. */
    template <int PACK>
    using ring = sb_patch_ring<float, PACK, HEIGHT + FLAT - 1, COLUMNS, STAGES, THREADS>;
    static_assert(COLUMNS * HEIGHT / RUN <= THREADS, "each run of a column needs a thread");
};

/* Calls add(tap) for each tap below `count`, which is odd or else TAPS - 1. */
template <int TAPS, typename Add>
static __device__ __forceinline__ void for_taps(int count, Add add)
{
    if (count == TAPS) {
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            add(tap);
        return;
    }
#pragma unroll
    for (int tap = 0; tap < TAPS - 1; tap++) {
        if (tap % 2 == 1 && tap >= count)
            return;
        add(tap);
    }
}

template <int TAPS, int FROM_PITCH, int TO_PITCH>
static __device__ __forceinline__ void filter_run(const float *from, const sb_short_taps &taps,
                                                  float *to)
{
    float window[RUN + TAPS - 1], sums[RUN] = {};
#pragma unroll
    for (int i = 0; i < RUN + TAPS - 1; i++)
        window[i] = from[i * FROM_PITCH];
    for_taps<TAPS>(taps.count, [&](int tap) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] += taps.weights[tap] * window[i + tap];
    });
#pragma unroll
    for (int i = 0; i < RUN; i++)
        to[i * TO_PITCH] = sums[i];
}

template <int TAPS>
static __device__ __forceinline__ sb_pack<float, QUAD> filter_quad(const float *from,
                                                                   const sb_short_taps &taps)
{
    constexpr int QUADS = (TAPS + 2 * (QUAD - 1)) / QUAD;
    sb_pack<float, QUAD> window[QUADS], sums = {};
#pragma unroll
    for (int i = 0; i < QUADS; i++)
        window[i] = sb_pack<float, QUAD>::load(from + i * QUAD);
    for_taps<TAPS>(taps.count, [&](int tap) {
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            sums.at[i] += taps.weights[tap] * window[(i + tap) / QUAD].at[(i + tap) % QUAD];
    });
    return sums;
}

/* sums[k] lacks k more slices. Each addition also moves its sum a place on, at no cost. */
template <int TAPS>
static __device__ __forceinline__ void add_slice(const sb_pack<float, QUAD> &voxels,
                                                 const sb_short_taps &taps,
                                                 float (&sums)[TAPS + 1][QUAD])
{
    for_taps<TAPS>(taps.count, [&](int tap) {
#pragma unroll
        for (int i = 0; i < QUAD; i++)
            sums[tap][i] = sums[tap + 1][i] + taps.weights[tap] * voxels.at[i];
    });
}

/* The row has room for so many of the four. */
template <int PACK>
static __device__ __forceinline__ void store_quad(float *to, int room, const float *sums)
{
    if (PACK == QUAD && room > 0)
        sb_pack<float, QUAD>{{sums[0], sums[1], sums[2], sums[3]}}.store(to);
#pragma unroll
    for (int i = 0; i < QUAD; i++) {
        if (PACK < QUAD && i < room)
            to[i] = sums[i];
    }
}

template <typename Tiling, int PACK>
static __global__ void __launch_bounds__(Tiling::THREADS, Tiling::BLOCKS)
    convolve_at_once(const sb_volumes volumes, const sb_march march, const filter taps)
{
    using Ring = typename Tiling::template ring<PACK>;
    extern __shared__ float4 shared[];
    float *sheets = (float *)shared;
    const sb_short_taps &down = taps.along[SB_Y_AXIS], &across = taps.along[SB_X_AXIS];
    const sb_short_taps &deep = taps.along[SB_Z_AXIS];
    const sb_march_tile tile = march.tile(volumes, Tiling::WIDTH, Tiling::HEIGHT);
    const sb_halo_box box = {volumes.front + tile.z + deep.start,
                             volumes.top + tile.y + down.start,
                             tile.x + across.start,
                             tile.slices + deep.count - 1,
                             Tiling::HEIGHT + down.count - 1,
                             Tiling::WIDTH + across.count - 1};
    Ring ring(sheets + 2 * Tiling::SHEET, volumes, tile.volume, box);

    int column = threadIdx.x % Tiling::COLUMNS, run = threadIdx.x / Tiling::COLUMNS * RUN;
    bool has_run = run < Tiling::HEIGHT && column < box.columns;
    int run_in_patch = run * Ring::PITCH + ring.place_of(volumes, column);
    int run_in_sheet = run * Tiling::PITCH + column;

    int x = threadIdx.x * QUAD % Tiling::WIDTH, y = threadIdx.x * QUAD / Tiling::WIDTH;
    int room = tile.y + y < volumes.result_rows ? volumes.columns - tile.x - x : 0;
    int64_t slice = tile.volume * volumes.result_slices + tile.z;
    float *result = (float *)volumes.result + tile.x + x +
                    (slice * volumes.result_rows + tile.y + y) * volumes.columns;

    /* A step fills one sheet and uses the other, so it needs only one barrier. */
    float sums[Tiling::DEEP + 1][QUAD] = {};
    for (int step = 0; step <= box.slices; step++) {
        const float *patch = ring.next(volumes);
        float *fresh = sheets + step % 2 * Tiling::SHEET;
        const float *ready = sheets + (step + 1) % 2 * Tiling::SHEET;
        if (has_run && step < box.slices)
            filter_run<Tiling::FLAT, Ring::PITCH, Tiling::PITCH>(patch + run_in_patch, down,
                                                                 fresh + run_in_sheet);
        if (step == 0)
            continue;
        add_slice<Tiling::DEEP>(filter_quad<Tiling::FLAT>(ready + y * Tiling::PITCH + x, across),
                                deep, sums);
        if (step >= deep.count) {
            store_quad<PACK>(result, room, sums[0]);
            result += (int64_t)volumes.result_rows * volumes.columns;
        }
    }
}

template <typename Tiling, int PACK>
static void launch(const sb_device *device, const sb_volumes &volumes, const filter &taps)
{
    int bytes = 2 * Tiling::SHEET * sizeof(float) + Tiling::template ring<PACK>::BYTES;
    sb_launch_march(device, convolve_at_once<Tiling, PACK>,
                    {Tiling::WIDTH, Tiling::HEIGHT, Tiling::THREADS, bytes, Tiling::BLOCKS},
                    volumes, taps, taps.along[SB_Z_AXIS].count - 1);
}

/* Launches the first of the kernels that has enough taps. */
template <typename Tiling, typename... Larger>
static void launch_first(const sb_device *device, const sb_volumes &volumes, const filter &taps)
{
    if constexpr (sizeof...(Larger) > 0) {
        if (taps.along[SB_Z_AXIS].count > Tiling::DEEP ||
            sb_max(taps.along[SB_Y_AXIS].count, taps.along[SB_X_AXIS].count) > Tiling::FLAT)
            return launch_first<Larger...>(device, volumes, taps);
    }
    if (volumes.columns % QUAD == 0)
        launch<Tiling, QUAD>(device, volumes, taps);
    else
        launch<Tiling, 1>(device, volumes, taps);
}

void sb_cuda_convolve_at_once(const sb_device *device, sb_volumes volumes,
                              const sb_short_taps taps[SB_IMAGE_AXES])
{
    filter all = {{taps[SB_Z_AXIS], taps[SB_Y_AXIS], taps[SB_X_AXIS]}};
    const sb_short_taps &deep = taps[SB_Z_AXIS];
    for (int tap = 0; tap < deep.count; tap++)
        all.along[SB_Z_AXIS].weights[tap] = deep.weights[deep.count - 1 - tap];
    // clang-format off
    launch_first<tiling< 3,  3, 128, 16, 2>,
                 tiling< 5,  5, 128, 16, 2>,
                 tiling< 9,  9,  64, 16, 3>,
                 tiling<17, 17,  64, 32, 1>,
                 tiling<17, 25,  64, 32, 1>,
                 tiling<17, 33,  64, 32, 1>,
                 tiling<25, 25,  64, 24, 1>,
                 tiling<33, 33,  32, 32, 1>>(device, volumes, all);
    // clang-format on
}

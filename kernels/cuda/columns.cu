/* A strided pass is as fast as the runs that it takes from each row are long. A block here holds
 * 128 KiB of neighbouring columns in its registers, which makes the runs twice as long as cuFFT's.
 *
 * Each column is a Stockham transform of radix 32 at most. With T threads to a column, thread t
 * holds its elements t, t + T, ... at every stage. */
#include "kernels/cuda/columns.cuh"

#include "kernels/cuda/thread_fft.cuh"

enum { HELD = 32, LONGEST = 2048, MOST_THREADS = 512, WIDEST = 32 };

/* exp(-2 pi i k / LONGEST) */
static __device__ float2 roots[LONGEST];

static __global__ void tabulate_roots(void)
{
    int k = blockIdx.x * blockDim.x + threadIdx.x;
    double sine, cosine;
    sincospi(-2.0 * k / LONGEST, &sine, &cosine);
    roots[k] = {(float)cosine, (float)sine};
}

template <int LENGTH> struct tile {
    static constexpr int SHARERS = LENGTH / HELD;
    static constexpr int WIDTH = MOST_THREADS / SHARERS < WIDEST ? MOST_THREADS / SHARERS : WIDEST;
    static constexpr int THREADS = SHARERS * WIDTH;

    /* Where a row starts in shared memory. The gaps keep a half-warp's two rows in other banks. */
    static __host__ __device__ constexpr int row(int index)
    {
        return (index + index / HELD) * WIDTH;
    }
};

/* The stages that remain once transforms of length DONE have been made. */
template <int LENGTH, int DONE>
static __device__ __forceinline__ void run_stages(float2 (&values)[HELD], float2 *column,
                                                  unsigned sharer)
{
    using own = tile<LENGTH>;
    constexpr int RADIX = LENGTH / DONE < HELD ? LENGTH / DONE : HELD, BUTTERFLIES = HELD / RADIX;
    constexpr bool IS_LAST = DONE * RADIX == LENGTH;
    if (DONE > 1 && !IS_LAST)
        __syncthreads();
#pragma unroll
    for (int b = 0; b < BUTTERFLIES; b++) {
        unsigned butterfly = sharer + b * own::SHARERS, k = butterfly % DONE;
        float2 *inputs = values + b, outputs[RADIX];
#pragma unroll
        for (int r = 1; r < RADIX && DONE > 1; r++)
            inputs[r * BUTTERFLIES] = sb_multiply<false>(
                inputs[r * BUTTERFLIES], __ldg(&roots[r * k * (LONGEST / DONE / RADIX)]));
        sb_thread_fft<RADIX, false>(inputs, BUTTERFLIES, outputs);
        float2 *to = column + own::row((butterfly - k) * RADIX + k);
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            (IS_LAST ? inputs[r * BUTTERFLIES] : to[own::row(r * DONE)]) = outputs[r];
    }
    if constexpr (!IS_LAST) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < HELD; i++)
            values[i] = column[own::row(sharer + i * own::SHARERS)];
        run_stages<LENGTH, DONE * RADIX>(values, column, sharer);
    }
}

/* A tile may go on into the next matrix. The inverse, with a `sign` of -1, is the conjugate of the
 * conjugate's transform. The result lies `to_result` elements from the data. */
template <int LENGTH, bool IN_PLACE>
static __global__ void __launch_bounds__(tile<LENGTH>::THREADS,
                                         MOST_THREADS / tile<LENGTH>::THREADS)
    transform_columns(float2 *data, int64_t to_result, sb_columns columns, float sign)
{
    using own = tile<LENGTH>;
    extern __shared__ float2 exchange[];
    unsigned lane = threadIdx.x % own::WIDTH, sharer = threadIdx.x / own::WIDTH;
    int64_t column = (int64_t)blockIdx.x * own::WIDTH + lane, matrix = column / columns.width;
    bool exists = matrix < columns.matrices;
    data += (matrix * LENGTH + sharer) * columns.stride + column % columns.width;
    int64_t step = own::SHARERS * columns.stride;

    float2 values[HELD];
#pragma unroll
    for (int i = 0; i < HELD; i++)
        values[i] = exists ? data[i * step] : float2{0, 0};
#pragma unroll
    for (float2 &value : values)
        value.y *= sign;
    run_stages<LENGTH, 1>(values, exchange + lane, sharer);

    /* Else the compiler keeps the addresses of the loads, and runs out of registers. */
    asm volatile("" : "+l"(step));
    if constexpr (!IN_PLACE)
        data += to_result;
#pragma unroll
    for (int i = 0; i < HELD && exists; i++)
        data[i * step] = {values[i].x, sign * values[i].y};
}

struct variant {
    int length, width, threads, shared_bytes;
    /* Out of place and in place. The second saves the arithmetic of other addresses. */
    void (*kernels[2])(float2 *, int64_t, sb_columns, float);
};

template <int LENGTH> static variant variant_of(void)
{
    using own = tile<LENGTH>;
    return {LENGTH,
            own::WIDTH,
            own::THREADS,
            own::row(LENGTH) * (int)sizeof(float2),
            {transform_columns<LENGTH, false>, transform_columns<LENGTH, true>}};
}

static const variant *variant_for(int64_t length)
{
    static const variant all[] = {variant_of<256>(), variant_of<512>(), variant_of<1024>(),
                                  variant_of<LONGEST>()};
    for (const variant &one : all) {
        if (one.length == length)
            return &one;
    }
    return NULL;
}

bool sb_cuda_takes_columns(const struct sb_device *device, enum sb_precision precision,
                           sb_columns columns)
{
    const variant *own = variant_for(columns.length);
    return precision == SB_SINGLE && own && columns.width >= own->width &&
           own->shared_bytes <= (int)sb_card_of(device)->properties.sharedMemPerBlockOptin;
}

void sb_cuda_prepare_columns(const struct sb_device *device, sb_columns columns)
{
    const variant *own = variant_for(columns.length);
    for (auto kernel : own->kernels)
        sb_cuda_check(device,
                      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           own->shared_bytes),
                      "preparing a transform");
    tabulate_roots<<<LONGEST / MOST_THREADS, MOST_THREADS, 0,
                     sb_cuda_stream(device, SB_COMPUTE)>>>();
    sb_cuda_check(device, cudaGetLastError(), "preparing a transform");
}

void sb_cuda_transform_columns(const struct sb_device *device, sb_columns columns,
                               enum sb_direction direction, void *in, void *out)
{
    const variant *own = variant_for(columns.length);
    unsigned blocks = sb_ceil_div(columns.matrices * columns.width, own->width);
    own->kernels[in == out]<<<blocks, own->threads, own->shared_bytes,
                              sb_cuda_stream(device, SB_COMPUTE)>>>(
        (float2 *)in, (float2 *)out - (float2 *)in, columns, direction == SB_FORWARD ? 1 : -1);
    sb_cuda_check(device, cudaGetLastError(), "launching a transform");
}

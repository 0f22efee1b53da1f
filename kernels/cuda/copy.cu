/* The pack and unpack kernel of the transposes: many pitched copies in one launch. */
#include "kernels/cuda/runtime.cuh"

enum {
    BATCH = 64, /* As many copies as fit in a kernel's 4 kB of arguments. */
    THREADS = 256,
    WORDS_IN_FLIGHT = 4,
};

struct batch {
    struct sb_copy copies[BATCH];
};

/* A task is blockDim.y runs by WORDS_IN_FLIGHT * blockDim.x words. Neighbouring blocks serve
 * different copies, which keeps the links to all peers busy at once. */
template <typename Word>
static __global__ void __launch_bounds__(THREADS) copy_batch(const struct batch batch)
{
    const struct sb_copy copy = batch.copies[blockIdx.x];
    int64_t words = copy.width / (int64_t)sizeof(Word);
    int64_t span = WORDS_IN_FLIGHT * blockDim.x;
    int64_t across = (words + span - 1) / span;
    int64_t tasks = across * ((copy.height + blockDim.y - 1) / blockDim.y);

    for (int64_t task = blockIdx.y; task < tasks; task += gridDim.y) {
        int64_t run = task / across * blockDim.y + threadIdx.y;
        int64_t first = task % across * span + threadIdx.x;
        if (run >= copy.height)
            continue;
        const Word *from = (const Word *)(copy.from + run * copy.from_pitch);
        Word *to = (Word *)(copy.to + run * copy.to_pitch);

        Word held[WORDS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < WORDS_IN_FLIGHT; i++) {
            if (first + i * blockDim.x < words)
                held[i] = from[first + i * blockDim.x];
        }
#pragma unroll
        for (int i = 0; i < WORDS_IN_FLIGHT; i++) {
            if (first + i * blockDim.x < words)
                to[first + i * blockDim.x] = held[i];
        }
    }
}

static void launch(cudaStream_t stream, const struct sb_copy *copies, int count)
{
    struct batch batch = {};
    int64_t width = 0, height = 0;
    uintptr_t all_bits = 0;
    for (int i = 0; i < count; i++) {
        const struct sb_copy copy = batch.copies[i] = copies[i];
        width = sb_max(width, copy.width);
        height = sb_max(height, copy.height);
        all_bits |= (uintptr_t)copy.to | (uintptr_t)copy.from |
                    (uintptr_t)(copy.to_pitch | copy.from_pitch | copy.width);
    }
    if (width == 0 || height == 0)
        return;

    bool wide = all_bits % sizeof(uint4) == 0;
    int64_t words = width / (int64_t)(wide ? sizeof(uint4) : sizeof(uint2));
    dim3 block(THREADS, 1);
    while (block.x > 1 && block.x / 2 * WORDS_IN_FLIGHT >= words)
        block = dim3(block.x / 2, block.y * 2);
    int64_t tasks = sb_ceil_div(words, WORDS_IN_FLIGHT * block.x) * sb_ceil_div(height, block.y);
    dim3 grid(count, (unsigned)sb_min(sb_cuda_blocks(tasks), UINT16_MAX));

    if (wide)
        copy_batch<uint4><<<grid, block, 0, stream>>>(batch);
    else
        copy_batch<uint2><<<grid, block, 0, stream>>>(batch);
    sb_cuda_check(cudaGetLastError(), "launching a copy");
}

void sb_cuda_copy(enum sb_queue queue, const struct sb_copy *copies, int count)
{
    for (int first = 0; first < count; first += BATCH)
        launch(sb_cuda_stream(queue), copies + first, (int)sb_min(BATCH, count - first));
}

/* The pack and unpack kernel of redistributions: many strided copies in one launch. */
#include "kernels/cuda/runtime.cuh"

enum {
    BATCH = 32, /* As many copies as fit in a kernel's 4 kB of arguments. */
    THREADS = 256,
    WORDS_IN_FLIGHT = 4,
};

struct batch {
    struct sb_strided_copy copies[BATCH];
};

/* A task is blockDim.y runs by WORDS_IN_FLIGHT * blockDim.x words. Neighbouring blocks serve
 * different copies, which keeps the links to all peers busy at once. */
template <typename Word>
static __global__ void __launch_bounds__(THREADS)
    copy_batch(const __grid_constant__ struct batch batch)
{
    const sb_strided_copy &copy = batch.copies[blockIdx.x];
    int64_t runs = copy.count[0] * copy.count[1] * copy.count[2] * copy.count[3];
    int64_t words = copy.width / (int64_t)sizeof(Word);
    int64_t span = WORDS_IN_FLIGHT * blockDim.x;
    int64_t across = (words + span - 1) / span;
    int64_t tasks = across * ((runs + blockDim.y - 1) / blockDim.y);

    for (int64_t task = blockIdx.y; task < tasks; task += gridDim.y) {
        int64_t run = task / across * blockDim.y + threadIdx.y;
        int64_t first = task % across * span + threadIdx.x;
        if (run >= runs)
            continue;
        const char *source = copy.from.data;
        char *result = copy.to.data;
#pragma unroll
        for (int axis = SB_COPY_AXES - 1; axis >= 0; axis--) {
            int64_t outer = run < copy.count[axis] ? 0 : run / copy.count[axis];
            int64_t index = run - outer * copy.count[axis];
            source += index * copy.from.step[axis];
            result += index * copy.to.step[axis];
            run = outer;
        }
        const Word *from = (const Word *)source;
        Word *to = (Word *)result;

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

static void launch(const struct sb_device *device, enum sb_queue queue,
                   const sb_strided_copy *copies, int count)
{
    struct batch batch = {};
    int64_t width = 0, runs = 0;
    uintptr_t all_bits = sizeof(uint4);
    for (int i = 0; i < count; i++) {
        const sb_strided_copy &copy = batch.copies[i] = copies[i];
        width = sb_max(width, copy.width);
        runs = sb_max(runs, sb_copy_runs(&copy));
        all_bits |= (uintptr_t)copy.to.data | (uintptr_t)copy.from.data | (uintptr_t)copy.width;
        for (int axis = 0; axis < SB_COPY_AXES; axis++)
            all_bits |= (uintptr_t)(copy.to.step[axis] | copy.from.step[axis]);
    }
    if (width == 0 || runs == 0)
        return;

    int64_t word = (int64_t)(all_bits & -all_bits), words = width / word;
    dim3 block(THREADS, 1);
    while (block.x > 1 && block.x / 2 * WORDS_IN_FLIGHT >= words)
        block = dim3(block.x / 2, block.y * 2);
    int64_t tasks = sb_ceil_div(words, WORDS_IN_FLIGHT * block.x) * sb_ceil_div(runs, block.y);
    dim3 grid(count, (unsigned)sb_min(sb_cuda_blocks(device, tasks), UINT16_MAX));

    auto kernel = word == sizeof(uint4)   ? copy_batch<uint4>
                  : word == sizeof(uint2) ? copy_batch<uint2>
                                          : copy_batch<unsigned>;
    kernel<<<grid, block, 0, sb_cuda_stream(device, queue)>>>(batch);
    sb_cuda_check(device, cudaGetLastError(), "launching a copy");
}

void sb_cuda_copy(const struct sb_device *device, enum sb_queue queue,
                  const struct sb_strided_copy *copies, int count)
{
    for (int first = 0; first < count; first += BATCH)
        launch(device, queue, copies + first, (int)sb_min(BATCH, count - first));
}

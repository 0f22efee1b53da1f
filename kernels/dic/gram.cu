/* A block sums one chunk. Its threads each put a pixel's columns into shared memory, and then each
 * multiply a square of the matrix over a slice of those pixels: so one kernel, with few registers,
 * serves any number of motions. Neighbouring blocks have the same chunk of different frames, and
 * find the reference in the L2 cache. */
#include "kernels/cuda/pack.cuh"
#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/dic/correlation.h"
}

enum { THREADS = 256, WARP = 32, QUAD = 4, SQUARE = 3 };
enum { SB_RUN = 1, SB_PITCH = THREADS + QUAD };

#include "kernels/dic/gram_points.h"

/* A thread's part of the products. A row beyond the matrix means that it has none. */
struct share {
    int row, column, slice, slices;
};

static __device__ __forceinline__ share share_of(int width)
{
    int squares = sb_gram_index((width + SQUARE - 1) / SQUARE, 0), slices = WARP;
    while (squares * slices > THREADS)
        slices /= 2;
    int square = threadIdx.x / slices, row = 0;
    while (sb_gram_index(row + 1, 0) <= square)
        row++;
    return {SQUARE * row, SQUARE * (square - sb_gram_index(row, 0)), (int)threadIdx.x % slices,
            slices};
}

static __device__ __forceinline__ void multiply(const float *columns, int width, share own,
                                                float (&sums)[SQUARE][SQUARE])
{
    for (int first = QUAD * own.slice; first < THREADS; first += QUAD * own.slices) {
        sb_pack<float, QUAD> left[SQUARE], right[SQUARE];
#pragma unroll
        for (int i = 0; i < SQUARE; i++) {
            left[i] = left[i].load(columns + min(own.row + i, width - 1) * SB_PITCH + first);
            right[i] = right[i].load(columns + min(own.column + i, width - 1) * SB_PITCH + first);
        }
#pragma unroll
        for (int i = 0; i < SQUARE * SQUARE * QUAD; i++) {
            int row = i / SQUARE % SQUARE, column = i % SQUARE, at = i / SQUARE / SQUARE;
            sums[row][column] += left[row].at[at] * right[column].at[at];
        }
    }
}

static __global__ void __launch_bounds__(THREADS, 4) sum_chunks(const sb_gram_task task)
{
    extern __shared__ float4 shared[];
    __shared__ sb_warp warp;
    float *columns = (float *)shared;
    int64_t index = blockIdx.x % task.count;
    int chunk = blockIdx.x / task.count, fields = sb_field_count(&task.level);
    for (int i = threadIdx.x; i < (int)(sizeof warp / sizeof(int)); i += THREADS)
        ((int *)&warp)[i] = ((const int *)(task.warps + index))[i];

    const sb_window window = task.level.window;
    int width = sb_gram_columns(fields), first = chunk * SB_CHUNK_PIXELS;
    int pixels = min(SB_CHUNK_PIXELS, window.rows * window.columns - first);
    int x = (first + threadIdx.x) % window.columns, y = (first + threadIdx.x) / window.columns;
    int right = THREADS % window.columns, down = THREADS / window.columns;
    share own = share_of(width);
    float sums[SQUARE][SQUARE] = {};
    for (int done = 0; done < pixels; done += THREADS) {
        __syncthreads();
        if (y < window.rows) {
            fill_columns(&task.level, &warp, window.left + x, window.top + y, 1,
                         columns + threadIdx.x);
        } else {
            for (int i = 0; i < width; i++)
                columns[i * SB_PITCH + threadIdx.x] = 0;
        }
        bool wraps = x + right >= window.columns;
        x += right - (wraps ? window.columns : 0);
        y += down + wraps;
        __syncthreads();
        if (own.row < width)
            multiply(columns, width, own, sums);
    }

    float *gram = task.sums + (index * task.chunks + chunk) * sb_gram_size(fields);
#pragma unroll
    for (int i = 0; i < SQUARE * SQUARE; i++) {
        int row = own.row + i / SQUARE, column = own.column + i % SQUARE;
        float sum = sums[i / SQUARE][i % SQUARE];
        for (int apart = own.slices / 2; apart > 0; apart /= 2)
            sum += __shfl_xor_sync(~0U, sum, apart);
        if (own.slice == 0 && row < width && column <= row)
            gram[sb_gram_index(row, column)] = sum;
    }
}

extern "C" void sb_cuda_sum_chunks(const sb_device *device, const sb_gram_task *task)
{
    int bytes = sb_gram_columns(sb_field_count(&task->level)) * SB_PITCH * sizeof(float);
    cudaFuncSetAttribute(sum_chunks, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    sum_chunks<<<task->count * task->chunks, THREADS, bytes, sb_cuda_stream(device, SB_COMPUTE)>>>(
        *task);
    sb_cuda_check(device, cudaGetLastError(), "launching a correlation");
}

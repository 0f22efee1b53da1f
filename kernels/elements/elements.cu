/* A block takes a tile of elements through shared memory, so that short vectors of any length are
 * read and written in whole lines. A warp makes a few outputs of all its elements. */
#include <cuda_pipeline.h>

#include "kernels/cuda/pack.cuh"
#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/elements/elements.h"
}

enum { WARP = 32, WARPS = 4, THREADS = WARP * WARPS, OUTPUTS_EACH = SB_MATRIX_PADDING / WARPS };
enum { MOST_INPUTS = 48, PACK_BYTES = 16 };

/* Calls `visit` with each row and column of a table, a thread's share of them. */
template <typename Visit>
static __device__ __forceinline__ void share_out(int rows, int columns, Visit visit)
{
    int down = THREADS / columns, right = THREADS % columns;
    for (int row = threadIdx.x / columns, column = threadIdx.x % columns; row < rows;) {
        visit(row, column);
        column += right;
        row += down + (column >= columns);
        column -= column >= columns ? columns : 0;
    }
}

/* The same for the packs of a whole tile that lies in shared memory just as it does outside. */
template <int TILE, int EACH, typename Visit>
static __device__ __forceinline__ void share_packs(int columns, Visit visit)
{
    for (int first = threadIdx.x * EACH; first < TILE * columns; first += THREADS * EACH)
        visit(first);
}

/* An odd pitch keeps a warp's elements in different banks. */
static __host__ __device__ int pitch_for(int columns)
{
    return columns | 1;
}

template <typename Real>
static __global__ void __launch_bounds__(THREADS)
    apply(const sb_element_operator op, unsigned strips)
{
    constexpr int EACH = PACK_BYTES / sizeof(Real), TILE = EACH * WARP;
    using pack = sb_pack<Real, EACH>;
    extern __shared__ int4 memory[];
    Real *weights = (Real *)memory,
         *tile = weights + min(op.inputs, MOST_INPUTS) * SB_MATRIX_PADDING;

    int64_t first = (int64_t)(blockIdx.x / strips) * TILE;
    int elements = (int)min((int64_t)TILE, op.elements - first);
    int left = blockIdx.x % strips * SB_MATRIX_PADDING;
    int outputs = min(SB_MATRIX_PADDING, op.outputs - left);
    int lane = threadIdx.x % WARP, own = threadIdx.x / WARP * OUTPUTS_EACH;

    Real sums[EACH][OUTPUTS_EACH] = {};
    for (int start = 0; start < op.inputs; start += MOST_INPUTS) {
        int inputs = min(MOST_INPUTS, op.inputs - start), pitch = pitch_for(inputs);
        const Real *field = (const Real *)op.field + first * op.inputs + start;
        const Real *matrix = (const Real *)op.transposed + start * op.pitch + left;
        if (elements == TILE && pitch == op.inputs && inputs == pitch)
            share_packs<TILE, EACH>(
                pitch, [&](int i) { __pipeline_memcpy_async(&tile[i], &field[i], PACK_BYTES); });
        else
            share_out(elements, inputs, [&](int e, int j) {
                __pipeline_memcpy_async(&tile[e * pitch + j], &field[e * op.inputs + j],
                                        sizeof(Real));
            });
        share_out(inputs, SB_MATRIX_PADDING / EACH, [&](int j, int i) {
            __pipeline_memcpy_async(&weights[j * SB_MATRIX_PADDING + i * EACH],
                                    &matrix[j * op.pitch + i * EACH], PACK_BYTES);
        });
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();

        for (int j = 0; j < inputs && own < outputs; j++) {
            pack column[OUTPUTS_EACH / EACH];
#pragma unroll
            for (int i = 0; i < OUTPUTS_EACH / EACH; i++)
                column[i] = pack::load(&weights[j * SB_MATRIX_PADDING + own + i * EACH]);
#pragma unroll
            for (int e = 0; e < EACH; e++) {
                Real value = tile[(lane + e * WARP) * pitch + j];
#pragma unroll
                for (int i = 0; i < OUTPUTS_EACH; i++)
                    sums[e][i] += column[i / EACH].at[i % EACH] * value;
            }
        }
        __syncthreads();
    }

    int pitch = pitch_for(outputs);
#pragma unroll
    for (int e = 0; e < EACH && own < outputs; e++) {
        int64_t element = first + min(lane + e * WARP, elements - 1);
        element = element < op.period ? element : element % op.period;
        Real scale = op.scales ? ((const Real *)op.scales)[element] : 1;
#pragma unroll
        for (int i = 0; i < OUTPUTS_EACH; i++) {
            if (own + i < outputs)
                tile[(lane + e * WARP) * pitch + own + i] = scale * sums[e][i];
        }
    }
    __syncthreads();
    Real *result = (Real *)op.result + first * op.outputs + left;
    if (elements == TILE && pitch == op.outputs && outputs == pitch)
        share_packs<TILE, EACH>(pitch, [&](int i) { pack::load(&tile[i]).store(&result[i]); });
    else
        share_out(elements, outputs,
                  [&](int e, int i) { result[e * op.outputs + i] = tile[e * pitch + i]; });
}

template <typename Real> static void launch(const sb_device *device, const sb_element_operator &op)
{
    constexpr int TILE = PACK_BYTES / sizeof(Real) * WARP;
    int inputs = (int)sb_min(op.inputs, MOST_INPUTS);
    int widest = (int)sb_max(inputs, sb_min(op.outputs, SB_MATRIX_PADDING));
    size_t bytes = (inputs * SB_MATRIX_PADDING + TILE * pitch_for(widest)) * sizeof(Real);
    unsigned strips = op.pitch / SB_MATRIX_PADDING;
    apply<Real><<<sb_ceil_div(op.elements, TILE) * strips, THREADS, bytes,
                  sb_cuda_stream(device, SB_COMPUTE)>>>(op, strips);
    sb_cuda_check(device, cudaGetLastError(), "launching elementop");
}

void sb_cuda_apply_to_elements(const sb_device *device, const sb_element_operator *op)
{
    (op->precision == SB_SINGLE ? launch<float> : launch<double>)(device, *op);
}

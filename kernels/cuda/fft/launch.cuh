/* Finds and launches the kernels that transform rows and columns. */
#ifndef SB_CUDA_FFT_LAUNCH_CUH
#define SB_CUDA_FFT_LAUNCH_CUH

#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/cuda/fft/passes.h"
}

struct sb_column_launch {
    const sb_device *device;
    sb_columns columns;
    sb_launch shape;
};

/* Describes the inverse and the forward transform of the same rows, for a pass with a step on their
 * cells. */
struct sb_row_launch {
    const sb_device *device;
    sb_rows inverse, forward;
    sb_launch shape;
};

/* Loads a kernel, and allows it to use the most shared memory and the largest clusters. */
bool sb_prepare_kernel(const sb_device *device, const void *kernel);

/* Launches a kernel so that it may start before the previous one has ended. The kernel must
 * therefore call sb_await_last_kernel(), as the constructor of a tile does. */
template <class... Arguments>
static void sb_launch_kernel(const sb_device *device, sb_queue queue, sb_launch shape,
                             void (*kernel)(Arguments...), const Arguments &...arguments)
{
    cudaLaunchAttribute attributes[2] = {};
    attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[0].val.programmaticStreamSerializationAllowed = !shape.starts_late;
    attributes[1].id = cudaLaunchAttributeClusterDimension;
    attributes[1].val.clusterDim = {shape.shares, 1, 1};
    cudaLaunchConfig_t config = {
        shape.blocks,       shape.threads,
        shape.shared_bytes, sb_cuda_stream(device, queue),
        attributes,         sb_card_of(device)->has_clusters ? 1U + (shape.shares > 1) : 0U};
    sb_cuda_check(device, cudaLaunchKernelEx(&config, kernel, arguments...),
                  "launching a transform");
}

/* These functions return kernels. The kernels are spread over several files, so that they can be
 * compiled in parallel. */

using sb_column_function = void (*)(sb_columns);
using sb_row_function = void (*)(sb_rows);

sb_column_function sb_prime_column_kernel(sb_precision precision);
sb_column_function sb_chirp_column_kernel(sb_precision precision);
sb_column_function sb_twiddled_column_kernel(void);
sb_row_function sb_prime_row_kernel(sb_precision precision);
sb_row_function sb_chirp_row_kernel(sb_precision precision);

sb_gpu_limits sb_limits_of(const sb_device *device, sb_precision precision);

const void *sb_column_kernel(sb_precision precision, sb_fft_method method);
void sb_launch_columns(const sb_column_launch *launch, sb_precision precision, sb_queue queue);

/* Writes into `table` the address to which the routes send each row. */
void sb_tabulate_routes(const sb_device *device, sb_queue queue, const sb_route *routes, int count,
                        sb_row_address *table);

const void *sb_row_kernel(sb_precision precision, sb_fft_method method);
void sb_launch_rows(const sb_device *device, const sb_rows *rows, int threads,
                    sb_precision precision);

#endif

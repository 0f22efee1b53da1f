#include "kernels/cuda/fft/columns.cuh"

#include "kernels/cuda/fft/launch.cuh"

static sb_column_function kernel_for(sb_precision precision, sb_fft_method method)
{
    if (method != SB_SMOOTH)
        return (method == SB_WITH_PRIMES ? sb_prime_column_kernel
                                         : sb_chirp_column_kernel)(precision);
    return precision == SB_SINGLE ? sb_transform_columns<float2> : sb_transform_columns<double2>;
}

const void *sb_column_kernel(sb_precision precision, sb_fft_method method)
{
    return (const void *)kernel_for(precision, method);
}

bool sb_prepare_kernel(const sb_device *device, const void *kernel)
{
    const cudaDeviceProp &card = sb_card_of(device)->properties;
    cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              (int)card.sharedMemPerBlockOptin);
    if (status == cudaSuccess && sb_card_of(device)->has_clusters)
        status = cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    return sb_cuda_check(device, status, "preparing a transform");
}

/* A part of a card may have room for smaller clusters than the whole. */
sb_gpu_limits sb_limits_of(const sb_device *device, sb_precision precision)
{
    const cudaDeviceProp &card = sb_card_of(device)->properties;
    sb_gpu_limits limits = {(int)card.sharedMemPerBlockOptin, 1, card.l2CacheSize};
    const void *kernel = sb_column_kernel(precision, SB_SMOOTH);
    if (!sb_card_of(device)->has_clusters || !sb_prepare_kernel(device, kernel))
        return limits;
    cudaLaunchConfig_t largest = {};
    largest.gridDim = card.multiProcessorCount;
    largest.blockDim = precision == SB_SINGLE ? SB_SINGLE_COLUMN_THREADS : SB_DOUBLE_COLUMN_THREADS;
    largest.dynamicSmemBytes = limits.shared_bytes;
    sb_cuda_check(device,
                  cudaOccupancyMaxPotentialClusterSize(&limits.most_shares, kernel, &largest),
                  "preparing a transform");
    limits.most_shares = (int)sb_max(1, limits.most_shares);
    return limits;
}

void sb_launch_columns(const sb_column_launch *launch, sb_precision precision, sb_queue queue)
{
    sb_column_function kernel = launch->columns.twiddles.length
                                    ? sb_twiddled_column_kernel()
                                    : kernel_for(precision, launch->columns.method);
    /* Few plans use the kernel with twiddles, so it is loaded only when it is needed. */
    if (!launch->columns.twiddles.length || sb_prepare_kernel(launch->device, (const void *)kernel))
        sb_launch_kernel(launch->device, queue, launch->shape, kernel, launch->columns);
}

struct some_routes {
    sb_route at[64];
};

static __global__ void tabulate_routes(const __grid_constant__ some_routes routes,
                                       sb_row_address *table)
{
    sb_await_last_kernel();
    const sb_route &route = routes.at[blockIdx.x];
    for (int64_t i = threadIdx.x; i < route.rows.count; i += blockDim.x)
        table[route.rows.first + i] = {route.data + i * route.row_step, route.matrix_step};
}

void sb_tabulate_routes(const sb_device *device, sb_queue queue, const sb_route *routes, int count,
                        sb_row_address *table)
{
    some_routes some = {};
    for (int first = 0; first < count; first += SB_LENGTH(some.at)) {
        unsigned blocks = (unsigned)sb_min(SB_LENGTH(some.at), count - first);
        for (unsigned i = 0; i < blocks; i++)
            some.at[i] = routes[first + i];
        sb_launch_kernel(device, queue, {blocks, 1, 256, 0, false}, tabulate_routes, some, table);
    }
}

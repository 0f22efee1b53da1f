/* Bare cuFFT: one plan for the whole array, in place, timed by CUDA events. */
#include <cufft.h>

#include "peer.h"

static void require(int status, const char *doing)
{
    if (status != 0) {
        fprintf(stderr, "peer-cufft: error %d while %s\n", status, doing);
        exit(1);
    }
}

static __global__ void randomise(float *values, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i] = value_at(i);
}

static __global__ void add_floats(struct request request, const float *values, size_t count,
                                  double *sums)
{
    double own[SUMS] = {0};
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        add_float(&request, i, values[i], own);
    for (int k = 0; k < SUMS; k++)
        atomicAdd(&sums[k], own[k]);
}

static __global__ void scale(float *values, size_t count, float factor)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i] *= factor;
}

static cufftHandle make_plan(const struct request *request, cufftType type, size_t *work_bytes)
{
    long long length[3] = {request->length[0], request->length[1], request->length[2]};
    cufftHandle plan;
    size_t bytes = 0;
    require(cufftCreate(&plan), "planning");
    require(cufftSetAutoAllocation(plan, 0), "planning");
    require(
        cufftMakePlanMany64(plan, request->dims, length, NULL, 1, 0, NULL, 1, 0, type, 1, &bytes),
        "planning");
    *work_bytes = bytes > *work_bytes ? bytes : *work_bytes;
    return plan;
}

int main(int argc, char **argv)
{
    enum { BLOCKS = 8192, THREADS = 256 };
    struct request request = parse_request(argc, argv);
    int last = request.dims - 1;
    size_t floats = (size_t)request.cells / request.length[last] * row_floats(&request), mode = 0;
    for (int axis = 0; axis <= last; axis++)
        mode = mode * (axis < last ? request.length[axis] : row_floats(&request) / 2) +
               checked_mode(&request, axis);

    size_t work_bytes = 0;
    cufftHandle forward = make_plan(&request, request.real ? CUFFT_R2C : CUFFT_C2C, &work_bytes);
    cufftHandle inverse = make_plan(&request, request.real ? CUFFT_C2R : CUFFT_C2C, &work_bytes);
    float *field;
    void *work;
    require(cudaMalloc(&field, floats * sizeof(float)), "allocating the data");
    require(cudaMalloc(&work, work_bytes), "allocating the work area");
    if (work_bytes) {
        require(cufftSetWorkArea(forward, work), "planning");
        require(cufftSetWorkArea(inverse, work), "planning");
    }
    cufftComplex *modes = (cufftComplex *)field;
    struct check {
        double sums[SUMS];
        float mode[2];
    } * on_device, check;
    require(cudaMalloc(&on_device, sizeof check), "allocating the sums");
    require(cudaMemset(on_device, 0, sizeof check), "checking");

    cudaEvent_t start, stop;
    require(cudaEventCreate(&start), "timing");
    require(cudaEventCreate(&stop), "timing");
    double milliseconds[1 + MOST_REPEATS];
    for (int i = 0; i <= request.repeat; i++) {
        if (i == 0 || i == request.repeat)
            randomise<<<BLOCKS, THREADS>>>(field, floats);
        require(cudaDeviceSynchronize(), "transforming");
        require(cudaEventRecord(start), "timing");
        require(request.real ? cufftExecR2C(forward, field, modes)
                             : cufftExecC2C(forward, modes, modes, CUFFT_FORWARD),
                "transforming");
        if (i == request.repeat)
            require(cudaMemcpyAsync(on_device->mode, modes + mode, sizeof check.mode,
                                    cudaMemcpyDeviceToDevice),
                    "checking");
        require(request.real ? cufftExecC2R(inverse, modes, field)
                             : cufftExecC2C(inverse, modes, modes, CUFFT_INVERSE),
                "transforming");
        require(cudaEventRecord(stop), "timing");
        require(cudaEventSynchronize(stop), "transforming");
        float both = 0;
        require(cudaEventElapsedTime(&both, start, stop), "timing");
        milliseconds[i] = both / 2;
        scale<<<BLOCKS, THREADS>>>(field, floats, (float)(1 / request.cells));
    }
    add_floats<<<BLOCKS, THREADS>>>(request, field, floats, on_device->sums);
    require(cudaGetLastError(), "checking");
    require(cudaMemcpy(&check, on_device, sizeof check, cudaMemcpyDeviceToHost), "checking");
    print_result(median(milliseconds + 1, request.repeat), floats * sizeof(float) + work_bytes,
                 require_right("peer-cufft", check.sums, check.mode));
    return 0;
}

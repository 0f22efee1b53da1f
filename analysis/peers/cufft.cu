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
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15ULL;
        values[i] = (float)((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9ULL >> 40) / (1 << 23) - 1;
    }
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
    size_t last = request.length[request.dims - 1];
    size_t floats = (size_t)request.cells / last * (request.real ? last / 2 + 1 : last) * 2;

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
    randomise<<<BLOCKS, THREADS>>>(field, floats);

    cudaEvent_t start, stop;
    require(cudaEventCreate(&start), "timing");
    require(cudaEventCreate(&stop), "timing");
    double milliseconds[1 + MOST_REPEATS];
    for (int i = 0; i <= request.repeat; i++) {
        require(cudaDeviceSynchronize(), "transforming");
        require(cudaEventRecord(start), "timing");
        require(request.real ? cufftExecR2C(forward, field, modes)
                             : cufftExecC2C(forward, modes, modes, CUFFT_FORWARD),
                "transforming");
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
    print_result(median(milliseconds + 1, request.repeat), floats * sizeof(float) + work_bytes);
    return 0;
}

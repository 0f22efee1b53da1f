#include "kernels/cuda/fft/cufft.cuh"

extern "C" {
#include "kernels/base/local_fft.h"
}

static bool check(const struct sb_device *device, cufftResult status, const char *doing)
{
    if (status == CUFFT_SUCCESS)
        return true;
    cudaGetLastError();
    sb_set_error(device->error, status == CUFFT_ALLOC_FAILED ? SB_NO_MEMORY : SB_DEVICE_FAILED,
                 "cuFFT failed while %s, with error %d", doing, (int)status);
    return false;
}

static cufftType transform_type(const struct sb_fft_spec *spec)
{
    bool single = spec->precision == SB_SINGLE;
    if (!spec->real)
        return single ? CUFFT_C2C : CUFFT_Z2Z;
    if (spec->direction == SB_FORWARD)
        return single ? CUFFT_R2C : CUFFT_D2Z;
    return single ? CUFFT_C2R : CUFFT_Z2D;
}

/* How one side of the transform lies in memory, in its own elements. */
struct side {
    long long embed[SB_MAX_DIMS], distance;
};

static struct side describe_side(const struct sb_fft_spec *spec, bool is_real)
{
    struct side side = {{}, 1};
    for (int axis = 0; axis < spec->dims; axis++) {
        bool last = axis == spec->dims - 1 && !(is_real && spec->is_dense);
        side.embed[axis] = last ? sb_fft_row(spec) * (is_real ? 2 : 1) : spec->length[axis];
        side.distance *= side.embed[axis];
    }
    if (spec->stride > 1)
        side.distance = 1;
    return side;
}

static cufftResult make_plan(const struct sb_fft_spec *spec, cufftHandle plan, size_t *work_bytes)
{
    cufftResult status = cufftSetAutoAllocation(plan, 0);
    if (status != CUFFT_SUCCESS)
        return status;

    long long length[SB_MAX_DIMS];
    for (int axis = 0; axis < spec->dims; axis++)
        length[axis] = spec->length[axis];
    /* The embeddings are never NULL, for then cuFFT would ignore the strides. */
    struct side in = describe_side(spec, spec->real && spec->direction == SB_FORWARD);
    struct side out = describe_side(spec, spec->real && spec->direction == SB_INVERSE);
    return cufftMakePlanMany64(plan, spec->dims, length, in.embed, spec->stride, in.distance,
                               out.embed, spec->stride, out.distance, transform_type(spec),
                               spec->count, work_bytes);
}

int64_t sb_cufft_work_bytes(const sb_device *device, const sb_fft_spec *spec)
{
    cufftHandle plan;
    if (!check(device, cufftCreate(&plan), "creating a plan"))
        return SB_CANNOT_PLAN;
    size_t bytes = 0;
    cufftResult status = make_plan(spec, plan, &bytes);
    cufftDestroy(plan);
    if (status == CUFFT_SUCCESS)
        return (int64_t)bytes;
    /* Over 2^32 elements, for one, cuFFT takes only lengths whose factors are all below 128. */
    cudaGetLastError();
    return SB_CANNOT_PLAN;
}

bool sb_cufft_create(const sb_device *device, const sb_fft_spec *spec, void *work,
                     cufftHandle *plan)
{
    size_t work_bytes = 0;
    if (!check(device, cufftCreate(plan), "creating a plan"))
        return false;
    if (check(device, make_plan(spec, *plan, &work_bytes), "planning") &&
        (!work_bytes || check(device, cufftSetWorkArea(*plan, work), "taking its work area")) &&
        check(device, cufftSetStream(*plan, sb_cuda_stream(device, SB_COMPUTE)),
              "taking its stream"))
        return true;
    sb_cufft_destroy(device, *plan);
    return false;
}

static cufftResult execute(const sb_fft_spec *spec, cufftHandle plan, void *in, void *out)
{
    int sign = spec->direction == SB_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE;
    switch (transform_type(spec)) {
    case CUFFT_C2C:
        return cufftExecC2C(plan, (float2 *)in, (float2 *)out, sign);
    case CUFFT_R2C:
        return cufftExecR2C(plan, (float *)in, (float2 *)out);
    case CUFFT_C2R:
        return cufftExecC2R(plan, (float2 *)in, (float *)out);
    case CUFFT_Z2Z:
        return cufftExecZ2Z(plan, (double2 *)in, (double2 *)out, sign);
    case CUFFT_D2Z:
        return cufftExecD2Z(plan, (double *)in, (double2 *)out);
    case CUFFT_Z2D:
        return cufftExecZ2D(plan, (double2 *)in, (double *)out);
    }
    return CUFFT_INVALID_TYPE;
}

void sb_cufft_run(const sb_device *device, const sb_fft_spec *spec, cufftHandle plan,
                  const sb_fft_call *call)
{
    check(device, execute(spec, plan, call->in, call->out), "transforming");
}

void sb_cufft_destroy(const sb_device *device, cufftHandle plan)
{
    check(device, cufftDestroy(plan), "destroying a plan");
}

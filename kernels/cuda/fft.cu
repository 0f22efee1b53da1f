/* Transforms by cuFFT, with 64-bit sizes and a work area that the caller owns. The leading axes
 * that columns.cuh does faster are left to it. */
#include "kernels/cuda/columns.cuh"

#include <cufft.h>
#include <stdlib.h>

struct division {
    int leading_axes;
    sb_columns leading[SB_MAX_DIMS];
    sb_fft_spec rest; /* For cuFFT; it may have no axes left. */
};

struct sb_local_fft {
    division axes;
    bool has_plan;
    cufftHandle plan;
};

static division divide(const struct sb_device *device, const sb_fft_spec *spec)
{
    division axes = {0, {}, *spec};
    for (sb_fft_spec &rest = axes.rest; rest.dims > 1 || (rest.dims == 1 && rest.stride > 1);) {
        int64_t length = rest.length[0];
        int64_t width = sb_fft_bytes(&rest) / sb_complex_bytes(rest.precision) / length;
        sb_columns columns = rest.stride > 1 ? sb_columns{1, length, rest.count, rest.stride}
                                             : sb_columns{rest.count, length, width, width};
        if (!sb_cuda_takes_columns(device, rest.precision, columns))
            break;
        axes.leading[axes.leading_axes++] = columns;
        rest.count *= length;
        rest.dims--;
        for (int axis = 0; axis < rest.dims; axis++)
            rest.length[axis] = rest.length[axis + 1];
    }
    return axes;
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

int64_t sb_cuda_fft_work_bytes(const struct sb_device *device, const struct sb_fft_spec *spec)
{
    sb_fft_spec rest = divide(device, spec).rest;
    if (rest.dims == 0)
        return 0;
    cufftHandle plan;
    if (!check(device, cufftCreate(&plan), "creating a plan"))
        return SB_CANNOT_PLAN;
    size_t bytes = 0;
    cufftResult status = make_plan(&rest, plan, &bytes);
    cufftDestroy(plan);
    if (status == CUFFT_SUCCESS)
        return (int64_t)bytes;
    /* Over 2^32 elements, for one, cuFFT takes only lengths whose factors are all below 128. */
    cudaGetLastError();
    return SB_CANNOT_PLAN;
}

static bool plan_rest(const struct sb_device *device, struct sb_local_fft *fft, void *work)
{
    size_t work_bytes = 0;
    fft->has_plan = check(device, cufftCreate(&fft->plan), "creating a plan");
    return fft->has_plan &&
           check(device, make_plan(&fft->axes.rest, fft->plan, &work_bytes), "planning") &&
           (!work_bytes ||
            check(device, cufftSetWorkArea(fft->plan, work), "taking its work area")) &&
           /* Planning sends its tables through the default stream, for which ours do not wait. */
           sb_cuda_check(device, cudaStreamSynchronize(cudaStreamLegacy), "planning a transform") &&
           check(device, cufftSetStream(fft->plan, sb_cuda_stream(device, SB_COMPUTE)),
                 "taking its stream");
}

struct sb_local_fft *sb_cuda_fft_create(const struct sb_device *device,
                                        const struct sb_fft_spec *spec, void *work)
{
    sb_local_fft *fft = (sb_local_fft *)sb_calloc(device->error, 1, sizeof *fft);
    if (!fft)
        return NULL;
    fft->axes = divide(device, spec);
    for (int axis = 0; axis < fft->axes.leading_axes; axis++)
        sb_cuda_prepare_columns(device, fft->axes.leading[axis]);
    if (fft->axes.rest.dims == 0 || plan_rest(device, fft, work))
        return fft;
    sb_cuda_fft_destroy(device, fft);
    return NULL;
}

static cufftResult execute(const struct sb_local_fft *fft, void *in, void *out)
{
    int sign = fft->axes.rest.direction == SB_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE;
    switch (transform_type(&fft->axes.rest)) {
    case CUFFT_C2C:
        return cufftExecC2C(fft->plan, (float2 *)in, (float2 *)out, sign);
    case CUFFT_R2C:
        return cufftExecR2C(fft->plan, (float *)in, (float2 *)out);
    case CUFFT_C2R:
        return cufftExecC2R(fft->plan, (float2 *)in, (float *)out);
    case CUFFT_Z2Z:
        return cufftExecZ2Z(fft->plan, (double2 *)in, (double2 *)out, sign);
    case CUFFT_D2Z:
        return cufftExecD2Z(fft->plan, (double *)in, (double2 *)out);
    case CUFFT_Z2D:
        return cufftExecZ2D(fft->plan, (double2 *)in, (double *)out);
    }
    return CUFFT_INVALID_TYPE;
}

/* The last axis, which may be real, is the first to go forward and the last to come back. */
void sb_cuda_fft_run(const struct sb_device *device, struct sb_local_fft *fft, void *in, void *out)
{
    const division &axes = fft->axes;
    bool is_forward = axes.rest.direction == SB_FORWARD;
    if (fft->has_plan && is_forward) {
        check(device, execute(fft, in, out), "transforming");
        in = out;
    }
    void *spectrum = axes.rest.real ? in : out;
    for (int axis = 0; axis < axes.leading_axes; axis++, in = spectrum)
        sb_cuda_transform_columns(device, axes.leading[axis], axes.rest.direction, in, spectrum);
    if (fft->has_plan && !is_forward)
        check(device, execute(fft, in, out), "transforming");
}

void sb_cuda_fft_destroy(const struct sb_device *device, struct sb_local_fft *fft)
{
    if (fft->has_plan)
        check(device, cufftDestroy(fft->plan), "destroying a plan");
    free(fft);
}

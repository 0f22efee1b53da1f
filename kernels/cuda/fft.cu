/* Transforms by cuFFT, with 64-bit sizes and a work area that the caller owns. */
#include "kernels/cuda/runtime.cuh"

#include <cufft.h>
#include <stdlib.h>

struct sb_fft {
    cufftHandle plan;
    cufftType type;
    int sign;
};

static void check(cufftResult status, const char *doing)
{
    if (status != CUFFT_SUCCESS)
        sb_fault("cuFFT failed while %s, with error %d", doing, (int)status);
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
        bool last = axis == spec->dims - 1;
        side.embed[axis] = last ? sb_fft_row(spec) * (is_real ? 2 : 1) : spec->length[axis];
        side.distance *= side.embed[axis];
    }
    if (spec->stride > 1)
        side.distance = 1;
    return side;
}

/* The plan is to be destroyed whatever the result. */
static cufftResult make_plan(const struct sb_fft_spec *spec, cufftHandle *plan, size_t *work_bytes)
{
    check(cufftCreate(plan), "creating a plan");
    check(cufftSetAutoAllocation(*plan, 0), "creating a plan");

    long long length[SB_MAX_DIMS];
    for (int axis = 0; axis < spec->dims; axis++)
        length[axis] = spec->length[axis];
    /* The embeddings are never NULL, for then cuFFT would ignore the strides. */
    struct side in = describe_side(spec, spec->real && spec->direction == SB_FORWARD);
    struct side out = describe_side(spec, spec->real && spec->direction == SB_INVERSE);
    return cufftMakePlanMany64(*plan, spec->dims, length, in.embed, spec->stride, in.distance,
                               out.embed, spec->stride, out.distance, transform_type(spec),
                               spec->count, work_bytes);
}

int64_t sb_cuda_fft_work_bytes(const struct sb_fft_spec *spec)
{
    cufftHandle plan;
    size_t bytes = 0;
    cufftResult status = make_plan(spec, &plan, &bytes);
    cufftDestroy(plan);
    if (status == CUFFT_SUCCESS)
        return (int64_t)bytes;
    /* Over 2^32 elements, for one, cuFFT takes only lengths whose factors are all below 128. */
    cudaGetLastError();
    return SB_CANNOT_PLAN;
}

struct sb_fft *sb_cuda_fft_create(const struct sb_fft_spec *spec, void *work)
{
    struct sb_fft *fft = (struct sb_fft *)sb_allocate(sizeof *fft);
    size_t work_bytes = 0;
    check(make_plan(spec, &fft->plan, &work_bytes), "planning");
    if (work_bytes)
        check(cufftSetWorkArea(fft->plan, work), "taking its work area");
    check(cufftSetStream(fft->plan, sb_cuda_stream(SB_COMPUTE)), "taking its stream");
    fft->type = transform_type(spec);
    fft->sign = spec->direction == SB_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE;
    return fft;
}

static cufftResult execute(const struct sb_fft *fft, void *data)
{
    cufftComplex *singles = (cufftComplex *)data;
    cufftDoubleComplex *doubles = (cufftDoubleComplex *)data;
    switch (fft->type) {
    case CUFFT_C2C:
        return cufftExecC2C(fft->plan, singles, singles, fft->sign);
    case CUFFT_R2C:
        return cufftExecR2C(fft->plan, (float *)data, singles);
    case CUFFT_C2R:
        return cufftExecC2R(fft->plan, singles, (float *)data);
    case CUFFT_Z2Z:
        return cufftExecZ2Z(fft->plan, doubles, doubles, fft->sign);
    case CUFFT_D2Z:
        return cufftExecD2Z(fft->plan, (double *)data, doubles);
    case CUFFT_Z2D:
        return cufftExecZ2D(fft->plan, doubles, (double *)data);
    }
    return CUFFT_INVALID_TYPE;
}

void sb_cuda_fft_run(struct sb_fft *fft, void *data)
{
    check(execute(fft, data), "transforming");
}

void sb_cuda_fft_destroy(struct sb_fft *fft)
{
    check(cufftDestroy(fft->plan), "destroying a plan");
    free(fft);
}

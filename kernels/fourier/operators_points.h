/* The filters of filter.h that have a top hat, an inverse Laplacian or a derivative. They have
 * kernels of their own, so that the other filters do not pay for them. Included once for each
 * precision, after filter_points.h. */
#ifndef SB_OPERATOR_ARGUMENTS
#define SB_OPERATOR_ARGUMENTS

#include "kernels/pointwise/phase.h"

struct operate {
    struct sb_grid grid;
    struct filter filter;
    double radius;
    int dims, inverts;
    int axis;    /* The axis of the derivative, or -1 for none. */
    int length;  /* The length of that axis. */
    double unit; /* The step of k along that axis. */
};

static inline bool has_disc(const struct sb_filter *filter)
{
    return filter->tophat > 0 && filter->dims == 2;
}

static inline struct operate operate_of(const struct sb_mode_step *step, struct sb_grid modes)
{
    const struct sb_filter *given = (const struct sb_filter *)step->arguments;
    struct operate arguments = {
        modes,
        filter_of(step, modes),
        given->tophat,
        given->dims,
        given->inverse_laplacian,
        given->differentiates ? given->axis : -1,
        given->length[given->axis],
        2 * M_PI / given->length[given->axis],
    };
    return arguments;
}

/* The definitions below differ between the precisions. An angle is given in turns, from 0 to
 * 2^31. */

enum { SERIES_TERMS_single = 4, SERIES_TERMS_double = 7 };

/* A vectorised loop must have no branch, so it computes the top hat even for a radius of 0. */
enum { IS_VECTORISED_single = !SB_ON_GPU, IS_VECTORISED_double = 0 };

SB_POINT void turn_single(float turns, float *sine, float *cosine)
{
    uint32_t half_bits = (uint32_t)(int32_t)((turns - (float)(int32_t)turns) * 0x1p31F);
    struct sb_complex phase = sb_uniform_phase(half_bits << 1, 1);
    *sine = phase.im;
    *cosine = phase.re;
}

SB_POINT void turn_double(double turns, double *sine, double *cosine)
{
#ifdef __CUDA_ARCH__
    sincospi(2 * turns, sine, cosine);
#else
    sincos(2 * M_PI * (turns - rint(turns)), sine, cosine);
#endif
}

SB_POINT float root_single(float x)
{
    return sb_square_root(x);
}

SB_POINT double root_double(double x)
{
    return sqrt(x);
}

SB_POINT float inverse_single(float x)
{
    return sb_quotient(1, x);
}

SB_POINT double inverse_double(double x)
{
    return 1 / x;
}

SB_POINT float bessel_single(float x)
{
    return j1f(x);
}

SB_POINT double bessel_double(double x)
{
    return j1(x);
}

#endif

/* Returns the transform of a top hat of radius R, at x = kR. It is 3 (sin x - x cos x) / x^3 for a
 * ball, 2 J1(x) / x for a disc, and sin(x) / x for a line. The formulas for a ball and a line lose
 * digits at small x, so below x = 1 they are summed as series. */
SB_POINT sb_real SB_NAME(top_hat)(const struct operate *a, sb_real turns, bool is_disc)
{
    sb_real x = (sb_real)(2 * M_PI) * turns, inverse = SB_NAME(inverse)(x), series = 1;
    if (is_disc)
        return x > (sb_real)1e-9 ? 2 * SB_NAME(bessel)(x) * inverse : 1;
    SB_UNROLLED
    for (int n = SB_NAME(SERIES_TERMS); n > 0; n--) {
        sb_real of_ball = 1 / (sb_real)(2 * n * (2 * n + 3)),
                of_line = 1 / (sb_real)(2 * n * (2 * n + 1));
        series = 1 - x * x * series * (a->dims == 3 ? of_ball : of_line);
    }
    sb_real sine, cosine;
    SB_NAME(turn)(turns, &sine, &cosine);
    sb_real line = sine * inverse, ball = 3 * (line - cosine) * inverse * inverse;
    sb_real closed = a->dims == 3 ? ball : line;
    return x < 1 ? series : closed;
}

/* Multiplies one mode by every factor of the filter except the response. */
SB_POINT void SB_NAME(operate_on)(const struct operate *a, int x, int y, int z, bool is_disc,
                                  sb_real *re, sb_real *im)
{
    const struct filter *filter = &a->filter;
    const struct sb_grid *grid = &filter->grid;
    int mx = sb_grid_wave(grid, 0, x), my = sb_grid_wave(grid, 1, y), mz = grid->first[2] + z;
    double fx = mx * filter->unit[0], fy = my * filter->unit[1], fz = mz * filter->unit[2];
    sb_real square = (sb_real)(fx * fx + (fy * fy + fz * fz));
    sb_real gain = SB_NAME(gain_at)(filter, x, y, z);
    if (a->radius > 0 || SB_NAME(IS_VECTORISED))
        gain *= SB_NAME(top_hat)(a, (sb_real)a->radius * SB_NAME(root)(square), is_disc);
    sb_real potential = (sb_real)(-0.25 / (M_PI * M_PI)) * SB_NAME(inverse)(square);
    potential = square > 0 ? potential : 0;
    gain *= a->inverts ? potential : 1;

    int m = a->axis == 0 ? mx : a->axis == 1 ? my : mz;
    sb_real slope = (sb_real)(2 * m == a->length ? 0 : m) * (sb_real)a->unit;
    sb_real new_re = a->axis < 0 ? *re : -slope * *im, new_im = a->axis < 0 ? *im : slope * *re;
    *re = gain * new_re;
    *im = gain * new_im;
}

SB_POINT void SB_NAME(operate_in_place)(const struct operate *a, int64_t plane, int y, int z,
                                        bool is_disc)
{
    sb_real *mode = (sb_real *)a->grid.data + 2 * sb_grid_index(&a->grid, plane, y, z);
    sb_real re = mode[0], im = mode[1];
    SB_NAME(operate_on)(a, (int)(plane % a->grid.count[0]), y, z, is_disc, &re, &im);
    mode[0] = re;
    mode[1] = im;
}

SB_POINT void SB_NAME(operate_at)(const struct operate *a, int64_t plane, int y, int z)
{
    SB_NAME(operate_in_place)(a, plane, y, z, false);
}
SB_GRID_KERNEL(operate)

SB_POINT void SB_NAME(operate_with_disc_at)(const struct operate *a, int64_t plane, int y, int z)
{
    SB_NAME(operate_in_place)(a, plane, y, z, true);
}
SB_GRID_KERNEL_OF(operate, operate_with_disc)

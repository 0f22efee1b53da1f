/* The kernels of spectral.h. Included once for each precision. */
#ifndef SB_SPECTRAL_ARGUMENTS
#define SB_SPECTRAL_ARGUMENTS

struct scale {
    void *reals;
    double factor;
};

/* A batch of spectra of real fields, each [planes][rows][row]. An edge is a plane of the last axis
 * whose modes must be the conjugates of their mirror images. One edge is at index 0, and there may
 * be a second at row - 1. */
struct make_hermitian {
    void *modes;
    int64_t planes, rows, row, edges;
};

/* Each lane finds the largest modulus among every `lanes`-th real. */
struct find_largest {
    const void *reals;
    void *largest;
    int64_t count, lanes;
};

#endif

SB_POINT void SB_NAME(scale_at)(struct scale a, int64_t i)
{
    ((sb_real *)a.reals)[i] *= (sb_real)a.factor;
}
SB_KERNEL(scale)

SB_POINT void SB_NAME(make_hermitian_at)(struct make_hermitian a, int64_t i)
{
    int64_t line = i / a.edges, column = i % a.edges * (a.row - 1);
    int64_t y = line % a.rows, x = line / a.rows % a.planes;
    int64_t mirror = line + ((x ? a.planes - x : 0) - x) * a.rows + (y ? a.rows - y : 0) - y;
    /* Of a mode and its mirror image, the one that comes first writes both. */
    if (mirror < line)
        return;

    sb_real *mode = (sb_real *)a.modes + 2 * (line * a.row + column);
    sb_real *opposite = (sb_real *)a.modes + 2 * (mirror * a.row + column);
    sb_real re = mode[0] / 2 + opposite[0] / 2, im = mode[1] / 2 - opposite[1] / 2;
    opposite[0] = re;
    opposite[1] = -im;
    mode[0] = re;
    mode[1] = im;
}
SB_KERNEL(make_hermitian)

SB_POINT void SB_NAME(find_largest_at)(struct find_largest a, int64_t lane)
{
    sb_real largest = 0;
    for (int64_t i = lane; i < a.count; i += a.lanes) {
        sb_real value = ((const sb_real *)a.reals)[i];
        sb_real modulus = isnan(value) ? (sb_real)INFINITY : value < 0 ? -value : value;
        largest = modulus > largest ? modulus : largest;
    }
    ((sb_real *)a.largest)[lane] = largest;
}
SB_KERNEL(find_largest)

/* The kernel of shells.h. Included once for each precision. */
#ifndef SB_SHELLS_SHARED
#define SB_SHELLS_SHARED

#include <math.h>
#ifndef __CUDACC__
#include <omp.h>
#endif

enum { GPU_COPIES = 32, STRETCH = 16 };

/* A point takes a stretch of x and its mirror image, along which the shell changes slowly. */
struct sum_shells {
    struct sb_grid grid; /* Its planes are the stretches. */
    double *sums;
    int64_t count;
    double unit[3];        /* Of k along each axis. */
    int64_t whole_unit[3]; /* The same, times `denominator`. */
    int64_t denominator;
};

__extension__ typedef __int128 wide_integer;

SB_POINT int64_t shell_of(const struct sum_shells *a, const int m[3], double k)
{
    double above = floor(k + 1), edge = above - 0.5;
    if (fabs(k - edge) > 1e-4)
        return (int64_t)(k + 0.5);
    wide_integer square = 0, limit = (wide_integer)(2 * (int64_t)above - 1) * a->denominator;
    for (int axis = 0; axis < 3; axis++) {
        wide_integer twice = (wide_integer)m[axis] * 2 * a->whole_unit[axis];
        square += twice * twice;
    }
    return (int64_t)above - (square < limit * limit);
}

SB_DEVICE_POINT void add_to_shell(const struct sum_shells *a, int64_t shell, struct sb_shell part)
{
    if (shell < 1 || shell > a->count)
        return;
#ifdef __CUDACC__
    double *sum = a->sums + (blockIdx.x + blockIdx.y) % GPU_COPIES * 3 * a->count + shell - 1;
    atomicAdd(sum, part.power);
    atomicAdd(sum + a->count, part.k);
    atomicAdd(sum + 2 * a->count, part.modes);
#else
    double *sum = a->sums + omp_get_thread_num() * (3 * a->count) + shell - 1;
    sum[0] += part.power;
    sum[a->count] += part.k;
    sum[2 * a->count] += part.modes;
#endif
}

#endif

SB_POINT double SB_NAME(square_at)(const struct sb_grid *grid, int x, int y, int z)
{
    const sb_real *mode = (const sb_real *)grid->data + 2 * sb_grid_index(grid, x, y, z);
    return (double)mode[0] * mode[0] + (double)mode[1] * mode[1];
}

SB_DEVICE_POINT void SB_NAME(sum_shells_at)(const struct sum_shells *a, int64_t stretch, int y,
                                            int z)
{
    const struct sb_grid *grid = &a->grid;
    int m[3] = {(int)stretch * STRETCH, sb_grid_wave(grid, 1, y), grid->first[2] + z};
    double ky = m[1] * a->unit[1], kz = m[2] * a->unit[2];
    /* The half of the spectrum that is not stored mirrors all but its first and Nyquist columns. */
    double weight = m[2] == 0 || 2 * m[2] == grid->length[2] ? 1 : 2;

    const struct sb_shell nothing = {0, 0, 0};
    struct sb_shell part = nothing;
    int64_t shell = 0;
    for (int end = m[0] + STRETCH; m[0] < end && m[0] <= grid->length[0] / 2; m[0]++) {
        double kx = m[0] * a->unit[0], k = sqrt(kx * kx + ky * ky + kz * kz);
        int64_t next = shell_of(a, m, k);
        if (next > a->count)
            break;
        if (next != shell) {
            add_to_shell(a, shell, part);
            part = nothing;
            shell = next;
        }
        int sides = m[0] == 0 || 2 * m[0] == grid->length[0] ? 1 : 2;
        double power = SB_NAME(square_at)(grid, m[0], y, z);
        if (sides == 2)
            power += SB_NAME(square_at)(grid, grid->length[0] - m[0], y, z);
        part.power += weight * power;
        part.k += weight * sides * k;
        part.modes += weight * sides;
    }
    add_to_shell(a, shell, part);
}
SB_SCATTER_KERNEL(sum_shells)

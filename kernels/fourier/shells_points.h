/* The kernel of shells.h. Included once for each precision. */
#ifndef SB_SHELLS_SHARED
#define SB_SHELLS_SHARED

#include <math.h>
#ifndef __CUDACC__
#include <omp.h>
#endif

#include "kernels/fourier/wave_units.h"

enum { GPU_COPIES = 32, STRETCH = 16 };

/* One call of the kernel takes a stretch of STRETCH modes along x, and their mirror images at -x.
 * The shell changes slowly along a stretch. */
struct sum_shells {
    struct sb_grid grid; /* Its planes are the stretches. */
    double *sums;
    int64_t count;
    struct sb_wave_units units;
};

static inline struct sum_shells sum_shells_of(const struct sb_mode_step *step, struct sb_grid modes)
{
    const struct sb_shell_sums *sums = (const struct sb_shell_sums *)step->arguments;
    struct sum_shells arguments = {modes, sums->copies, sums->count,
                                   sb_wave_units_of(modes.length)};
    arguments.grid.count[0] = modes.length[0] / 2 / STRETCH + 1;
    return arguments;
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

/* The state of a walk along a stretch. The present mode has the x index m[0], and its mirror image
 * has the index `mirror`. The two may be the same mode. */
struct walk {
    int m[3], end, mirror;
    double across, weight, k; /* `across` is the square of k without x. */
    int64_t shell;
    struct sb_shell part;
};

SB_POINT struct walk start_walk(const struct sum_shells *a, int stretch, int y, int z)
{
    int my = sb_grid_wave(&a->grid, 1, y), mz = a->grid.first[2] + z;
    double ky = my * a->units.unit[1], kz = mz * a->units.unit[2];
    /* The half of the spectrum that is not stored mirrors all but its first and Nyquist columns. */
    struct walk walk = {{stretch * STRETCH, my, mz},
                        (stretch + 1) * STRETCH,
                        0,
                        ky * ky + kz * kz,
                        mz == 0 || 2 * mz == a->grid.length[2] ? 1.0 : 2.0,
                        0,
                        0,
                        {0, 0, 0}};
    return walk;
}

/* Moves to the present mode. If that leaves a shell, the shell's partial sums are added to the
 * copies. Returns false at the end of the stretch, or beyond the last shell. */
SB_DEVICE_POINT bool reach_mode(const struct sum_shells *a, struct walk *walk)
{
    int x = walk->m[0], length = a->grid.length[0];
    double kx = x * a->units.unit[0];
    walk->k = sqrt(kx * kx + walk->across);
    walk->mirror = x == 0 ? 0 : length - x;
    int64_t next =
        x < walk->end && x <= length / 2 ? sb_shell_of(&a->units, walk->m, walk->k) : a->count + 1;
    if (next != walk->shell) {
        const struct sb_shell nothing = {0, 0, 0};
        add_to_shell(a, walk->shell, walk->part);
        walk->part = nothing;
        walk->shell = next;
    }
    return next <= a->count;
}

SB_POINT void leave_mode(struct walk *walk, double power, double mirrored_power)
{
    int sides = walk->mirror == walk->m[0] ? 1 : 2;
    walk->part.power += walk->weight * (sides == 2 ? power + mirrored_power : power);
    walk->part.k += walk->weight * sides * walk->k;
    walk->part.modes += walk->weight * sides;
    walk->m[0]++;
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
    for (struct walk walk = start_walk(a, (int)stretch, y, z); reach_mode(a, &walk);)
        leave_mode(&walk, SB_NAME(square_at)(&a->grid, walk.m[0], y, z),
                   SB_NAME(square_at)(&a->grid, walk.mirror, y, z));
}
SB_SCATTER_KERNEL(sum_shells)

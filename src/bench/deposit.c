/* As many particles as --shape has cells, at random places and in random order. */
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/bench/projection.h"
#include "src/bench/separable.h"
#include "src/bench/table.h"
#include "src/commands/deposit/deposit.h"

enum { PARTICLES_AT_ONCE = 1 << 18, PROBES = 2 };

/* In a box of length 1. */
static float position_at(int64_t particle, int axis)
{
    return (float)((1 + sb_random_at(axis, particle)) / 2);
}

static float *make_positions(struct sb_job *job, const struct sb_device *home, struct sb_range own)
{
    int64_t bytes_each = 3 * (int64_t)sizeof(float);
    float *positions = sb_own_memory(&job->owner, home, own.count * bytes_each);
    float *some = sb_allocate(PARTICLES_AT_ONCE * bytes_each);
    for (int64_t done = 0; done < own.count; done += PARTICLES_AT_ONCE) {
        int64_t count = sb_min(PARTICLES_AT_ONCE, own.count - done);
#pragma omp parallel for
        for (int64_t i = 0; i < 3 * count; i++)
            some[i] = position_at(own.first + done + i / 3, (int)(i % 3));
        sb_copy_now(home, positions + 3 * done, some, count * bytes_each);
    }
    free(some);
    return positions;
}

/* By the distance from its centre, which is not how the kernels have it. */
static double spline(int order, double distance)
{
    if (order <= 2)
        return order == 1 ? 1 : 1 - distance;
    if (order == 3)
        return distance < 0.5 ? 0.75 - distance * distance : pow(1.5 - distance, 2) / 2;
    double outer = 2 - distance;
    return distance < 1 ? (4 - distance * distance * (6 - 3 * distance)) / 6
                        : outer * outer * outer / 6;
}

/* A wave along one axis, as a particle's cloud sees it. The place is in cells. */
static double complex seen_wave(const struct sb_deposit_request *request,
                                const double complex *wave, double place)
{
    double complex sum = 0;
    int64_t first = (int64_t)floor(place + 1 - request->order / 2.0);
    for (int64_t cell = first; cell < first + request->order; cell++)
        sum += spline(request->order, fabs(place - (double)cell)) *
               wave[(cell + request->cells) % request->cells];
    return sum;
}

/* The mean over all particles, moved by so many cells, of a wave in three dimensions. */
static double complex mean_wave(const struct sb_deposit_request *request, struct sb_range own,
                                double complex *const waves[3], double move)
{
    double re = 0, im = 0;
#pragma omp parallel for reduction(+ : re, im)
    for (int64_t i = own.first; i < own.first + own.count; i++) {
        double complex product = 1;
        for (int axis = 0; axis < 3; axis++)
            product *= seen_wave(request, waves[axis],
                                 position_at(i, axis) * (double)request->cells + move);
        re += creal(product);
        im += cimag(product);
    }
    double sums[] = {re, im};
    sb_sum_reals_over_all(sums, SB_LENGTH(sums));
    return (sums[0] + I * sums[1]) / (double)request->particles;
}

/* One mode of the result, against a direct sum over the particles. It depends on every particle and
 * on every cell. */
static double mode_error(const struct sb_deposit_request *request, struct sb_range own,
                         struct sb_box *box, int probe)
{
    const int64_t n = request->cells, cells[3] = {n, n, n};
    double complex *waves[3], phase = 1;
    double gain = pow((double)n, 3);
    for (int axis = 0; axis < 3; axis++) {
        int64_t m = 1 + (int64_t)((1 + sb_random_at(3 + axis, probe)) / 4 * (double)(n - 3));
        m = axis == probe ? -m : m;
        double angle = M_PI * (double)m / (double)n;
        phase *= cexp(I * angle);
        gain *= request->deconvolves ? pow(angle / sin(angle), request->order) : 1;
        waves[axis] = sb_allocate(n * (int64_t)sizeof *waves[axis]);
        for (int64_t i = 0; i < n; i++)
            waves[axis][i] = cexp(-2 * M_PI * I * (double)(m * i % n) / (double)n);
    }
    double complex right = mean_wave(request, own, waves, 0);
    if (request->interlaces)
        right = (right + phase * mean_wave(request, own, waves, 0.5)) / 2;
    struct sb_projection found = sb_project(box, cells, waves);
    for (int axis = 0; axis < 3; axis++)
        free(waves[axis]);
    /* The shot noise is the size of a typical mode. */
    return cabs(found.sum - gain * right) / (gain / sqrt((double)request->particles));
}

static void deposit_all(struct sb_grid_deposit *deposit, const struct sb_deposit_request *request,
                        const float *positions, int64_t count)
{
    struct sb_weight_sums weights = sb_unit_weights(request->particles);
    sb_begin_deposit(deposit, &weights);
    for (int64_t done = 0; !sb_true_on_all(done == count);) {
        int64_t some = sb_min(sb_largest_batch(deposit), count - done);
        struct sb_particle_batch batch = {{some > 0 ? positions + 3 * done : NULL, SB_SINGLE},
                                          .cells_per_length = (double)request->cells};
        sb_deposit_batch(deposit, &batch, some);
        done += some;
    }
}

void sb_time_deposit(struct sb_job *job, struct sb_bench *bench)
{
    const struct sb_deposit_options *opt = job->step->options;
    const struct sb_shape *shape = sb_bench_shape(job, bench, 512);
    struct sb_deposit_request request = sb_describe_deposit(opt);
    request.cells = opt->dim ? opt->dim : shape->length[0];
    request.particles = sb_shape_size(shape);
    request.share_bytes_each = 3 * sizeof(float);
    if (opt->redshift_space)
        sb_refuse("--redshift-space: the particles of a benchmark have no velocities");
    if (request.cells < 3 || request.cells > SB_MOST_CELLS_A_SIDE)
        sb_refuse("--dim: a benchmark needs 3 to %d cells a side; the default is the first length "
                  "of --shape",
                  SB_MOST_CELLS_A_SIDE);
    struct sb_grid_deposit *deposit =
        sb_plan_deposit(&job->owner, &job->report, job->boxes, &request, &opt->distribution);
    struct sb_range own = sb_share(request.particles, sb_world()->rank, sb_world()->ranks);
    const float *positions = make_positions(job, sb_open_deposit(deposit).device, own);

    struct sb_box *box = NULL;
    while (sb_bench_next(bench)) {
        if (bench->is_last)
            sb_box_scale(box, 0);
        sb_bench_start(job, bench);
        deposit_all(deposit, &request, positions, own.count);
        box = sb_finish_deposit(deposit);
        sb_bench_stop(job, bench);
    }
    const int64_t n = request.cells;
    sb_bench_file(job, bench, box, &(struct sb_shape){3, {n, n, n}},
                  (struct sb_number){SB_SINGLE, false});
    for (int probe = 0; probe < PROBES; probe++)
        sb_bench_accept(bench, mode_error(&request, own, box, probe), SB_SINGLE, "the density");
    bench->rate =
        (struct sb_rate){"particles_per_second", "particles/s", (double)request.particles};
}

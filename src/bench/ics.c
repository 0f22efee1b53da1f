#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/cosmology/random.h"
#include "mpi/world.h"
#include "src/bench/cosmology.h"
#include "src/bench/separable.h"

enum { PROBES = 2 };

static const struct sb_number FLOATS = {SB_SINGLE, false};

struct checker {
    struct sb_job *job;
    struct sb_bench *bench;
    const struct sb_ics_recipe *recipe;
    bool sent_to_file;
};

/* What the field's mode of index `at`, on a grid of `cells`, should be: the sum of its aliases. */
static double complex expected_mode(const struct sb_ics_recipe *recipe, enum sb_ics_field field,
                                    const int64_t cells[3], const int64_t at[3])
{
    struct sb_radial_function radial = sb_ics_radial(recipe, true, field != SB_HIRES_DENSITY);
    int64_t ratio = recipe->hires[0] / cells[0], aliases[3] = {ratio, ratio, ratio}, alias[3] = {0};
    double complex sum = 0;
    do {
        int m[3];
        double k[3], modulus = 0;
        bool is_zero = false;
        for (int axis = 0; axis < 3; axis++) {
            int side = (int)recipe->hires[axis];
            m[axis] = sb_wave_number((int)(at[axis] + alias[axis] * cells[axis]), side);
            k[axis] = 2 * M_PI * m[axis] * (double)recipe->hires[0] / (side * recipe->box_len);
            modulus = hypot(modulus, k[axis]);
            is_zero |= 2 * m[axis] == side;
        }
        if (is_zero || modulus == 0)
            continue;
        struct sb_complex random = sb_random_mode(recipe->seed, recipe->fixed, m[0], m[1], m[2]);
        double complex gain =
            field >= SB_FIRST_ORDER ? I * k[field - SB_FIRST_ORDER] / (modulus * modulus) : 1;
        sum += gain * sb_radial_value(&radial, modulus) * (random.re + I * random.im);
    } while (sb_next_index(alias, aliases, 3));
    return (recipe->paired ? -sum : sum) / radial.volume;
}

static double complex phase(int64_t index, int64_t position, int64_t length)
{
    return cexp(-2 * M_PI * I * (double)(index * position % length) / (double)length);
}

/* One mode by the definition of the transform, and the rms of all modes. */
static double complex measure_mode(struct sb_box *box, const int64_t cells[3], const int64_t at[3],
                                   double *rms)
{
    double complex *along_z = sb_allocate(cells[2] * (int64_t)sizeof *along_z);
    for (int64_t z = 0; z < cells[2]; z++)
        along_z[z] = phase(at[2], z, cells[2]);
    double re = 0, im = 0, squares = 0;
    struct sb_transfer store = sb_box_store(box, FLOATS, cells[2]);
    for (struct sb_block block; sb_transfer_next(&store, &block);) {
        int64_t first = block.elements.first, end = first + block.elements.count;
#pragma omp parallel for reduction(+ : re, im, squares)
        for (int64_t row = first / cells[2]; row < sb_ceil_div(end, cells[2]); row++) {
            double complex sum = 0;
            for (int64_t i = sb_max(first, row * cells[2]); i < sb_min(end, (row + 1) * cells[2]);
                 i++) {
                double value = ((const float *)block.data)[i - first];
                sum += value * along_z[i - row * cells[2]];
                squares += value * value;
            }
            sum *= phase(at[0], row / cells[1], cells[0]) * phase(at[1], row % cells[1], cells[1]);
            re += creal(sum);
            im += cimag(sum);
        }
    }
    free(along_z);
    double sums[3] = {re, im, squares}, count = (double)sb_product(cells, 3);
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, sb_world()->all);
    *rms = sqrt(sums[2]) / count;
    return (sums[0] + I * sums[1]) / count;
}

static void check_field(void *context, enum sb_ics_field field, struct sb_box *box)
{
    struct checker *checker = context;
    const struct sb_ics_recipe *recipe = checker->recipe;
    const int64_t *cells = field == SB_HIRES_DENSITY ? recipe->hires : recipe->lowres;
    if (field != SB_DELTAK && !checker->sent_to_file) {
        struct sb_shape shape = {3, {cells[0], cells[1], cells[2]}};
        sb_bench_file(checker->job, checker->bench, box, &shape, FLOATS);
        checker->sent_to_file = true;
    }
    if (field >= SB_SECOND_ORDER || recipe->hires[0] % cells[0] != 0)
        return;

    for (int probe = 0; probe < PROBES; probe++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (int64_t)((sb_random_at(axis, field * PROBES + probe) + 1) / 2 *
                                 (double)cells[axis]);
        double rms = 0;
        double complex found = measure_mode(box, cells, at, &rms),
                       right = expected_mode(recipe, field, cells, at);
        double error = found == right ? 0 : cabs(found - right) / fmax(rms, cabs(right));
        sb_bench_accept(checker->bench, error, SB_SINGLE, sb_ics_field_names[field]);
    }
}

static void ignore_field(void *context, enum sb_ics_field field, struct sb_box *box)
{
    (void)context;
    (void)field;
    (void)box;
}

void sb_bench_ics(struct sb_job *job, struct sb_bench *bench, const struct sb_ics_recipe *recipe,
                  enum sb_transport transport)
{
    bench->shape = (struct sb_shape){3, {recipe->hires[0], recipe->hires[1], recipe->hires[2]}};
    struct sb_ics *ics = sb_plan_ics(job, recipe, transport, bench->repeat);
    sb_make_ics(ics, (struct sb_ics_receiver){check_field, &(struct checker){job, bench, recipe}});
    for (int64_t i = 0; i < bench->repeat; i++) {
        sb_bench_start(job, bench);
        sb_make_ics(ics, (struct sb_ics_receiver){ignore_field});
        sb_bench_stop(job, bench, i, 1);
    }
}

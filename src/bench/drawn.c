#include "src/bench/drawn.h"

#include <math.h>

#include "kernels/cosmology/random.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/run/job.h"

enum { NODES = 1 << 15 };

struct sb_fine_table sb_tabulate_finely(struct sb_job *job, const struct sb_linear_density *linear,
                                        struct sb_radial_function function)
{
    const int64_t *cells = linear->cells;
    double nyquist = M_PI * (double)cells[0] / linear->box_len;
    double least = nyquist / (double)sb_max(cells[0], sb_max(cells[1], cells[2]));
    struct sb_fine_table table = {function, log(least), NODES / log(2 * nyquist / least),
                                  sb_own_memory(&job->owner, &sb_cpu, NODES * sizeof(double))};
    for (int i = 0; i < NODES; i++)
        table.values[i] = sb_radial_value(&function, least * exp(i / table.nodes_per_log));
    return table;
}

struct sb_wave sb_wave_at(const struct sb_linear_density *linear, int64_t x, int64_t y, int64_t z)
{
    const int64_t index[] = {x, y, z};
    double per_cell = 2 * M_PI * (double)linear->cells[0] / linear->box_len;
    struct sb_wave wave = {0};
    for (int axis = 0; axis < 3; axis++) {
        int side = (int)linear->cells[axis];
        wave.m[axis] = sb_wave_number((int)index[axis], side);
        wave.k[axis] = per_cell * wave.m[axis] / side;
        wave.squared += wave.k[axis] * wave.k[axis];
        wave.is_on_nyquist |= 2 * wave.m[axis] == side;
    }
    return wave;
}

double sb_fine_value(const struct sb_fine_table *table, const struct sb_wave *wave)
{
    if (wave->squared == 0)
        return 0;
    double place = (log(wave->squared) / 2 - table->log_least) * table->nodes_per_log;
    const double *nodes = table->values + (int)place;
    /* The edge of a sharp window lies between them. */
    if (nodes[0] != 0 && nodes[1] == 0)
        return sb_radial_value(&table->function, sqrt(wave->squared));
    return nodes[0] + (place - (int)place) * (nodes[1] - nodes[0]);
}

double complex sb_drawn_mode(const struct sb_linear_density *linear,
                             const struct sb_fine_table *table, const struct sb_wave *wave)
{
    if (wave->is_on_nyquist)
        return 0;
    struct sb_complex random =
        sb_random_mode(linear->seed, linear->fixed, wave->m[0], wave->m[1], wave->m[2], 1);
    double gain = (linear->paired ? -1 : 1) * sb_fine_value(table, wave) / table->function.volume;
    return gain * random.re + I * (gain * random.im);
}

/* What two waves add to the source, over the product of their modes. */
static double coupling(const struct sb_wave *a, const struct sb_wave *b)
{
    double dot = a->k[0] * b->k[0] + a->k[1] * b->k[1] + a->k[2] * b->k[2];
    return a->squared * b->squared > 0 ? (1 - dot * dot / (a->squared * b->squared)) / 2 : 0;
}

static double squared_modulus(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

/* The coefficient of a mode that this rank holds, and else 0. */
static double complex held_mode(const struct sb_device *home, struct sb_grid modes,
                                const int64_t cells[3], const int64_t at[3])
{
    int y = (int)at[1] - modes.first[1], z = (int)at[2] - modes.first[2];
    float complex mode = 0;
    if (y >= 0 && y < modes.count[1] && z >= 0 && z < modes.count[2])
        sb_copy_now(home, &mode, (float complex *)modes.data + sb_grid_index(&modes, at[0], y, z),
                    sizeof mode);
    return mode / (double)sb_product(cells, 3);
}

double sb_source_error(const struct sb_linear_density *linear, const struct sb_fine_table *table,
                       const struct sb_device *home, struct sb_grid modes)
{
    const int64_t *cells = linear->cells, at[] = {cells[0] / 5, cells[1] / 7, cells[2] / 3};
    const struct sb_world *world = sb_world();
    double re = 0, im = 0, variance = 0;
#pragma omp parallel for reduction(+ : re, im, variance) schedule(dynamic, 16)
    for (int64_t row = world->rank; row < cells[0] * cells[1]; row += world->ranks) {
        int64_t x = row / cells[1], other_x = (at[0] - x + cells[0]) % cells[0];
        int64_t y = row % cells[1], other_y = (at[1] - y + cells[1]) % cells[1];
        /* The pair in the other order adds the same. */
        double copies = x < other_x ? 2 : 1;
        for (int64_t z = 0; z < cells[2] && x <= other_x; z++) {
            struct sb_wave a = sb_wave_at(linear, x, y, z);
            struct sb_wave b =
                sb_wave_at(linear, other_x, other_y, (at[2] - z + cells[2]) % cells[2]);
            double complex first = sb_drawn_mode(linear, table, &a);
            double complex second = sb_drawn_mode(linear, table, &b);
            double complex term = copies * coupling(&a, &b) * first * second;
            re += creal(term);
            im += cimag(term);
            variance += copies * (squared_modulus(first) + squared_modulus(second)) / 2;
        }
    }
    double complex found = held_mode(home, modes, cells, at);
    double sums[] = {creal(found) - re, cimag(found) - im, re, im, variance};
    sb_sum_reals_over_all(sums, SB_LENGTH(sums));

    /* The source is of the order of the density's variance, and so is its rounding. */
    double typical = sums[4] / sqrt((double)sb_product(cells, 3)), wrong = hypot(sums[0], sums[1]);
    return wrong == 0 ? 0 : wrong / fmax(typical, hypot(sums[2], sums[3]));
}

/* Computes the random modes of cosmological initial conditions on the host, straight from their
 * definition. The benchmarks check the device's results against them. */
#ifndef SB_BENCH_DRAWN_H
#define SB_BENCH_DRAWN_H

#include <complex.h>

#include "src/methods/cosmology/linear.h"
#include "src/methods/cosmology/radial.h"
#include "src/run/job.h"

/* A function of |k|, tabulated in equal steps of log k. */
struct sb_fine_table {
    struct sb_radial_function function;
    double log_least, nodes_per_log;
    double *values;
};

/* Tabulates the function over the range of the box's wave vectors. The job owns the values. */
struct sb_fine_table sb_tabulate_finely(struct sb_job *job, const struct sb_linear_density *linear,
                                        struct sb_radial_function function);

/* A wave vector of the box. */
struct sb_wave {
    int m[3];
    double k[3], squared; /* In 1/Mpc. */
    bool is_on_nyquist;
};

/* Returns the wave vector of a mode. Each index lies between 0 and the box's side. */
struct sb_wave sb_wave_at(const struct sb_linear_density *linear, int64_t x, int64_t y, int64_t z);

/* Returns the table's function at a wave vector, or 0 for the zero mode. */
double sb_fine_value(const struct sb_fine_table *table, const struct sb_wave *wave);

/* Returns the coefficient of exp(i k x) in a density whose amplitudes are in the table. */
double complex sb_drawn_mode(const struct sb_linear_density *linear,
                             const struct sb_fine_table *table, const struct sb_wave *wave);

/* Collective. `modes` is the spectrum of the second order's source. Returns the relative error of
 * one of its modes, against a direct sum over all pairs of the density's modes. */
double sb_source_error(const struct sb_linear_density *linear, const struct sb_fine_table *table,
                       const struct sb_device *home, struct sb_grid modes);

#endif

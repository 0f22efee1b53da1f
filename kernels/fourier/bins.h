/* Sums a stored spectrum, or a correlation function, in bins. The bins are made from the shells of
 * shells.h, which itself sums only the power of one spectrum. The kernels run in the queue
 * SB_COMPUTE.
 *
 * A row is the values along z at one x and y. The rows are visited in the order of their distance
 * from the z axis. A thread stays at one z, so its bin seldom changes and its sums stay in
 * registers. */
#ifndef SB_BINS_H
#define SB_BINS_H

#include <stdalign.h>

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* The quantities that are summed in a bin. */
enum sb_quantity {
    SB_SUM_POWER,
    SB_SUM_K,
    SB_SUM_MODES,
    SB_SUM_QUADRUPOLE, /* The power times a Legendre polynomial of kz / |k|. */
    SB_SUM_HEXADECAPOLE,
    SB_SUM_SECOND_POWER,
    SB_SUM_CROSS_POWER,
    SB_QUANTITIES,
};

/* A table for two spectra has all the quantities. A table for one spectrum has only the first few,
 * in one of these two numbers. */
enum { SB_PLAIN_QUANTITIES = SB_SUM_MODES + 1, SB_MULTIPOLE_QUANTITIES = SB_SUM_HEXADECAPOLE + 1 };

/* A table of sums, as [copies][items][rows][bins]. Threads add into different copies, so that they
 * need not wait for each other. */
struct sb_sum_table {
    double *sums;
    int64_t copies, rows, bins;
};

/* One row in the order of the visits. It also stands for the row at -x, if the rank holds that
 * row. */
struct sb_sorted_row {
    alignas(16) double across; /* The square of the row's distance from the z axis. */
    int x, y;                  /* Its indices within the rank's part. */
};

struct sb_binning {
    enum sb_precision precision;
    struct sb_grid grid;
    /* If this is set, the grid is a real field with f(r) = f(-r). The field's values take the place
     * of the power, and the distance from the origin in cells takes the place of |k|. */
    bool is_field;
    const void *second; /* Another spectrum, laid out like the first, or NULL. */
    const struct sb_sorted_row *sorted_rows;
    int64_t row_count;

    int64_t shells;
    int64_t log_bins; /* If not 0, this many bins of equal width in log k span the shells. */
    bool keeps_rest;  /* The last bin of `table` takes all that lies outside the shells. */
    struct sb_sum_table table; /* Its rows are quantities. */
    /* If this table has rows, it gets the power in cylindrical bins. The row is the rounded length
     * of (kx, ky), and the bin is the rounded |kz|. Both go from 0 to `shells`. The table has one
     * copy. */
    struct sb_sum_table cylinder;
};

/* Returns the most sorted rows that a rank can have if it holds `held_x` indices of x and `held_y`
 * of y. */
static inline int64_t sb_most_sorted_rows(int64_t length_x, int64_t held_x, int64_t held_y)
{
    return sb_min(held_x, length_x / 2 + 1) * held_y;
}

/* Fills in the rows that a binning needs, and returns their number. Both arrays are on the host,
 * and have sb_most_sorted_rows() elements. */
int64_t sb_sort_rows(const struct sb_binning *binning, struct sb_sorted_row *rows,
                     int64_t *scratch);

/* Adds the held values to the tables. */
void sb_add_to_bins(const struct sb_device *device, const struct sb_binning *binning);

/* One bin along one axis of the cylindrical table. It has the number of its wave vectors, and the
 * sum of their lengths. */
struct sb_axis_bin {
    double count, k;
};

/* Adds the wave vectors of a whole box to the bins across z and along z, on the host. Each array
 * has `bins` bins. */
void sb_count_cylinder(const int length[3], int64_t bins, struct sb_axis_bin *across,
                       struct sb_axis_bin *along);

/* Replaces each mode by its squared modulus, times the factor of its item. */
void sb_square_modes(const struct sb_device *device, enum sb_precision precision,
                     struct sb_grid modes, const double *factors);

#endif

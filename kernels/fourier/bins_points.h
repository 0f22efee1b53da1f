/* The kernels of bins.h. Included once for each precision. */
#ifndef SB_BINS_SHARED
#define SB_BINS_SHARED

#ifndef __CUDACC__
#include <omp.h>
#endif

#include "kernels/fourier/wave_units.h"

/* One call of a kernel takes one z of a chunk of sorted rows. It loads a few rows before it uses
 * the first. */
enum { CHUNK_ROWS = 64, ROWS_AT_ONCE = 4 };

enum values { ONE_SPECTRUM, TWO_SPECTRA, FIELD };

struct bin {
    struct sb_grid grid; /* Its planes are the items, and its rows are the chunks. */
    struct sb_binning given;
    struct sb_wave_units units;
    double reach;        /* No bin has a wave vector with a larger square. */
    double bins_per_log; /* The number of logarithmic bins in one unit of log k. */
    bool shares_copies;  /* Several threads of the CPU add into one copy. */
};

struct square {
    struct sb_grid grid;
    const double *factors;
};

/* Returns the index of -x within the rank's part, or x itself if the rank does not hold -x. */
SB_POINT int mirror_of(const struct sb_grid *grid, int x)
{
    int mirror = grid->length[0] - 2 * grid->first[0] - x;
    return mirror >= 0 && mirror < grid->count[0] ? mirror : x;
}

struct products {
    double power, second, cross, count;
};

/* The sums of one call that have not been added to the tables yet. Consecutive rows at the same
 * distance from the axis form a run, which needs only one square root. `leader` is the first row of
 * the present run. A ring is a row of the cylindrical table. */
struct tally {
    int64_t item;
    int copy, mz;
    double along; /* The square of kz. */

    struct sb_sorted_row leader;
    struct products run;
    int bin, ring; /* Those of the last run that ended. They are negative outside the tables. */
    double sums[SB_QUANTITIES], in_ring;
};

SB_DEVICE_POINT void add_to(double *sum, double term, bool is_shared)
{
#ifdef __CUDACC__
    atomicAdd(sum, term);
#else
    if (is_shared) {
#pragma omp atomic
        *sum += term;
    } else {
        *sum += term;
    }
#endif
}

SB_DEVICE_POINT struct tally start_tally(const struct bin *a, int64_t item, int chunk, int mz)
{
    struct tally tally = {item};
#ifdef __CUDACC__
    /* A 1-D spectrum has only one chunk, so the warps along z take different copies too. */
    tally.copy = (chunk + mz / 32) % (int)a->given.table.copies;
#else
    (void)chunk;
    tally.copy = omp_get_thread_num() % (int)a->given.table.copies;
#endif
    double kz = mz * a->units.unit[2];
    tally.mz = mz;
    tally.along = kz * kz;
    tally.leader.across = -1;
    tally.bin = tally.ring = -1;
    return tally;
}

/* Returns how many modes a stored one stands for. The half of z that is not stored mirrors all
 * planes but the first and the Nyquist plane. */
SB_POINT double weight_of(const struct bin *a, int mz)
{
    return mz == 0 || 2 * mz == a->grid.length[2] ? 1 : 2;
}

SB_DEVICE_POINT void move_to_bin(const struct bin *a, struct tally *tally, int bin)
{
    const struct sb_sum_table *table = &a->given.table;
    int64_t first = (tally->copy * a->grid.items + tally->item) * table->rows * table->bins;
    SB_UNROLLED
    for (int i = 0; i < SB_QUANTITIES; i++) {
        if (i < table->rows && tally->bin >= 0)
            add_to(table->sums + first + i * table->bins + tally->bin,
                   weight_of(a, tally->mz) * tally->sums[i], a->shares_copies);
        tally->sums[i] = 0;
    }
    tally->bin = bin;
}

SB_DEVICE_POINT void move_to_ring(const struct bin *a, struct tally *tally, int ring)
{
    const struct sb_sum_table *table = &a->given.cylinder;
    if (tally->ring >= 0 && tally->ring < table->rows) {
        const int m[3] = {0, 0, tally->mz};
        int64_t height = sb_shell_of(&a->units, m, tally->mz * a->units.unit[2]);
        if (height < table->bins)
            add_to(table->sums + (tally->item * table->rows + tally->ring) * table->bins + height,
                   weight_of(a, tally->mz) * tally->in_ring, true);
    }
    tally->in_ring = 0;
    tally->ring = ring;
}

SB_POINT int64_t bin_of(const struct bin *a, const int m[3], double k)
{
    const struct sb_binning *given = &a->given;
    int64_t shell = sb_shell_of(&a->units, m, k);
    if (shell < 1 || shell > given->shells)
        return given->keeps_rest ? given->table.bins - 1 : -1;
    if (!given->log_bins)
        return shell - 1;
    /* A mode that lies on an edge goes to the upper bin, whatever the rounding. */
    int64_t bin = (int64_t)(log(2 * k) * a->bins_per_log * (1 + 1e-14));
    return bin < given->log_bins ? bin : given->log_bins - 1;
}

SB_DEVICE_POINT void end_run(const struct bin *a, struct tally *tally, enum values values)
{
    const struct sb_grid *held = &a->given.grid;
    struct products run = tally->run;
    if (run.count == 0)
        return;
    int m[3] = {sb_grid_wave(held, 0, tally->leader.x), sb_grid_wave(held, 1, tally->leader.y),
                tally->mz};
    double square = tally->leader.across + tally->along, k = sqrt(square);
    int bin = (int)bin_of(a, m, k);
    if (bin != tally->bin)
        move_to_bin(a, tally, bin);
    tally->sums[SB_SUM_POWER] += run.power;
    tally->sums[SB_SUM_K] += run.count * k;
    tally->sums[SB_SUM_MODES] += run.count;
    if (values == TWO_SPECTRA) {
        tally->sums[SB_SUM_SECOND_POWER] += run.second;
        tally->sums[SB_SUM_CROSS_POWER] += run.cross;
    }
    if (values != FIELD && a->given.table.rows > SB_PLAIN_QUANTITIES) {
        double mu2 = square > 0 ? tally->along / square : 0;
        tally->sums[SB_SUM_QUADRUPOLE] += run.power * (1.5 * mu2 - 0.5);
        tally->sums[SB_SUM_HEXADECAPOLE] += run.power * ((4.375 * mu2 - 3.75) * mu2 + 0.375);
    }
    if (values != FIELD && a->given.cylinder.rows > 0) {
        m[2] = 0;
        int ring = (int)sb_shell_of(&a->units, m, sqrt(tally->leader.across));
        if (ring != tally->ring)
            move_to_ring(a, tally, ring);
        tally->in_ring += run.power;
    }
}

SB_POINT struct products sum_of(struct products a, struct products b)
{
    struct products sum = {a.power + b.power, a.second + b.second, a.cross + b.cross,
                           a.count + b.count};
    return sum;
}

SB_DEVICE_POINT void add_row(const struct bin *a, struct tally *tally, struct sb_sorted_row row,
                             struct products products, enum values values)
{
    if (row.across == tally->leader.across) {
        tally->run = sum_of(tally->run, products);
        return;
    }
    end_run(a, tally, values);
    tally->leader = row;
    tally->run = products;
}

#endif

/* Aligned so that a GPU moves both parts at once. */
struct SB_NAME(mode) {
    alignas(2 * sizeof(sb_real)) sb_real re;
    sb_real im;
};

SB_POINT struct products SB_NAME(products_at)(const struct sb_binning *given, int64_t index,
                                              enum values values)
{
    struct products products = {0, 0, 0, 1};
    if (values == FIELD) {
        products.power = ((const sb_real *)given->grid.data)[index];
        return products;
    }
    struct SB_NAME(mode) first = ((const struct SB_NAME(mode) *)given->grid.data)[index];
    products.power = (double)first.re * first.re + (double)first.im * first.im;
    if (values == TWO_SPECTRA) {
        struct SB_NAME(mode) second = ((const struct SB_NAME(mode) *)given->second)[index];
        products.second = (double)second.re * second.re + (double)second.im * second.im;
        products.cross = (double)first.re * second.re + (double)first.im * second.im;
    }
    return products;
}

/* Returns the products of a row and of its mirror image at -x. It loads both without a branch, even
 * if they are the same row. */
SB_POINT struct products SB_NAME(row_products)(const struct sb_binning *given, int64_t item,
                                               struct sb_sorted_row row, int z, enum values values)
{
    const struct sb_grid *grid = &given->grid;
    int64_t plane = item * grid->count[0];
    int mirror = mirror_of(grid, row.x);
    struct products sum =
        sum_of(SB_NAME(products_at)(given, sb_grid_index(grid, plane + row.x, row.y, z), values),
               SB_NAME(products_at)(given, sb_grid_index(grid, plane + mirror, row.y, z), values));
    double share = mirror == row.x ? 0.5 : 1;
    struct products once = {share * sum.power, share * sum.second, share * sum.cross,
                            share * sum.count};
    return once;
}

SB_DEVICE_POINT void SB_NAME(bin_chunk)(const struct bin *a, int64_t item, int chunk, int z,
                                        enum values values)
{
    const struct sb_binning *given = &a->given;
    const struct sb_sorted_row *sorted = given->sorted_rows + (int64_t)chunk * CHUNK_ROWS;
    int64_t left = given->row_count - (int64_t)chunk * CHUNK_ROWS;
    int count = left < CHUNK_ROWS ? (int)left : (int)CHUNK_ROWS;
    struct tally tally = start_tally(a, item, chunk, a->grid.first[2] + z);
    double widest = given->cylinder.rows > 0 ? a->reach : a->reach - tally.along;
    for (int first = 0; first < count; first += ROWS_AT_ONCE) {
        struct sb_sorted_row rows[ROWS_AT_ONCE];
        struct products products[ROWS_AT_ONCE];
        bool is_wanted = false;
        SB_UNROLLED
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            rows[i] = sorted[first + i < count ? first + i : first];
            is_wanted |= rows[i].across <= widest;
        }
        if (!is_wanted)
            continue;
        SB_UNROLLED
        for (int i = 0; i < ROWS_AT_ONCE; i++)
            products[i] = SB_NAME(row_products)(given, item, rows[i], z, values);
        SB_UNROLLED
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            if (first + i < count)
                add_row(a, &tally, rows[i], products[i], values);
        }
    }
    end_run(a, &tally, values);
    move_to_bin(a, &tally, -1);
    move_to_ring(a, &tally, -1);
}

SB_DEVICE_POINT void SB_NAME(bin_spectrum_at)(const struct bin *a, int64_t item, int chunk, int z)
{
    SB_NAME(bin_chunk)(a, item, chunk, z, ONE_SPECTRUM);
}
SB_SCATTER_KERNEL_OF(bin, bin_spectrum)

SB_DEVICE_POINT void SB_NAME(bin_spectra_at)(const struct bin *a, int64_t item, int chunk, int z)
{
    SB_NAME(bin_chunk)(a, item, chunk, z, TWO_SPECTRA);
}
SB_SCATTER_KERNEL_OF(bin, bin_spectra)

SB_DEVICE_POINT void SB_NAME(bin_field_at)(const struct bin *a, int64_t item, int chunk, int z)
{
    SB_NAME(bin_chunk)(a, item, chunk, z, FIELD);
}
SB_SCATTER_KERNEL_OF(bin, bin_field)

SB_POINT void SB_NAME(square_modes_at)(const struct square *a, int64_t plane, int y, int z)
{
    struct SB_NAME(mode) *place =
        (struct SB_NAME(mode) *)a->grid.data + sb_grid_index(&a->grid, plane, y, z);
    struct SB_NAME(mode) mode = *place;
    double factor = a->factors[a->grid.items > 1 ? plane / a->grid.count[0] : 0];
    mode.re = (sb_real)(factor * ((double)mode.re * mode.re + (double)mode.im * mode.im));
    mode.im = 0;
    *place = mode;
}
SB_GRID_KERNEL_OF(square, square_modes)

#include "src/methods/signal/transforms.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "src/base/allocation.h"

/* cuFFT does a transform of up to this length in one pass over memory. */
enum { LONGEST_UNSPLIT = 32768 };

static bool is_folded(const struct sb_transforms *transforms)
{
    return transforms->length > 0 && transforms->length % 2 == 0;
}

/* Each odd prime of a long transform costs cuFFT another pass. One pass of ours does them all, and
 * leaves powers of two. */
static int parts_of(const struct sb_transforms *transforms)
{
    int64_t pairs = transforms->length / 2;
    if (transforms->direction != SB_FORWARD || !is_folded(transforms) || pairs <= LONGEST_UNSPLIT)
        return 1;
    int64_t odd = pairs >> __builtin_ctzll(pairs);
    return odd <= SB_MOST_PARTS ? (int)odd : 1;
}

void sb_fit_transforms(struct sb_transforms *transforms, const struct sb_device *device,
                       int64_t limit, int64_t total)
{
    if (transforms->length == 0)
        return;
    int parts = parts_of(transforms);
    int64_t length = transforms->length / (is_folded(transforms) ? 2 * parts : 1);
    transforms->layout = (struct sb_pass_layout){
        .fft = {SB_SINGLE, .real = !is_folded(transforms), .dims = 1, .length = {length},
                .stride = 1, .workload = (double)(length * parts) * (double)total},
        .per_plane = parts,
    };
    struct sb_pass_demand demand = {
        .device = device,
        .forward = transforms->direction == SB_FORWARD,
        .inverse = transforms->direction == SB_INVERSE,
        .planes = {transforms->count},
        .bytes = limit,
    };
    sb_pass_fit(&transforms->layout, &demand);
}

/* exp(-2 pi i (row (first + column)) / period), for rows from `first_row`. */
struct table {
    int64_t first_row, rows, first, columns, period;
};

enum { UNFOLDING, ROOTS, SPLITTING, TABLES };

static struct table table_of(const struct sb_transforms *transforms, int which)
{
    int64_t pairs = transforms->length / 2, parts = parts_of(transforms);
    const struct table tables[] = {
        [UNFOLDING] = {1, is_folded(transforms), 0, pairs + 1, transforms->length},
        [ROOTS] = {0, parts > 1 ? parts / 2 + 1 : 0, 1, SB_MOST_PAIRS, parts},
        [SPLITTING] = {0, parts > 1 ? parts : 0, 0, pairs / parts, pairs},
    };
    return tables[which];
}

int64_t sb_twiddle_bytes(const struct sb_transforms *transforms)
{
    struct sb_arena arena = {0};
    for (int i = 0; i < TABLES; i++) {
        struct table table = table_of(transforms, i);
        sb_take(&arena, table.rows * table.columns, sizeof(struct sb_complex));
    }
    return arena.bytes;
}

/* NULL for an empty one. */
static const struct sb_complex *tabulate(const struct sb_device *device, struct sb_arena *arena,
                                         struct table table)
{
    int64_t count = table.rows * table.columns;
    if (count == 0)
        return NULL;
    struct sb_complex *values = sb_allocate(count * (int64_t)sizeof *values);
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++) {
        int64_t turns = (table.first_row + i / table.columns) * (table.first + i % table.columns);
        double angle = -2 * M_PI * (double)turns / (double)table.period;
        values[i] = sb_complex_of((float)cos(angle), (float)sin(angle));
    }
    struct sb_complex *on_device = sb_take(arena, count, sizeof *values);
    sb_copy_now(device, on_device, values, count * (int64_t)sizeof *values);
    free(values);
    return on_device;
}

void sb_start_transforms(struct sb_transforms *transforms, const struct sb_device *device,
                         void *tables)
{
    struct sb_arena arena = {tables};
    transforms->twiddles = tabulate(device, &arena, table_of(transforms, UNFOLDING));
    transforms->splitting.roots = tabulate(device, &arena, table_of(transforms, ROOTS));
    transforms->splitting.twiddles = tabulate(device, &arena, table_of(transforms, SPLITTING));
}

void sb_end_transforms(struct sb_transforms *transforms)
{
    if (transforms->pass)
        sb_pass_destroy(transforms->pass);
}

void sb_run_transforms(struct sb_transforms *transforms, const struct sb_device *device, void *work,
                       float *data)
{
    if (!transforms->pass)
        transforms->pass =
            sb_pass_create(device, &transforms->layout, &(struct sb_pass_memory){work});
    if (parts_of(transforms) > 1)
        sb_split_signals(device, transforms->count, sb_spectra_in(transforms, data),
                         transforms->splitting);
    sb_pass_run(transforms->pass, transforms->direction, (char *)data, transforms->count);
}

struct sb_spectra sb_spectra_in(const struct sb_transforms *transforms, float *data)
{
    return (struct sb_spectra){(struct sb_complex *)data, sb_signal_pitch(transforms->length) / 2,
                               (int)transforms->length, transforms->twiddles, parts_of(transforms)};
}

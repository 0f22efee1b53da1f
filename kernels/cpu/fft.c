/* Transforms on the CPU, axis by axis and tile by tile.
 *
 * FFTW never sees the array, only a tile of it that a thread has copied into its own scratch. So a
 * plan is cheap to measure, power-of-two strides cannot thrash the cache, and the array may have
 * any alignment. */
#include "kernels/cpu/fft.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/cpu/columns.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/long_line.h"

enum {
    CACHE_LINE = 64,
    ROW_TILE_BYTES = 8 * SB_KIB, /* Two fit in the first-level cache. */
    LARGEST_COLUMN_TILE = 16 * SB_MIB,
    GROUP_BYTES = 512 * SB_KIB, /* What a thread keeps in its cache from one axis to the next. */
    LARGEST_MEASURED_TILE = SB_MIB,
    LONG_LINE_BYTES = SB_MIB,
};

/* Measuring a tile takes up to 0.1 s and saves about 0.2 ns an element. */
static const double WORKLOAD_WORTH_MEASURING = 5e8;

/* The transforms along one axis. Rows form one matrix, one under the other. Columns form
 * `matrices` matrices for each item of the batch. */
struct axis {
    bool columns;
    struct sb_tile tile;
    struct sb_long_line *long_line; /* If not NULL, it takes the place of the tile's plan. */
    int64_t matrices, lines;        /* For each item, and in each matrix. */
    int64_t pitch;                  /* Bytes from a row of a matrix to the next. */
};

struct sb_fft {
    int dims, threads;
    struct axis axes[SB_MAX_DIMS]; /* In the order they are run. */
    int64_t items, item_bytes;
    int64_t buffer_bytes; /* Each thread has two buffers in the work area. */
    char *work;
};

static struct axis describe_axis(const struct sb_fft_spec *spec, int index)
{
    int64_t element = sb_complex_bytes(spec->precision);
    bool last = index == spec->dims - 1;
    struct axis axis = {
        .columns = !last || spec->stride > 1,
        .tile = {.precision = spec->precision,
                 .direction = spec->direction,
                 .real = spec->real && last,
                 .length = spec->length[index]},
        .matrices = 1,
    };
    int64_t line_bytes = sb_tile_line_bytes(&axis.tile);
    int64_t lines = sb_fft_bytes(spec) / line_bytes;

    if (!axis.columns) {
        axis.lines = lines;
        axis.pitch = line_bytes;
        axis.tile.lines = sb_clamp(ROW_TILE_BYTES / line_bytes, 1, lines * spec->count);
        return axis;
    }
    for (int before = 0; before < index; before++)
        axis.matrices *= spec->length[before];
    axis.tile.gap = line_bytes % (2 * SB_RUN_BYTES) == 0 ? SB_TILE_GAP : 0;
    axis.lines = last ? spec->count : lines / axis.matrices;
    axis.pitch = (last ? spec->stride : axis.lines) * element;
    axis.tile.lines =
        sb_clamp(LARGEST_COLUMN_TILE / line_bytes, 1, sb_min(SB_RUN_BYTES / element, axis.lines));
    return axis;
}

static int64_t tile_bytes(const struct sb_tile *tile)
{
    return tile->lines * sb_tile_pitch(tile);
}

static struct sb_fft describe(const struct sb_fft_spec *spec)
{
    struct sb_fft fft = {
        .dims = spec->dims,
        .items = spec->stride > 1 ? 1 : spec->count,
        .item_bytes = sb_fft_bytes(spec),
    };
    for (int i = 0; i < fft.dims; i++) {
        /* The real axis is the first to go forward and the last to come back. */
        struct axis axis =
            describe_axis(spec, spec->direction == SB_FORWARD ? fft.dims - 1 - i : i);
        fft.buffer_bytes = sb_max(fft.buffer_bytes, tile_bytes(&axis.tile));
        fft.axes[i] = axis;
    }
    int64_t bytes_worth_a_thread = sb_max(fft.buffer_bytes, SB_PARALLEL_BYTES / 2);
    fft.threads = (int)sb_clamp(spec->count * fft.item_bytes / bytes_worth_a_thread, 1,
                                omp_get_max_threads());
    fft.buffer_bytes = sb_round_up(fft.buffer_bytes, CACHE_LINE);
    return fft;
}

static int64_t work_bytes(const struct sb_fft *fft)
{
    return 2 * fft->buffer_bytes * fft->threads;
}

/* FFTW's own tables and buffers, which matter only for long lines. They are counted as a part of
 * the work area that is never touched. */
static int64_t fftw_bytes(const struct sb_fft *fft)
{
    int64_t bytes = 0;
    for (int i = 0; i < fft->dims; i++) {
        const struct sb_tile *tile = &fft->axes[i].tile;
        int64_t line = tile->length * sb_complex_bytes(tile->precision);
        if (line >= LONG_LINE_BYTES)
            bytes += line * (sb_has_no_factor_above(tile->length, 127) ? 1 : 5 + 3 * fft->threads);
    }
    return bytes;
}

int64_t sb_cpu_fft_work_bytes(const struct sb_fft_spec *spec)
{
    struct sb_fft fft = describe(spec);
    return work_bytes(&fft) + fftw_bytes(&fft);
}

struct sb_fft *sb_cpu_fft_create(const struct sb_fft_spec *spec, void *work)
{
    struct sb_fft *fft = sb_allocate(sizeof *fft);
    *fft = describe(spec);
    fft->work = work;
    bool measure = spec->workload / fft->threads >= WORKLOAD_WORTH_MEASURING &&
                   fft->buffer_bytes <= LARGEST_MEASURED_TILE;
    char *out = fft->work + fft->buffer_bytes;
    for (struct axis *axis = fft->axes; axis < fft->axes + fft->dims; axis++) {
        axis->long_line = axis->columns ? NULL : sb_long_line_create(&axis->tile, out);
        if (!axis->long_line)
            sb_tile_plan(&axis->tile, measure, work, out);
    }
    /* A partial tile is transformed whole, so its spare lines must hold something defined. */
    memset(work, 0, work_bytes(fft));
    return fft;
}

/* These two are called by every thread of the team, with its own buffers. */

static void run_rows(const struct axis *axis, char *data, int64_t items, char *in, char *out)
{
    int64_t rows = items * axis->lines;
#pragma omp for schedule(static)
    for (int64_t row = 0; row < rows; row += axis->tile.lines) {
        char *first = data + row * axis->pitch;
        int64_t bytes = sb_min(axis->tile.lines, rows - row) * axis->pitch;
        if (axis->long_line) {
            sb_long_line_run(axis->long_line, first, in, out);
        } else {
            sb_tile_run(&axis->tile, memcpy(in, first, bytes), out);
            memcpy(first, out, bytes);
        }
    }
}

static void run_columns(const struct axis *axis, char *data, int64_t items, char *in, char *out)
{
    const struct sb_tile *tile = &axis->tile;
    int64_t element = sb_complex_bytes(tile->precision);
#pragma omp for collapse(2) schedule(static)
    for (int64_t matrix = 0; matrix < items * axis->matrices; matrix++) {
        for (int64_t column = 0; column < axis->lines; column += tile->lines) {
            struct sb_column_strip strip = {data + matrix * tile->length * axis->pitch +
                                                column * element,
                                            axis->pitch, sb_min(tile->lines, axis->lines - column)};
            sb_gather_columns(tile, strip, in);
            sb_tile_run(tile, in, out);
            sb_scatter_columns(tile, strip, out);
        }
    }
}

void sb_cpu_fft_run(struct sb_fft *fft, void *data)
{
    int64_t group = fft->items;
    if (fft->dims > 1)
        group = fft->threads * sb_max(1, GROUP_BYTES / fft->item_bytes);

#pragma omp parallel num_threads(fft->threads)
    for (int64_t item = 0; item < fft->items; item += group) {
        char *in = fft->work + 2 * fft->buffer_bytes * omp_get_thread_num();
        for (const struct axis *axis = fft->axes; axis < fft->axes + fft->dims; axis++)
            (axis->columns ? run_columns : run_rows)(axis, (char *)data + item * fft->item_bytes,
                                                     sb_min(group, fft->items - item), in,
                                                     in + fft->buffer_bytes);
    }
}

void sb_cpu_fft_destroy(struct sb_fft *fft)
{
    for (struct axis *axis = fft->axes; axis < fft->axes + fft->dims; axis++) {
        if (axis->long_line)
            sb_long_line_destroy(axis->long_line);
        else
            sb_tile_destroy(&axis->tile);
    }
    free(fft);
}

void sb_cpu_transform(const struct sb_fft_spec *spec, void *data)
{
    void *work = sb_cpu.allocate(sb_cpu_fft_work_bytes(spec));
    struct sb_fft *fft = sb_cpu_fft_create(spec, work);
    sb_cpu_fft_run(fft, data);
    sb_cpu_fft_destroy(fft);
    sb_cpu.release(work);
}

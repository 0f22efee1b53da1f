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
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/tile.h"
#include "kernels/launch.h"

enum {
    CACHE_LINE = 64,
    ROW_TILE_BYTES = 8 * SB_KIB,       /* Two fit in the first-level cache. */
    COLUMN_RUN_BYTES = 2 * CACHE_LINE, /* What a tile of columns takes from each row. */
    RUNS_AHEAD = 8,
    LARGEST_COLUMN_TILE = 16 * SB_MIB,
    GROUP_BYTES = 512 * SB_KIB, /* What a thread keeps in its cache from one axis to the next. */
    LARGEST_MEASURED_TILE = SB_MIB,
    LONG_LINE_BYTES = SB_MIB,
};

/* Measuring a tile takes about 0.1 s and saves about a nanosecond an element. */
static const double WORKLOAD_WORTH_MEASURING = 1e8;

/* The transforms along one axis. Rows form one matrix, one under the other. Columns form
 * `matrices` matrices for each item of the batch. */
struct axis {
    struct sb_tile tile;
    int64_t matrices, lines; /* For each item, and in each matrix. */
    int64_t pitch;           /* Bytes from a row of a matrix to the next. */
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
        .tile = {.precision = spec->precision,
                 .direction = spec->direction,
                 .real = spec->real && last,
                 .columns = !last || spec->stride > 1,
                 .length = spec->length[index]},
        .matrices = 1,
    };
    int64_t line_bytes = sb_tile_line_bytes(&axis.tile);
    int64_t lines = sb_fft_bytes(spec) / line_bytes;

    if (!axis.tile.columns) {
        axis.lines = lines;
        axis.pitch = line_bytes;
        axis.tile.lines = sb_clamp(ROW_TILE_BYTES / line_bytes, 1, lines * spec->count);
        return axis;
    }
    for (int before = 0; before < index; before++)
        axis.matrices *= spec->length[before];
    axis.lines = last ? spec->count : lines / axis.matrices;
    axis.pitch = (last ? spec->stride : axis.lines) * element;
    axis.tile.lines = sb_clamp(LARGEST_COLUMN_TILE / line_bytes, 1,
                               sb_min(COLUMN_RUN_BYTES / element, axis.lines));
    return axis;
}

static int64_t tile_bytes(const struct sb_tile *tile)
{
    return tile->lines * sb_tile_line_bytes(tile);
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

/* FFTW does columns faster in place, and rows from one buffer to the other. */
static char *result_of(const struct sb_fft *fft, const struct sb_tile *tile, char *in)
{
    return tile->columns ? in : in + fft->buffer_bytes;
}

struct sb_fft *sb_cpu_fft_create(const struct sb_fft_spec *spec, void *work)
{
    struct sb_fft *fft = sb_allocate(sizeof *fft);
    *fft = describe(spec);
    fft->work = work;
    bool measure = spec->workload / fft->threads >= WORKLOAD_WORTH_MEASURING &&
                   fft->buffer_bytes <= LARGEST_MEASURED_TILE;
    for (int i = 0; i < fft->dims; i++)
        sb_tile_plan(&fft->axes[i].tile, measure, fft->work,
                     result_of(fft, &fft->axes[i].tile, work));
    /* A partial tile is transformed whole, so its spare lines must hold something defined. */
    memset(work, 0, work_bytes(fft));
    return fft;
}

SB_WIDE_LOOP static void copy_runs(struct sb_copy copy)
{
    if (copy.width != COLUMN_RUN_BYTES) {
        for (int64_t i = 0; i < copy.height; i++)
            memcpy(copy.to + i * copy.to_pitch, copy.from + i * copy.from_pitch, copy.width);
        return;
    }
    /* With a constant width, the compiler turns the copy into a few vector moves. The processor
     * does not foresee runs that are pages apart; one that is not aligned has three lines. */
    for (int64_t i = 0; i < copy.height; i++) {
        const char *ahead = copy.from + sb_min(i + RUNS_AHEAD, copy.height - 1) * copy.from_pitch;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
        __builtin_prefetch(ahead + COLUMN_RUN_BYTES - 1);
        memcpy(copy.to + i * copy.to_pitch, copy.from + i * copy.from_pitch, COLUMN_RUN_BYTES);
    }
}

/* `gather` fills the first of the thread's buffers. */
static void run_tile(const struct sb_tile *tile, struct sb_copy gather, char *out)
{
    copy_runs(gather);
    sb_tile_run(tile, gather.to, out);
    gather.to = out;
    copy_runs(sb_reversed(gather));
}

/* Called by every thread of the team. */
static void run_axis(const struct sb_fft *fft, const struct axis *axis, char *data, int64_t items)
{
    const struct sb_tile *tile = &axis->tile;
    char *in = fft->work + 2 * fft->buffer_bytes * omp_get_thread_num();
    char *out = result_of(fft, tile, in);

    if (!tile->columns) {
        int64_t rows = items * axis->lines;
#pragma omp for schedule(static)
        for (int64_t row = 0; row < rows; row += tile->lines) {
            int64_t bytes = sb_min(tile->lines, rows - row) * axis->pitch;
            run_tile(tile, (struct sb_copy){in, 0, data + row * axis->pitch, 0, bytes, 1}, out);
        }
        return;
    }

    int64_t element = sb_complex_bytes(tile->precision);
#pragma omp for collapse(2) schedule(static)
    for (int64_t matrix = 0; matrix < items * axis->matrices; matrix++) {
        for (int64_t column = 0; column < axis->lines; column += tile->lines) {
            struct sb_copy gather = {
                .to = in,
                .to_pitch = tile->lines * element,
                .from = data + matrix * tile->length * axis->pitch + column * element,
                .from_pitch = axis->pitch,
                .width = sb_min(tile->lines, axis->lines - column) * element,
                .height = tile->length,
            };
            run_tile(tile, gather, out);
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
        for (int i = 0; i < fft->dims; i++)
            run_axis(fft, &fft->axes[i], (char *)data + item * fft->item_bytes,
                     sb_min(group, fft->items - item));
    }
}

void sb_cpu_fft_destroy(struct sb_fft *fft)
{
    for (int i = 0; i < fft->dims; i++)
        sb_tile_destroy(&fft->axes[i].tile);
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

#include "kernels/cuda/fft/passes.h"

#include <stddef.h>

#include "kernels/cuda/fft/chirp.h"

/* The part of the second cache that is asked for ahead. More would be evicted before its turn. */
enum { PREFETCHED_PART = 6 };

struct sb_launch sb_launch_for_columns(const struct sb_columns *columns, int threads,
                                       enum sb_precision precision, const struct sb_mode_step *step)
{
    const struct sb_schedule *schedule = &columns->schedule;
    int64_t bytes = (int64_t)schedule->pitch * columns->lines * sb_complex_bytes(precision) +
                    (step ? schedule->table_bytes : schedule->modes) +
                    (step && step->writes ? columns->backwards.modes : 0);
    return (struct sb_launch){
        (uint32_t)(sb_ceil_div(columns->count, columns->lines) * schedule->shares),
        schedule->shares, threads, (uint32_t)bytes};
}

void sb_halve_lonely_tile(struct sb_columns *columns, struct sb_launch *shape,
                          enum sb_precision precision, const struct sb_gpu_limits *limits)
{
    enum { NARROWEST_RUN = 64 };
    unsigned most = precision == SB_SINGLE ? SB_SINGLE_COLUMN_THREADS : SB_DOUBLE_COLUMN_THREADS;
    int64_t run = columns->lines / 2 * sb_complex_bytes(precision);
    int64_t bytes = shape->shared_bytes - columns->schedule.pitch * run;
    if (shape->threads < most || shape->shares > 1 || run < NARROWEST_RUN ||
        2 * bytes + SB_RESERVED_BYTES > limits->shared_bytes)
        return;
    columns->lines /= 2;
    *shape = (struct sb_launch){(uint32_t)sb_ceil_div(columns->count, columns->lines), 1, most / 2,
                                (uint32_t)bytes};
}

struct sb_launch sb_launch_for_rows(const struct sb_rows *rows, int threads,
                                    enum sb_precision precision)
{
    int64_t bytes = (int64_t)rows->schedule.pitch * rows->lines * sb_complex_bytes(precision);
    return (struct sb_launch){(uint32_t)sb_ceil_div(rows->count, rows->lines), 1, threads,
                              (uint32_t)bytes};
}

static struct sb_schedule schedule_for(const struct sb_fft_spec *spec,
                                       const struct sb_tiling *tiling, bool is_backwards,
                                       struct sb_tables *tables)
{
    if (tiling->method == SB_WITH_CHIRP)
        return sb_schedule_chirp(spec->precision, &tiling->radices, sb_line_length(spec), tables);
    return sb_schedule_stages(spec->precision, &tiling->radices, is_backwards, NULL, tables);
}

struct sb_columns sb_describe_columns(const struct sb_fft_spec *spec,
                                      const struct sb_tiling *tiling,
                                      const struct sb_gpu_limits *limits, struct sb_tables *tables)
{
    /* Very tall tiles gain nothing. */
    enum { FEWEST_TILES = 8 };
    int64_t tiles = limits->cache_bytes / PREFETCHED_PART / (tiling->lines * sb_fft_bytes(spec));
    struct sb_columns columns = {
        .schedule = schedule_for(spec, tiling, false, tables),
        .stride = spec->stride,
        .width = (uint32_t)spec->count,
        .lines = tiling->lines,
        .ahead = tiles >= FEWEST_TILES ? (uint32_t)(tiles * tiling->lines) : INT32_MAX,
        .sign = spec->direction == SB_FORWARD ? 1 : -1,
        .method = tiling->method,
    };
    if (tiling->method == SB_SMOOTH)
        columns.backwards =
            sb_schedule_stages(spec->precision, &tiling->radices, true, NULL, tables);
    return columns;
}

struct sb_rows sb_describe_rows(const struct sb_fft_spec *spec, int64_t group,
                                const struct sb_tiling *tiling, const struct sb_gpu_limits *limits,
                                struct sb_tables *tables)
{
    bool is_forward = spec->direction == SB_FORWARD, is_odd = spec->real && spec->length[0] % 2;
    struct sb_rows rows = {
        .schedule = schedule_for(spec, tiling, spec->real && !is_forward, tables),
        .in_pitch = is_forward ? sb_fft_field_bytes(spec) : sb_fft_bytes(spec),
        .out_pitch = is_forward ? sb_fft_bytes(spec) : sb_fft_field_bytes(spec),
        .count = (uint32_t)(is_odd ? spec->count / group * sb_ceil_div(group, 2) : spec->count),
        .lines = tiling->lines,
        .kind = SB_COMPLEX_ROWS,
        .group = is_odd ? (uint32_t)group : 0,
        .pairs = sb_count_of(sb_line_length(spec) / 2 + 1),
        .sign = is_forward ? 1 : -1,
        .method = tiling->method,
        .ahead = (uint32_t)(limits->cache_bytes / PREFETCHED_PART /
                            (sb_line_length(spec) * sb_complex_bytes(spec->precision))),
    };
    if (spec->real)
        rows.kind = is_forward ? SB_FROM_REAL_ROWS : SB_TO_REAL_ROWS;
    if (spec->real && !is_odd)
        rows.roots = sb_tabulate_roots(tables, spec->precision, spec->length[0], rows.pairs.count);
    return rows;
}

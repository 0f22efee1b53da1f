/* Passes by our own kernels: what the kernels are told, and how they are launched. Nothing here
 * calls CUDA. */
#ifndef SB_CUDA_PASSES_H
#define SB_CUDA_PASSES_H

#include "kernels/cuda/fft/tiling.h"

/* Where a row of the first matrix starts, and the bytes from there to the next matrix's. */
struct sb_row_address {
    char *data;
    int64_t matrix_step;
} __attribute__((aligned(16)));

/* The matrices start at `data`, unless a table gives each row. */
struct sb_column_end {
    char *data;
    const struct sb_row_address *rows;
};

/* The first `width` columns of each matrix are counted through, so a tile may go on into the next
 * matrix. The block's threads are a multiple of the tile's lines. */
struct sb_columns {
    struct sb_schedule schedule;
    struct sb_schedule backwards; /* For a step that writes. */
    struct sb_column_end in, out;
    int64_t stride, matrix_step; /* In complex numbers. */
    uint32_t count, width, lines;
    uint32_t ahead; /* A block asks the second cache for the columns that lie this much further. */
    double sign;    /* -1 for the inverse, which is the conjugate of the conjugate's transform. */
    enum sb_fft_method method;
    struct sb_route_twiddles twiddles;
};

enum sb_row_kind { SB_COMPLEX_ROWS, SB_FROM_REAL_ROWS, SB_TO_REAL_ROWS };

/* A real row of even length is a complex line of half the length. If the length is odd, two rows
 * are the real and the imaginary parts of one line. */
struct sb_rows {
    struct sb_schedule schedule;
    char *in, *out;
    int64_t in_pitch, out_pitch; /* In bytes. */
    uint32_t count, lines;       /* Of all lines, and of those in a tile. */
    enum sb_row_kind kind;
    /* 0, unless the real length is odd. Then it is the rows of one transform. Only those share
     * lines, so that a NaN or a large value never reaches another transform. */
    uint32_t group;
    struct sb_count pairs; /* Of modes k and -k in a line. */
    const void *roots;     /* Of the real length, if that is even. */
    double sign, scale;
    enum sb_fft_method method;
    /* With a chirp, a block asks the second cache for the lines that lie this much further. */
    uint32_t ahead;
};

struct sb_launch {
    uint32_t blocks, shares, threads, shared_bytes;
    bool starts_late; /* Only once the kernel before it has ended. */
};

/* What the kernel holds in shared memory behind a tile of columns, in this order: the tables of the
 * stages, those of the modes if there is a step, and those of the way back if the step writes. */
struct sb_launch sb_launch_for_columns(const struct sb_columns *columns, int threads,
                                       enum sb_precision precision,
                                       const struct sb_mode_step *step);
/* For a pass that computes its data and loads nothing. If a block has a multiprocessor to itself,
 * this makes two of it, so that one can compute while the other stores. */
void sb_halve_lonely_tile(struct sb_columns *columns, struct sb_launch *shape,
                          enum sb_precision precision, const struct sb_gpu_limits *limits);

struct sb_launch sb_launch_for_rows(const struct sb_rows *rows, int threads,
                                    enum sb_precision precision);

/* These leave the data, `count` and `matrix_step` of the columns, and `scale` of the rows to each
 * run. `spec` has one axis, and `group` is the rows that belong to one transform. */
struct sb_columns sb_describe_columns(const struct sb_fft_spec *spec,
                                      const struct sb_tiling *tiling,
                                      const struct sb_gpu_limits *limits, struct sb_tables *tables);
struct sb_rows sb_describe_rows(const struct sb_fft_spec *spec, int64_t group,
                                const struct sb_tiling *tiling, const struct sb_gpu_limits *limits,
                                struct sb_tables *tables);

/* The length of the complex lines that do the rows of `spec`. */
static inline int64_t sb_line_length(const struct sb_fft_spec *spec)
{
    return spec->real && spec->length[0] % 2 == 0 ? spec->length[0] / 2 : spec->length[0];
}

#endif

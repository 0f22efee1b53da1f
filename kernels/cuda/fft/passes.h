/* The arguments and the launch shapes of splitbox's own FFT kernels. A pass is one launch, which
 * transforms all lines along one axis. Nothing here calls CUDA. */
#ifndef SB_CUDA_PASSES_H
#define SB_CUDA_PASSES_H

#include "kernels/cuda/fft/tiling.h"

/* Gives the start of a row in the first matrix, and the bytes from there to the same row of the
 * next matrix. */
struct sb_row_address {
    char *data;
    int64_t matrix_step;
} __attribute__((aligned(16)));

/* The input or the output of a pass over columns. The matrices start at `data`, unless the table
 * `rows` gives the address of each row. */
struct sb_column_end {
    char *data;
    const struct sb_row_address *rows;
};

/* The arguments of a pass over columns. The pass takes the first `width` columns of each matrix,
 * which makes `count` columns in all. They are numbered through all matrices, so a tile may reach
 * into the next matrix. A tile has `lines` columns, and a block's threads are a multiple of that
 * number. */
struct sb_columns {
    struct sb_schedule schedule;
    struct sb_schedule backwards; /* Transforms back after a step that writes the modes. */
    struct sb_column_end in, out;
    int64_t stride, matrix_step; /* In complex numbers. */
    uint32_t count, width, lines;
    /* A block prefetches the tile that lies this many columns ahead into the L2 cache. */
    uint32_t ahead;
    /* It is -1 for an inverse transform, which conjugates the input and the output of a forward
     * one. */
    double sign;
    enum sb_fft_method method;
    struct sb_route_twiddles twiddles;
};

enum sb_row_kind { SB_COMPLEX_ROWS, SB_FROM_REAL_ROWS, SB_TO_REAL_ROWS };

/* The arguments of a pass over rows. The kernel transforms complex lines. A real row of even length
 * is treated as a line of half the length. If the length is odd, two real rows are the real and the
 * imaginary parts of one line. */
struct sb_rows {
    struct sb_schedule schedule;
    char *in, *out;
    int64_t in_pitch, out_pitch; /* In bytes. */
    uint32_t count, lines;       /* The number of lines in the pass, and in one tile. */
    enum sb_row_kind kind;
    /* If the rows are real and of odd length, this is the number of rows in one transform, and
     * otherwise it is 0. Only rows of the same transform share a line, so that a NaN or a large
     * value never reaches another transform. */
    uint32_t group;
    struct sb_count pairs; /* The number of pairs of modes k and -k in a line. */
    const void *roots;     /* The roots of unity for the real length, if that length is even. */
    double sign, scale;
    enum sb_fft_method method;
    /* In Bluestein's algorithm, a block prefetches the tile that lies this many lines ahead into
     * the L2 cache. */
    uint32_t ahead;
};

/* The shape of a launch. `shares` is the number of blocks in a cluster. */
struct sb_launch {
    uint32_t blocks, shares, threads, shared_bytes;
    bool starts_late; /* The kernel starts only when the previous one has ended. */
};

/* Returns the shape of a pass over columns. Shared memory holds the tile, and after it the tables
 * of the stages. If there is a step, the table of the modes follows. If the step writes, the tables
 * of the backward transform come last. */
struct sb_launch sb_launch_for_columns(const struct sb_columns *columns, int threads,
                                       enum sb_precision precision,
                                       const struct sb_mode_step *step);
/* Adjusts a pass that computes its data and loads nothing. If a block would have a multiprocessor
 * to itself, this function splits its tile between two blocks. One block can then compute while the
 * other stores. */
void sb_halve_lonely_tile(struct sb_columns *columns, struct sb_launch *shape,
                          enum sb_precision precision, const struct sb_gpu_limits *limits);

struct sb_launch sb_launch_for_rows(const struct sb_rows *rows, int threads,
                                    enum sb_precision precision);

/* These two functions make the arguments of a pass. `spec` has one axis, and `group` is the number
 * of rows that belong to one transform. Each run must still set the addresses of the data, the
 * columns' `count` and `matrix_step`, and the rows' `scale`. */
struct sb_columns sb_describe_columns(const struct sb_fft_spec *spec,
                                      const struct sb_tiling *tiling,
                                      const struct sb_gpu_limits *limits, struct sb_tables *tables);
struct sb_rows sb_describe_rows(const struct sb_fft_spec *spec, int64_t group,
                                const struct sb_tiling *tiling, const struct sb_gpu_limits *limits,
                                struct sb_tables *tables);

/* Returns the length of the complex lines as which the rows of `spec` are transformed. */
static inline int64_t sb_line_length(const struct sb_fft_spec *spec)
{
    return spec->real && spec->length[0] % 2 == 0 ? spec->length[0] / 2 : spec->length[0];
}

#endif

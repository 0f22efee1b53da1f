/* What layout.c shares with line.c and band.c for making steps. */
#ifndef SB_FFT_STEPS_H
#define SB_FFT_STEPS_H

#include "mpi/fft/layout.h"

static inline enum sb_place sb_other_work(enum sb_place place)
{
    return place == SB_WORK_A ? SB_WORK_B : SB_WORK_A;
}

/* Whether the band leaves out a part of x, y or z. */
bool sb_is_trimmed_along(const struct sb_fft_request *request, int axis);

/* Whether the whole transform works in one array. It does on one rank, unless the band must be
 * packed into a second array for the pass along x. */
bool sb_stays_in_one_array(const struct sb_fft_request *request);

/* Returns a rank's pencil, counted in complex numbers, as it is just before its forward passes.
 * Axes that are already transformed have the length of their band. The others are whole. The
 * strides and the distance leave room for the whole length of each axis that the pencil is
 * transformed along. */
struct sb_array sb_trimmed_pencil(const struct sb_fft_request *request, int rank,
                                  enum sb_pencil pencil);

/* The complex transform of `length`, along the columns of a matrix that is `stride` wide. */
struct sb_pass_layout sb_strided_pass(struct sb_fft_spec item, int64_t length, int64_t per_plane,
                                      int64_t stride);

/* Appends a step that does nothing yet. */
struct sb_fft_step *sb_add_step(struct sb_fft_layout *layout, struct sb_placed before,
                                struct sb_placed after);

/* Adds the buffers of a step's redistribution to `layout->buffers`. A rank has at most `chunks`
 * chunks. When every rank sends one chunk, this rank receives at most `fixed_count` indices of the
 * step's axis. */
void sb_count_buffers(struct sb_fft_layout *layout, const struct sb_fft_step *step, int64_t chunks,
                      int64_t fixed_count, bool fixed_is_contiguous);

#endif

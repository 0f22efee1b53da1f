/* Test data for a long 1-D transform. Both the line and its spectrum are known in closed form for
 * any length N, so neither needs a table.
 *
 * The line is the chirp exp(-pi i (n^2 + s n) / N), or its real part. If s + N is even, its
 * spectrum is the Gauss sum sqrt(N) exp(pi i ((s + 2 k)^2 - N) / 4 N). All points have the same
 * modulus, and so have all modes. An error in any of them therefore shows. */
#ifndef SB_BENCH_CHIRP_H
#define SB_BENCH_CHIRP_H

#include "kernels/base/types.h"

enum { SB_CHIRP_RUN = 512 };

struct sb_chirp_line;

/* Describes the line or its spectrum. Each value of `draw` gives another s. The caller frees the
 * result. */
struct sb_chirp_line *sb_chirp_create(int64_t length, int draw, bool is_real, bool is_spectrum);

/* Gives the real and imaginary parts of up to SB_CHIRP_RUN values. */
void sb_chirp_values(const struct sb_chirp_line *chirp, struct sb_range run, double (*values)[2]);

#endif

/* Transforms a complex line that is too long for the cache, by treating it as a matrix. The columns
 * are transformed, the matrix is multiplied by twiddle factors, and the rows are transformed. FFTW
 * finds such a plan only by measuring for seconds. */
#ifndef SB_CPU_LONG_LINE_H
#define SB_CPU_LONG_LINE_H

#include "kernels/cpu/tile.h"

struct sb_long_line;

/* Plans the transform that `whole` describes. Returns NULL unless that is one long complex row
 * whose length has suitable factors. The buffers `tiles` and `spare` must each be as large as the
 * line, and aligned for any of FFTW's kernels. */
struct sb_long_line *sb_long_line_create(const struct sb_tile *whole, char *tiles);

/* Transforms `data` in place. The data may have any alignment. The function is thread-safe. */
void sb_long_line_run(const struct sb_long_line *line, char *data, char *spare, char *tiles);

void sb_long_line_destroy(struct sb_long_line *line);

#endif

/* A complex transform that is too long for the cache, as a matrix: transforms of its columns, a
 * twist, and transforms of its rows. FFTW finds such a plan only by measuring for seconds. */
#ifndef SB_CPU_LONG_LINE_H
#define SB_CPU_LONG_LINE_H

#include "kernels/cpu/tile.h"

struct sb_long_line;

/* For the transform of `whole`; NULL unless that is one long complex row with suitable factors. The
 * buffers are as large as the line, and aligned for any kernel. */
struct sb_long_line *sb_long_line_create(const struct sb_tile *whole, char *tiles);

/* In place, at any alignment. Thread-safe. */
void sb_long_line_run(const struct sb_long_line *line, char *data, char *spare, char *tiles);

void sb_long_line_destroy(struct sb_long_line *line);

#endif

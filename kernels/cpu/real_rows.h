/* Transforms a real row of even length as a complex row of half that length. One further sweep
 * separates the spectrum of the even samples from that of the odd samples, and combines the two.
 * The sweep also replaces a copy to or from the tile. That makes this method faster than FFTW's own
 * real transforms in single precision. */
#ifndef SB_CPU_REAL_ROWS_H
#define SB_CPU_REAL_ROWS_H

#include "kernels/cpu/tile.h"

struct sb_real_rows;

/* Plans the transforms that `whole` describes. Returns NULL unless they are real, in single
 * precision, and of a suitable length. Planning times trial transforms, and so overwrites both
 * buffers. */
struct sb_real_rows *sb_real_rows_create(const struct sb_tile *whole, char *in, char *out);

/* Transforms `rows.height` rows from the source of `rows` to its destination. There may be at most
 * as many rows as a tile has lines. `in` and `out` are a tile's buffers. The function is
 * thread-safe. */
void sb_real_rows_run(const struct sb_real_rows *plan, struct sb_copy rows, char *in, char *out);

/* `plan` may be NULL. */
void sb_real_rows_destroy(struct sb_real_rows *plan);

#endif

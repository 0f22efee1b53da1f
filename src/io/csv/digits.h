/* Numbers as text that reads back exactly, whatever the locale. Any thread may call these. Each
 * writes at most SB_NUMBER_CHARACTERS and no NUL, and returns the end. */
#ifndef SB_CSV_DIGITS_H
#define SB_CSV_DIGITS_H

#include "kernels/base/types.h"

enum { SB_NUMBER_CHARACTERS = 24 };

char *sb_put_unsigned(char *to, uint64_t value);
char *sb_put_signed(char *to, int64_t value);

/* These give the fewest digits that do, laid out as Python does: 3.0, 0.001, 1e-05, -inf. A NaN is
 * NaN. */
char *sb_put_float(char *to, float value);
char *sb_put_double(char *to, double value);

#endif

/* Writes numbers as text that reads back exactly, whatever the locale. Each function writes at most
 * SB_NUMBER_CHARACTERS characters and no NUL, and returns the end of what it has written. Any
 * thread may call them. */
#ifndef SB_CSV_DIGITS_H
#define SB_CSV_DIGITS_H

#include "kernels/base/types.h"

enum { SB_NUMBER_CHARACTERS = 24 };

char *sb_put_unsigned(char *to, uint64_t value);
char *sb_put_signed(char *to, int64_t value);

/* These write the fewest digits that read back as the same value, in Python's notation: 3.0, 0.001,
 * 1e-05, -inf. A NaN is written as NaN. */
char *sb_put_float(char *to, float value);
char *sb_put_double(char *to, double value);

#endif

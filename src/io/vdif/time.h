/* Converts UTC times to VDIF's form: an epoch of half a year, and the seconds since it began. */
#ifndef SB_VDIF_TIME_H
#define SB_VDIF_TIME_H

#include "kernels/base/types.h"

#define SB_ATTOSECONDS INT64_C(1000000000000000000)

struct sb_vdif_time {
    int epoch; /* In half years from 2000. */
    int64_t seconds, attoseconds;
};

/* Parses a UTC time in ISO 8601, such as 2017-04-11T02:30:00.25. Returns NULL on success, or else
 * words that say what is wrong with the text. */
const char *sb_vdif_parse_time(const char *text, struct sb_vdif_time *time);

#endif

/* Progress on standard error: a bar on a terminal, a line every half minute in a log. */
#ifndef SB_PROGRESS_H
#define SB_PROGRESS_H

#include <stdio.h>

#include "kernels/base/types.h"

/* Zeroed, it shows nothing. Times are seconds on any steady clock. */
struct sb_progress {
    FILE *out;
    bool is_terminal, has_bar;
    const char *title;
    double total_bytes, done_bytes;
    double started, shown;
};

struct sb_progress sb_progress_start(FILE *out, const char *title, double total_bytes, double now);
void sb_progress_add(struct sb_progress *progress, double bytes, double now);

/* Takes the bar off the terminal. */
void sb_progress_end(struct sb_progress *progress);

#endif

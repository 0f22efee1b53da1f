/* Finds the known name that a mistyped one was most likely meant to be. */
#ifndef SB_NEAREST_H
#define SB_NEAREST_H

#include "src/cli/options.h"

/* Start with `typed` alone, then consider each known name. */
struct sb_nearest {
    const char *typed;
    const char *name;
    int distance;
};

void sb_consider(struct sb_nearest *nearest, const char *name);
void sb_consider_options(struct sb_nearest *nearest, const struct sb_settings *settings);

/* "; did you mean --name?" or, if that is far-fetched, "; the nearest is --name". */
struct sb_text sb_suggestion(const struct sb_nearest *nearest, const char *before,
                             const char *after);

#endif

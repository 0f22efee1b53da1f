/* A part of an array, in NumPy's slice syntax. */
#ifndef SB_SELECTION_H
#define SB_SELECTION_H

#include "kernels/base/shape.h"

struct sb_selection {
    struct sb_subarray region; /* Over all the array's axes. Steps may be negative. */
    bool dropped[SB_MAX_AXES];
};

/* Why `text` is not a selection of any array, or NULL. */
const char *sb_selection_syntax_error(const char *text);

/* `text` has good syntax, or is NULL for the whole array. Refuses, naming the array, if it does not
 * suit the shape. */
struct sb_selection sb_select(const char *text, const struct sb_shape *shape, const char *name);

struct sb_shape sb_selected_shape(const struct sb_selection *selection);

#endif

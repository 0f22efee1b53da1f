/* The parts of the command `patches` that its benchmark also uses. */
#ifndef SB_COMMANDS_PATCHES_H
#define SB_COMMANDS_PATCHES_H

#include "src/methods/stacks/patching.h"

enum sb_border { SB_FILL_BORDER, SB_DROP_BORDER };

struct sb_patches_options {
    int64_t radius, spacing, stride;
    const char *mask;
    enum sb_border border;
};

/* Describes the patches of an array, or refuses its shape. Messages call the array `name`. */
struct sb_patching sb_describe_patches(const struct sb_patches_options *opt, struct sb_shape shape,
                                       const char *name);

#endif

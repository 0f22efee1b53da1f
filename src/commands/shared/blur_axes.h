/* The sizes of an image, its nodes and its kernels, as the user gives them. */
#ifndef SB_COMMANDS_SHARED_BLUR_AXES_H
#define SB_COMMANDS_SHARED_BLUR_AXES_H

#include "kernels/base/shape.h"
#include "src/methods/blur/nodes.h"

/* Takes an option's lengths along y and x, of which one may stand for both. Refuses any others. */
void sb_read_pair(const char *option, const struct sb_shape *given, int64_t most, int64_t *pair);

/* Sets both axes from --image-shape, --grid and --size. An even size is raised by 1. */
void sb_blur_axes(const struct sb_shape *image, const struct sb_shape *grid,
                  const struct sb_shape *size, struct sb_blur_axis *axes);

#endif

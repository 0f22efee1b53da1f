/* The limits and conventions of a file format, to which `convert` adapts an array before it writes
 * it. A format that stores any array as it is has traits that are all zero. */
#ifndef SB_TRAITS_H
#define SB_TRAITS_H

#include "src/io/base/geometry.h"

struct sb_dataset;

/* None of the functions is collective. Those marked as optional may be NULL. */
struct sb_format_traits {
    /* Bit i is set if the format lacks the element type i, which is then widened. */
    unsigned lacks;
    bool regroups;      /* Frames that run over time and z become the axes [t, z]. */
    bool has_planes;    /* The last two axes are y and x, whatever their names. */
    bool has_pyramid;   /* It adds coarser levels, and so looks at a dataset's `is_labels`. */
    bool reverses_axes; /* Its readers show the axes of the dataset in reverse. */
    /* Optional. Fills `order`, as numpy.transpose() takes it, to put the axes where the format
     * wants them. With `keeps_order`, the user has chosen the order of the spatial axes. */
    void (*arrange)(const struct sb_geometry *geometry, int axes, bool keeps_order, int *order);
    /* Optional. Gives the array the name, type and axes that the format wants, or refuses it. Its
     * elements stay in their order. */
    void (*fit)(const char *path, struct sb_dataset *dataset);
    /* Optional. These return a warning, or NULL. `caveat` says what the file will get wrong or
     * leave out of a valid dataset's axes and voxel size, and `affine_caveat` does so for its
     * affine. */
    const char *(*caveat)(const struct sb_dataset *dataset);
    const char *(*affine_caveat)(const char *path, const struct sb_dataset *dataset);
    /* Optional. Whether the file records the order of the spatial axes despite `has_planes`. */
    bool (*names_axes)(const char *path, const struct sb_dataset *dataset);
};

#endif

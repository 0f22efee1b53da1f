/* The method of `watershed`. It reads an image as a landscape whose values are heights. Water runs
 * from each voxel to its lowest neighbour, and all voxels that drain into one minimum form a basin.
 *
 * The work has three stages, whose kernels are in kernels/watershed/watershed.h:
 *
 * 1. Basins that are too shallow, or that have no marker, are filled until they overflow. The
 *    heights after this stage are called levels.
 * 2. Each voxel finds the neighbour that it drains to. On a plateau, that is the neighbour on the
 *    shortest way to a lower voxel.
 * 3. The voxels that drain to the same place form a tree, and get its number.
 *
 * The first two stages are relaxations, which repeat a local update until nothing changes. The code
 * in src/methods/regions/ runs the stages, and then turns the trees into labelled regions. */
#ifndef SB_FLOOD_H
#define SB_FLOOD_H

#include "src/methods/regions/segmentation.h"

struct sb_watershed {
    struct sb_segmentation segmentation;
    bool invert; /* The image is turned upside down, so that basins form around its maxima. */
    /* A basin that is shallower than this joins a neighbour. With 0, every minimum keeps its basin.
     * The depth is ignored if there are markers. */
    double min_depth;
    /* A voxel whose value is below this belongs to no basin. Minus infinity leaves out none. */
    double min_value;
    const char *markers_option; /* The name of the markers' option, for messages. */
};

/* Fills in the method's part of `watershed->segmentation`. Call it after setting the inputs, which
 * decide what stages are needed. */
void sb_set_up_watershed(struct sb_watershed *watershed);

#endif

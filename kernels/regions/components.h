/* Labels the connected components of an image's foreground.
 *
 * The foreground is first packed into one bit for each voxel. A run is a sequence of foreground
 * voxels along a row. Each run is one node of a union-find forest (see forest.h), and runs that
 * touch are joined. So only the first and the last kernel handle every voxel. */
#ifndef SB_COMPONENTS_H
#define SB_COMPONENTS_H

#include "kernels/regions/forest.h"
#include "kernels/stacks/foreground.h"

struct sb_components {
    struct sb_voxels voxels; /* The halos are labelled like the rank's own layers. */
    struct sb_values image;
    struct sb_foreground foreground;
    int connectivity; /* Neighbours differ along at most this many axes. */
    int32_t *numbers;
    void *scratch; /* Its size is sb_components_scratch_bytes(). */
};

int64_t sb_components_scratch_bytes(const struct sb_voxels *voxels);

/* Numbers the components from 1, through all frames, in the order of their first voxels. `before`
 * is set as by sb_count_trees(). */
void sb_number_components(const struct sb_device *device, const struct sb_components *components,
                          int32_t *before);

/* The first step of the function above, on a GPU. It packs the foreground into bits, and starts a
 * new word for each row. */
void sb_cuda_pack_foreground(const struct sb_device *device, const struct sb_components *components,
                             uint32_t *bits);

#endif

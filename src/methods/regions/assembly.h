/* Puts regions together from their parts in different slabs, and labels them. */
#ifndef SB_REGIONS_ASSEMBLY_H
#define SB_REGIONS_ASSEMBLY_H

#include "src/methods/regions/seams.h"

/* Collective, once the seams are closed. Measures the slabs, lists the regions, and returns how
 * many the frame has. `tree_labels` gets the label of each tree that has own voxels. */
int64_t sb_assemble_regions(const struct sb_slabs *slabs, struct sb_tree_sets *sets,
                            int64_t *tree_labels);

#endif

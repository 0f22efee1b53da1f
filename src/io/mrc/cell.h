/* Between an affine and the cell of an MRC volume, whose side X lies along x, and Y in the plane of
 * x and y. The last three axes of the geometry are spatial, and the header's `map` agrees with
 * them. */
#ifndef SB_MRC_CELL_H
#define SB_MRC_CELL_H

#include "src/io/base/geometry.h"
#include "src/io/mrc/header.h"

bool sb_mrc_has_right_angles(const struct sb_mrc_header *header);

/* Sets the affine from the voxel sizes and the header, unless it would say nothing more than those
 * sizes. Old headers have other things in the place of the origin. */
void sb_mrc_read_place(const struct sb_mrc_header *header, bool may_have_origin,
                       struct sb_geometry *geometry);

/* Whether there is an affine, and a cell can lie as it says. */
bool sb_mrc_can_place(const struct sb_geometry *geometry);

/* Sets the angles and the position from such an affine. */
void sb_mrc_write_place(struct sb_mrc_header *header, const struct sb_geometry *geometry);

#endif

/* Converts between an affine and the unit cell of an MRC volume. By MRC's convention, the cell's
 * side X lies along x, and its side Y lies in the plane of x and y.
 *
 * In all these functions, the geometry's last three axes must be spatial, and the header's `map`
 * must agree with them. */
#ifndef SB_MRC_CELL_H
#define SB_MRC_CELL_H

#include "src/io/base/geometry.h"
#include "src/io/mrc/header.h"

bool sb_mrc_has_right_angles(const struct sb_mrc_header *header);

/* Sets the geometry's affine from its voxel sizes and the header, unless the affine would say no
 * more than those sizes. `may_have_origin` must be false for an old header, which has other data in
 * the place of the origin. */
void sb_mrc_read_place(const struct sb_mrc_header *header, bool may_have_origin,
                       struct sb_geometry *geometry);

/* Whether the geometry has an affine that an MRC cell can represent. */
bool sb_mrc_can_place(const struct sb_geometry *geometry);

/* Sets the header's angles and position from an affine that sb_mrc_can_place() has accepted. */
void sb_mrc_write_place(struct sb_mrc_header *header, const struct sb_geometry *geometry);

#endif

/* The geometry of an input: the meanings of its axes, and the size and place of its voxels. */
#ifndef SB_INPUT_GEOMETRY_H
#define SB_INPUT_GEOMETRY_H

#include "src/io/base/geometry.h"
#include "src/io/input.h"

/* How time and z share the frames of an image that has both; else NULL. */
const char *sb_input_arrangement(const struct sb_input *input);

/* The axes, the voxel size and the affine of the selection, in its present order of axes. */
struct sb_geometry sb_input_geometry(const struct sb_input *input);

/* Returns the geometry of the whole file, which the caller may change. `*axes` gets the file's
 * number of axes. */
struct sb_geometry *sb_input_file_geometry(struct sb_input *input, int *axes);

/* What is wrong with the attributes that should give the geometry, or NULL. */
const char *sb_input_geometry_warning(const struct sb_input *input);

/* If the selected frames run over both time and z, makes them the two axes [t, z]. Returns false,
 * and changes nothing, if they do not form whole times or are not the first axis. Nothing may have
 * been cropped or read yet. */
bool sb_input_regroup(struct sb_input *input);

/* As sb_input_regroup(), for two inputs of one shape. Neither changes unless both can be regrouped
 * in the same way. */
bool sb_input_regroup_alike(struct sb_input *input, struct sb_input *other);

/* Whether sb_input_regroup() or sb_input_regroup_alike() has changed the input. */
bool sb_input_is_regrouped(const struct sb_input *input);

#endif

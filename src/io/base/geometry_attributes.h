/* A geometry as the attributes of a dataset, in any format that has attributes. */
#ifndef SB_GEOMETRY_ATTRIBUTES_H
#define SB_GEOMETRY_ATTRIBUTES_H

#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

/* Fills the geometry of a file whose reader has found at most the names of its axes. Other programs
 * use the same names for other things, so what does not suit the array is ignored. Returns a
 * warning of that, or NULL. */
const char *sb_read_geometry(struct sb_array_file *file);

/* Collective. Records what is known of a dataset's geometry, if the format has attributes. */
void sb_write_geometry(struct sb_output *output, const struct sb_dataset *dataset);

#endif

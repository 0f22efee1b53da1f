/* What the HDF5 reader, describer and writer share. */
#ifndef SB_HDF5_COMMON_H
#define SB_HDF5_COMMON_H

#include <hdf5.h>

#include "kernels/base/text.h"
#include "src/io/base/reader.h"

/* Stops HDF5 printing its error stack. Call before anything else. */
void sb_hdf5_quiet(void);

/* The innermost cause of the failure of the last HDF5 call. */
struct sb_text sb_hdf5_cause(void);

/* Whether it came from a newer format than this HDF5 knows. */
bool sb_hdf5_is_too_new(void);

/* What that failure says of a file or a dataset, to follow its name in a message. */
struct sb_text sb_hdf5_trouble(void);

/* A new file access list. */
hid_t sb_hdf5_access(void);

/* Opens a file for this rank alone to read, or refuses. */
hid_t sb_hdf5_open(const char *path);

/* Returns a negative number and the trouble, in place of refusing. */
hid_t sb_hdf5_try_open(const char *path, struct sb_text *trouble);

/* Calls `visit` with each object below the root and its path. The object is negative if a link
 * leads nowhere, or if this HDF5 is too old for it. */
void sb_hdf5_visit(hid_t file, void (*visit)(hid_t object, const char *path, void *context),
                   void *context);

struct sb_shape sb_hdf5_shape(hid_t space);

void sb_hdf5_select(hid_t space, const struct sb_subarray *region);

/* A region's space in memory, to be closed. With any other shape, HDF5 would map chunks to it
 * element by element. */
hid_t sb_hdf5_dense_space(const struct sb_subarray *region);

/* A dataset that is being read, and the type of its elements in memory. */
struct sb_hdf5_array {
    const struct sb_array_file *file;
    hid_t dataset, type;
};

/* Has the library fill a part of a region's elements, or refuses. `part` has a range for each axis,
 * counted in the region. */
void sb_hdf5_read_part(const struct sb_hdf5_array *array, const struct sb_subarray *region,
                       const struct sb_range *part, void *elements);

/* Text or numbers as one string to be freed; NULL if there is no such attribute. `path` leads from
 * `object` to the attribute's owner, and may be ".". */
char *sb_hdf5_attribute_text(hid_t object, const char *path, const char *name);

void sb_hdf5_describe(struct sb_location location, FILE *out);

#endif

/* Helpers for the code that reads, describes and writes HDF5 files. */
#ifndef SB_HDF5_COMMON_H
#define SB_HDF5_COMMON_H

#include <hdf5.h>

#include "kernels/base/text.h"
#include "src/io/base/reader.h"

/* Stops HDF5 from printing its error stack. Call this before any other use of HDF5. */
void sb_hdf5_quiet(void);

/* Returns the innermost cause of the failure of the last HDF5 call. */
struct sb_text sb_hdf5_cause(void);

/* Whether the last call failed because the file's format is newer than this HDF5 library. */
bool sb_hdf5_is_too_new(void);

/* Describes the last failure in words that can follow the name of a file or a dataset. */
struct sb_text sb_hdf5_trouble(void);

/* Returns a new list of file access properties. */
hid_t sb_hdf5_access(void);

/* Opens a file for this rank alone to read, or refuses. */
hid_t sb_hdf5_open(const char *path);

/* As sb_hdf5_open(), but on failure it returns a negative number and describes the failure in
 * `trouble`. */
hid_t sb_hdf5_try_open(const char *path, struct sb_text *trouble);

/* Calls `visit` with each object below the root, and with the object's path. The object is negative
 * if its link leads nowhere, or if this HDF5 library is too old to open it. */
void sb_hdf5_visit(hid_t file, void (*visit)(hid_t object, const char *path, void *context),
                   void *context);

struct sb_shape sb_hdf5_shape(hid_t space);

void sb_hdf5_select(hid_t space, const struct sb_subarray *region);

/* Returns a dataspace for a region's elements in memory, to be closed. It has the region's shape,
 * because HDF5 maps chunks to a space of any other shape one element at a time. */
hid_t sb_hdf5_dense_space(const struct sb_subarray *region);

/* A dataset that is being read, and the type of its elements in memory. */
struct sb_hdf5_array {
    const struct sb_array_file *file;
    hid_t dataset, type;
};

/* Reads a part of a region with HDF5's own reader, or refuses. `part` has a range for each axis,
 * counted within the region. `elements` is the buffer of the whole region. */
void sb_hdf5_read_part(const struct sb_hdf5_array *array, const struct sb_subarray *region,
                       const struct sb_range *part, void *elements);

/* Returns an attribute's text or numbers as one string to be freed, or NULL if there is no such
 * attribute. `path` leads from `object` to the attribute's owner, and may be ".". */
char *sb_hdf5_attribute_text(hid_t object, const char *path, const char *name);

/* Prints the datasets and attributes at a location, for `splitbox info`. */
void sb_hdf5_describe(struct sb_location location, FILE *out);

#endif

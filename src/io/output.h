/* One HDF5 file, written by all ranks, that is either complete or absent. Every function is
 * collective, with the same arguments on all ranks, unless it says otherwise. */
#ifndef SB_OUTPUT_H
#define SB_OUTPUT_H

#include "kernels/base/text.h"
#include "src/io/destination.h"
#include "src/io/element.h"

enum { SB_FORMAT_VERSION = 1 };

struct sb_dataset {
    const char *name; /* With a slash, it lies in a group. */
    struct sb_shape shape;
    enum sb_element element;
    const char *units;  /* May be NULL. */
    int64_t text_bytes; /* If not 0, its elements are strings of this size, NUL included. */
};

/* Not collective. */
int64_t sb_datasets_bytes(const struct sb_dataset *datasets, int count);

struct sb_output;

/* Two steps, so that the caller has something to close if the second one refuses. The datasets are
 * known afterwards by their index. If the destination has been adopted, the file and whatever it
 * already has are opened, and not created. */
struct sb_output *sb_output_new(struct sb_destination *destination);
void sb_output_create(struct sb_output *output, const struct sb_dataset *datasets, int count);

/* A further dataset, whose size was not known at first. Returns its index. */
int sb_output_add(struct sb_output *output, const struct sb_dataset *dataset);

/* Attributes of the dataset named `object`, or of the file if that is "/". */
void sb_output_set_text(struct sb_output *output, const char *object, const char *name,
                        const char *value);
void sb_output_set_integer(struct sb_output *output, const char *object, const char *name,
                           int64_t value);

/* An array of `count` elements; one is stored as a scalar. */
void sb_output_set_numbers(struct sb_output *output, const char *object, const char *name,
                           enum sb_element element, const void *values, int count);

/* Not collective. */
const struct sb_dataset *sb_output_dataset(const struct sb_output *output, int dataset);

/* Writes consecutive elements of a dataset. Not collective. */
void sb_output_write(struct sb_output *output, int dataset, struct sb_range elements,
                     const void *data);

/* Where the elements of a dataset start in the file. It must have some. Not collective. */
int64_t sb_output_offset(const struct sb_output *output, int dataset);

/* Flushes the file, and lists where the elements of its datasets lie in it. To be freed. */
struct sb_range *sb_output_extents(struct sb_output *output, int *count);

/* Gets the file onto the disk and gives it its name. */
void sb_output_commit(struct sb_output *output);

void sb_output_close(struct sb_output *output);

/* That attribute of a finished output, to be freed; NULL if it is not one. Not collective. */
char *sb_output_fingerprint(const char *path);

/* Not collective. */
struct sb_text sb_hdf5_version(void);

#endif

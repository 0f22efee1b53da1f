/* What a format implements so that it can be written. Callers use src/io/output.h. */
#ifndef SB_WRITER_H
#define SB_WRITER_H

#include "kernels/base/shape.h"
#include "src/io/base/destination.h"
#include "src/io/base/element.h"
#include "src/io/base/geometry.h"
#include "src/io/base/saver.h"
#include "src/io/base/traits.h"

struct sb_dataset {
    const char *name; /* With a slash, it lies in a group. */
    struct sb_shape shape;
    enum sb_element element;
    const char *units;  /* May be NULL. */
    int64_t text_bytes; /* If not 0, its elements are strings of this size, NUL included. */
    struct sb_geometry geometry;
    bool is_labels; /* Its values name objects, so that their mean has no meaning. */
};

static inline int64_t sb_dataset_element_bytes(const struct sb_dataset *dataset)
{
    return dataset->text_bytes ? dataset->text_bytes : sb_elements[dataset->element].bytes;
}

static inline int64_t sb_dataset_bytes(const struct sb_dataset *dataset)
{
    return sb_shape_size(&dataset->shape) * sb_dataset_element_bytes(dataset);
}

/* Either one string, or `count` numbers. */
struct sb_attribute {
    const char *name;
    const char *text; /* NULL for numbers. */
    enum sb_element element;
    const void *numbers;
    int count;
    int rows;     /* If not 0, the numbers are a matrix of this many rows. */
    bool is_list; /* Even one number is stored as an array. */
};

struct sb_output {
    const struct sb_writer *writer;
    struct sb_destination *destination; /* NULL if the output is held, and so is no file. */
    struct sb_dataset *datasets;
    int count;
    void *state;                 /* The writer's own. It starts as NULL. */
    int64_t flat_start;          /* Where the elements start, for flat_output.h. */
    int64_t appended_bytes;      /* The size so far, for appended_output.h. */
    int64_t buffer_bytes;        /* The host memory that the writer may take. */
    struct sb_checksum *unsaved; /* What sb_file_saver has written since the last save. */
    int64_t unsaved_count;
};

/* The operations are collective unless they say otherwise. Those marked as optional may be NULL. */
struct sb_writer {
    struct sb_format_traits traits;
    bool is_appended; /* It takes bytes through appended_output.h, and has no `write`. */
    char separator;   /* Between the cells, if the format is a table in text; else 0. */

    /* NULL stands for sb_file_saver, which alone calls `offset` and `flush`. */
    const struct sb_saver *saver;
    /* Optional, and not collective. The memory that writing takes on a rank with `host_bytes`. */
    int64_t (*buffer_bytes)(int64_t host_bytes);
    /* Optional, and not collective. Refuses a dataset that the format cannot hold. */
    void (*check)(const char *path, const struct sb_dataset *dataset);
    /* Optional. Creates the partial file, or opens an adopted one, for `bytes` of elements. */
    void (*create)(struct sb_output *output, int64_t bytes);
    /* Makes a place for a dataset that has just been appended to `output->datasets`. */
    void (*add)(struct sb_output *output, int dataset);
    /* Optional. `object` is the name of a dataset, or "/" for the file. In HDF5 it may also name a
     * group, which is made if need be. */
    void (*set_attribute)(struct sb_output *output, const char *object,
                          const struct sb_attribute *attribute);
    /* Not collective. Writes a region that is not empty and has steps of 1. `data` is dense and in
     * C order. Other ranks write beside the region at the same time, so no other byte may be
     * touched. */
    void (*write)(struct sb_output *output, int dataset, const struct sb_subarray *region,
                  const void *data);
    /* Optional. As `write`, from the GPU's memory, for a format that keeps its elements there. */
    void (*write_from_gpu)(struct sb_output *output, int dataset, const struct sb_subarray *region,
                           const void *data);
    /* Not collective. Where the elements of a dataset start in the partial file. */
    int64_t (*offset)(const struct sb_output *output, int dataset);
    /* Optional. Hands all that the writer still holds to the file system. */
    void (*flush)(struct sb_output *output);
    /* Gets the complete file onto the disk. Only `close` follows. */
    void (*finish)(struct sb_output *output);
    /* Optional. Releases the state, at any stage. */
    void (*close)(struct sb_output *output);
    /* Optional, and not collective. A text attribute of a finished file, to be freed; or NULL. */
    char *(*read_attribute)(const char *path, const char *name);
};

#endif

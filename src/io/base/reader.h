/* What a format implements so that it can be read: an array in a file, read by region. One rank
 * indexes the file, and then each rank opens it for itself. Nothing here is collective, and any
 * call may refuse. */
#ifndef SB_READER_H
#define SB_READER_H

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/io/base/catalogue.h"
#include "src/io/base/element.h"
#include "src/io/base/geometry.h"
#include "src/io/base/index.h"

struct sb_array_file {
    char *name; /* As messages call it: "box.h5:/density" */
    struct sb_shape shape;
    enum sb_element element;
    struct sb_geometry geometry;
    bool fortran_order;
    bool is_sequential;     /* Reading an earlier part means starting again from the beginning. */
    struct sb_table *table; /* The file itself, if it is a text table; else NULL. */
    /* The shape of the chunks that must be read whole, or zeros if there are none. */
    int64_t chunk[SB_MAX_AXES];
    /* How many chunks `read` is to decode at once: 1 on opening, and it may be raised before the
     * first read. 0 if threads cannot share that work. */
    int decoders;
    /* The host memory that each decoder takes, and the further memory that all decoders share. Both
     * are 0 if they follow from `chunk`. */
    int64_t decoder_bytes, shared_bytes;

    /* Whether any thread may call `read`, one at a time, after sb_route_main_thread_calls(). If
     * not, only the main thread may. */
    bool any_thread;
    const char **frame_names; /* Of a folder or a pattern, one for each frame; else NULL. */
    const char *arrangement;  /* In words, if both time and z run along the frames; else NULL. */
    int channels; /* How many channels an image has to choose from; 0 in other formats. */
    int series;   /* How many series an image has to choose from; 0 in other formats. */
    atomic_bool has_given_invalid; /* `read` has given zeros for data that are marked invalid. */

    /* Reads a region whose steps are positive: dense, in this machine's byte order, and in Fortran
     * order if the file is. */
    void (*read)(struct sb_array_file *file, const struct sb_subarray *region, void *elements);
    /* As `read`, into the GPU's memory. It is NULL unless the elements are on the GPU already. */
    void (*read_to_gpu)(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements);
    /* Refuses damage that opening is too quick to find, as in a late frame. It visits the whole
     * input, so one rank calls it, once. NULL if there is nothing more to find. */
    void (*check)(struct sb_array_file *file);
    /* Returns an attribute of the array, or else of its file, as text to be freed, or NULL if there
     * is none. The function itself is NULL if the format has no attributes. */
    char *(*attribute)(struct sb_array_file *file, const char *name);
    void (*close)(struct sb_array_file *file);
};

static inline int64_t sb_chunk_elements(const struct sb_array_file *file)
{
    return file->shape.axes > 0 ? sb_product(file->chunk, file->shape.axes) : 0;
}

/* "[3, 0, 17]" */
struct sb_text sb_index_text(const struct sb_array_file *file, const int64_t *index);

/* Splits an attribute's name such as "/Header/BoxSize". Returns the group, to be freed, and leaves
 * `*name` pointing at the attribute's own name. Returns NULL if the name has no group. */
char *sb_group_of_attribute(const char **name);

/* Special values for the index of a channel or of a series. */
enum { SB_NO_CHANNEL = -1, SB_MEAN_CHANNEL = -2, SB_NO_SERIES = -1 };

/* "box.h5:/density" taken apart. Both texts are to be freed; `dataset` may be NULL. */
struct sb_location {
    char *path, *dataset;
    int channel, series;
    const struct sb_index *index;
};

/* The attribute box_len is the length of the first of an array's last three axes. A reader that
 * shows the `stored` array in another shape passes the attribute through here, so that the cells
 * keep their size. `text` may be NULL, and is taken over. The result is to be freed. */
char *sb_reshape_box_len(char *text, const struct sb_shape *stored, const struct sb_shape *shown);

/* The first bytes of a file, by which its format is told. */
struct sb_file_start {
    const char *path;
    char bytes[512];
    int64_t count;
};

static inline bool sb_starts_with(const struct sb_file_start *start, const char *magic,
                                  int64_t bytes)
{
    return start->count >= bytes && memcmp(start->bytes, magic, bytes) == 0;
}

/* What each format provides. */
struct sb_format {
    bool (*recognises)(const struct sb_file_start *start);
    struct sb_array_file *(*open)(struct sb_location location);
    void (*describe)(struct sb_location location, FILE *out);
    bool (*has_array)(const char *path, const char *name); /* NULL if its arrays have no names. */
    void (*index)(struct sb_location location, struct sb_index *index); /* NULL if it needs none. */
    /* Both are NULL if the format's arrays have no names. `read_texts` reads a range of a list of
     * texts, each into the `bytes` that the catalogue gives. */
    void (*list)(const char *path, struct sb_catalogue *catalogue);
    void (*read_texts)(struct sb_location location, struct sb_range texts, int64_t bytes, char *to);
};

#endif

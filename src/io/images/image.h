/* A TIFF or PNG file as frames of channels. Any thread may call these, and any call may refuse. */
#ifndef SB_IMAGE_H
#define SB_IMAGE_H

#include "kernels/base/text.h"
#include "src/io/raw.h"
#include "src/io/slice.h"

/* What all frames of an input have in common. */
struct sb_frame_type {
    int64_t height, width;
    enum sb_element element;
    int layers;  /* Pages to a frame: a hyperstack has one for each of its channels. */
    int samples; /* In a pixel of a page. Channels count these first, then the layers. */
    int alpha;   /* The sample that is opacity, or -1. */
};

static inline int sb_channel_count(const struct sb_frame_type *type)
{
    return type->layers * type->samples;
}

bool sb_same_frame_type(const struct sb_frame_type *a, const struct sb_frame_type *b);

/* "72 x 128 uint8 with 3 channels" */
struct sb_text sb_frame_type_text(const struct sb_frame_type *type);

/* A part of one frame. In memory it is dense: [channels, rows, columns]. */
struct sb_crop {
    struct sb_range channels;
    struct sb_slice rows, columns;
};

struct sb_image {
    struct sb_raw_file file;
    const char *format;
    struct sb_frame_type type;
    int64_t frames;
    int64_t rows_together; /* That are decoded as a whole; 0 if the pixels are not compressed. */
    char *arrangement;     /* Of time and z among the frames, in words; or NULL. */

    /* Several threads may decode at once. */
    void (*decode)(const struct sb_image *image, int64_t frame, struct sb_crop crop, void *to);
    /* Checks the headers that opening has not read. NULL if there are none. */
    void (*check)(const struct sb_image *image);
    void (*close)(struct sb_image *image);
};

/* In a folder, the names say what a frame is, and not the metadata of a set of files. */
enum sb_image_role { SB_ALONE, SB_IN_FOLDER };

struct sb_image *sb_open_image(const char *path, enum sb_image_role role);

/* For sb_open_image(). The image takes over the file. */
bool sb_is_tiff(const struct sb_file_start *start);
bool sb_is_png(const struct sb_file_start *start);
struct sb_image *sb_open_tiff(struct sb_raw_file file, enum sb_image_role role);
struct sb_image *sb_open_png(struct sb_raw_file file);

/* Copies some samples of a decoded row, in which each has `bits` bits, to whole elements. Samples
 * of whole bytes are in this machine's byte order; others are packed from the highest bit down. */
void sb_pick_samples(const void *row, int bits, struct sb_slice samples, enum sb_element element,
                     void *to);

struct sb_text sb_tiff_version(void);
const char *sb_png_version(void);

#endif

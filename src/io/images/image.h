/* Reads the frames of an image input. That is a TIFF or PNG file, a set of OME-TIFF files, or the
 * images in a folder or behind a pattern. */
#ifndef SB_IMAGE_H
#define SB_IMAGE_H

#include "src/io/images/plane.h"
#include "src/io/images/voxel.h"

/* A special index of a series. It chooses the first series, even if there are others. */
enum { SB_FIRST_SERIES = -2 };

/* Visits every page of every file, and refuses pages that are damaged or do not match. `is_listed`
 * says that `path` is a folder or a pattern. */
void sb_index_image(const char *path, bool is_listed, int series, struct sb_index *index);

/* The part SB_LAYOUT of an image's index starts with this header. The texts, the paths and the
 * planes of struct sb_image follow it. */
struct sb_image_header {
    struct sb_frame_type type;
    int64_t frames, files;
    /* How many rows are decoded as a whole; 0 if the pixels are not compressed. */
    int64_t rows_together;
    int series_count;
    struct sb_frame_grid grid;
};

/* An open image. Its pointers lead into the index, which must outlast it. */
struct sb_image {
    struct sb_image_header header;
    const char *format;
    const char *arrangement; /* How time and z run along the frames, in words; or empty. */
    const char *choices;     /* A list of the series, if there are several; or empty. */
    const char **paths;
    const struct sb_plane *planes; /* [frames, layers] */
    struct sb_raw_file only;       /* If the image has only one file, that file stays open here. */
};

struct sb_image sb_open_image(const struct sb_index *index);
void sb_close_image(struct sb_image *image);

/* Returns the path of the file that holds a frame's first layer. */
const char *sb_frame_path(const struct sb_image *image, int64_t frame);

/* Decodes a part of a frame, or refuses. Several threads may decode at once. */
void sb_decode_frame(const struct sb_image *image, int64_t frame, struct sb_crop crop, void *to);

#endif

/* Describes and decodes one plane of an image. Any thread may call these, and any call may refuse.
 *
 * The headers in this folder use four words. A page is one picture in a TIFF file, and a PNG file
 * counts as one page. A plane is one stored 2-D picture, and is usually a page. A frame is one
 * slice at one time, with all its channels. If its channels are stored in separate planes, those
 * planes are the frame's layers. */
#ifndef SB_PLANE_H
#define SB_PLANE_H

#include "kernels/base/text.h"
#include "src/io/base/raw.h"
#include "src/io/base/slice.h"

/* What all frames of an input have in common. */
struct sb_frame_type {
    int64_t height, width;
    enum sb_element element;
    int layers; /* The number of planes in a frame. */
    /* The number of values in one pixel of a plane, such as 3 for RGB. A channel's index is `layer
     * * samples + sample`. */
    int samples;
    int alpha; /* The index of the sample that holds opacity, or -1. */
};

static inline int sb_channel_count(const struct sb_frame_type *type)
{
    return type->layers * type->samples;
}

bool sb_same_frame_type(const struct sb_frame_type *a, const struct sb_frame_type *b);

/* Returns a text such as "72 x 128 uint8 with 3 channels". */
struct sb_text sb_frame_type_text(const struct sb_frame_type *type);

enum sb_plane_encoding {
    SB_AS_PNG,
    SB_AS_TIFF,
    SB_AS_ROWS, /* Uncompressed rows in one piece, which are read without the directory. */
};

/* Where a plane lies. The index of an image has one of these for each plane. */
struct sb_plane {
    int64_t directory; /* The offset of a TIFF page's directory. */
    /* The offset of the first strip or tile. It may be 0 if the directory gives that offset. */
    int64_t pixels;
    int32_t file, page;
    uint8_t storage, bits;
    /* The size of an offset in the file: 4, or 8 in BigTIFF. It is also the position at which the
     * file's header has the offset of the first directory. */
    uint8_t link_bytes;
    bool big_endian, is_lsm;
};

/* A part of one frame. In memory it is dense: [channels, rows, columns]. */
struct sb_crop {
    struct sb_range channels;
    struct sb_slice rows, columns;
};

/* These decode a part of one plane. The type must be that of one plane, and the channels of `crop`
 * are the plane's samples. */
void sb_decode_png(const struct sb_raw_file *file, const struct sb_frame_type *expected,
                   struct sb_crop crop, void *to);
void sb_decode_tiff(const struct sb_raw_file *file, const struct sb_plane *plane,
                    const struct sb_frame_type *type, struct sb_crop crop, void *to);

/* Copies some samples of a decoded row into an array of elements. Each sample has `bits` bits.
 * Samples of whole bytes must be in this machine's byte order. Others are packed from the highest
 * bit down. */
void sb_pick_samples(const void *row, int bits, struct sb_slice samples, enum sb_element element,
                     void *to);

struct sb_text sb_tiff_version(void);
const char *sb_png_version(void);

#endif

/* One page of a TIFF file, or a PNG file: its type, where its pixels are, and how they are decoded.
 * Any thread may call these, and any call may refuse. */
#ifndef SB_PLANE_H
#define SB_PLANE_H

#include "kernels/base/text.h"
#include "src/io/base/raw.h"
#include "src/io/base/slice.h"

/* What all frames of an input have in common. */
struct sb_frame_type {
    int64_t height, width;
    enum sb_element element;
    int layers;  /* Planes to a frame: a hyperstack has one for each of its channels. */
    int samples; /* In a pixel of a plane. Channels count these first, then the layers. */
    int alpha;   /* The sample that is opacity, or -1. */
};

static inline int sb_channel_count(const struct sb_frame_type *type)
{
    return type->layers * type->samples;
}

bool sb_same_frame_type(const struct sb_frame_type *a, const struct sb_frame_type *b);

/* "72 x 128 uint8 with 3 channels" */
struct sb_text sb_frame_type_text(const struct sb_frame_type *type);

enum sb_plane_encoding {
    SB_AS_PNG,
    SB_AS_TIFF,
    SB_AS_ROWS, /* Plain rows in one piece, which are read without the directory. */
};

/* An entry of the index. */
struct sb_plane {
    int64_t directory; /* The offset of a TIFF page's. */
    int64_t pixels;    /* The offset of its first block; 0 where the directory is enough. */
    int32_t file, page;
    uint8_t storage, bits;
    uint8_t link_bytes; /* 4, or 8 in BigTIFF. The link to the first directory starts there too. */
    bool big_endian, is_lsm;
};

/* A part of one frame. In memory it is dense: [channels, rows, columns]. */
struct sb_crop {
    struct sb_range channels;
    struct sb_slice rows, columns;
};

/* The channels of `crop` are the plane's samples. The type is that of one plane. */
void sb_decode_png(const struct sb_raw_file *file, const struct sb_frame_type *expected,
                   struct sb_crop crop, void *to);
void sb_decode_tiff(const struct sb_raw_file *file, const struct sb_plane *plane,
                    const struct sb_frame_type *type, struct sb_crop crop, void *to);

/* Copies some samples of a decoded row, in which each has `bits` bits, to whole elements. Samples
 * of whole bytes are in this machine's byte order; others are packed from the highest bit down. */
void sb_pick_samples(const void *row, int bits, struct sb_slice samples, enum sb_element element,
                     void *to);

struct sb_text sb_tiff_version(void);
const char *sb_png_version(void);

#endif

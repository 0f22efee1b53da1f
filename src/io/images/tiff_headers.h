/* Writes the header and the directories of a TIFF file whose planes lie one after another, from
 * byte SB_HEADER_BYTES on. libtiff is not used, because it cannot let several ranks write. */
#ifndef SB_TIFF_HEADERS_H
#define SB_TIFF_HEADERS_H

#include "src/io/base/planes.h"
#include "src/io/base/writer.h"

/* The traits that the writers of ImageJ's TIFF and of OME-TIFF share. */
#define SB_TIFF_TRAITS .regroups = true, .has_planes = true, .affine_caveat = sb_affine_caveat

struct sb_tiff_headers {
    const struct sb_dataset *array;
    const char *description; /* It must have fewer than 3000 bytes. */
    /* The width and height of a pixel, or zeros. They are ignored if `may_be_big` is set. */
    double pixel[2];
    /* This matters if the offsets would exceed 32 bits. If it is set, the file is then a BigTIFF.
     * If not, the file gets only its first directory. */
    bool may_be_big;
};

int64_t sb_plane_bytes(const struct sb_dataset *array);

/* Whether a resolution tag can hold this size of a pixel. */
bool sb_suits_resolution(double size);

void sb_write_tiff_headers(FILE *file, const struct sb_tiff_headers *headers);

#endif

/* Opens one page of a TIFF file for one thread, and decodes its blocks. Any call may refuse. */
#ifndef SB_TIFF_PAGE_H
#define SB_TIFF_PAGE_H

#include <tiffio.h>

#include "src/base/error.h"
#include "src/io/images/lsm.h"

/* A page is stored in blocks, which are strips or tiles: [planes, down, across]. */
struct sb_tiff_page {
    const struct sb_raw_file *file;
    struct sb_plane plane;
    TIFF *handle; /* NULL if the pixels are read as plain rows in one piece. */
    struct sb_byte_patch correction;
    int64_t position; /* Where libtiff will next read in the file. */

    struct sb_frame_type type;
    int bits, planes; /* The samples lie either together in one plane, or in one plane each. */
    int64_t down, across;
    int64_t block_height, block_width, row_bytes;
    bool is_tiled;
    bool is_plain; /* The rows need no decoding, except perhaps for their byte order. */
};

/* `*page` must not be moved in memory until it is closed. */
void sb_open_tiff_page(struct sb_tiff_page *page, const struct sb_raw_file *file,
                       const struct sb_plane *plane);
void sb_close_tiff_page(struct sb_tiff_page *page);

/* Refuses, naming the file and the page. */
SB_NORETURN SB_PRINTF(2, 3) void sb_refuse_tiff_page(const struct sb_tiff_page *page,
                                                     const char *format, ...);

/* Decodes a whole block through libtiff. `stored` is where the block lies in the file, and `bytes`
 * is its decoded size. */
void sb_decode_tiff_block(struct sb_tiff_page *page, int64_t block, struct sb_range stored,
                          int64_t bytes, void *to);

/* The rest is in tiff_blocks.c. */

/* Refuses a page with a block that is not in the file. */
void sb_check_tiff_blocks(const struct sb_tiff_page *page);

/* Returns the offset of the page's pixels if they are plain rows in one piece, and otherwise 0. */
int64_t sb_tiff_pixels_offset(const struct sb_tiff_page *page);

#endif

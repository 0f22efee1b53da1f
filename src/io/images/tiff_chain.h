/* The chain of directories in a TIFF file, one for each page.
 *
 * libtiff's own walk stops at 65,535 directories before version 4.5, parses each of them in full,
 * and takes a loop or a cut for the end. */
#ifndef SB_TIFF_CHAIN_H
#define SB_TIFF_CHAIN_H

#include "src/io/raw.h"

struct sb_tiff_chain {
    struct sb_raw_file file;
    bool big_endian;
    int link_bytes; /* 4, or 8 in BigTIFF. The link to the first directory starts there too. */
    int64_t *directories; /* The offsets of all but thumbnails and masks; to be freed. */
    int64_t pages;
    int64_t stk_planes; /* That a MetaMorph stack keeps behind one directory; else 0. */
};

/* Refuses a chain that loops, leaves the file or has no page. */
struct sb_tiff_chain sb_walk_tiff(struct sb_raw_file file);

#endif

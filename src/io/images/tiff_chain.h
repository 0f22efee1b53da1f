/* Walks the chain of directories in a TIFF file. Each page has one directory.
 *
 * libtiff's own walk is not used, for three reasons. It stops at 65,535 directories before version
 * 4.5, it parses each directory in full, and it takes a loop or a truncation for the end of the
 * chain. */
#ifndef SB_TIFF_CHAIN_H
#define SB_TIFF_CHAIN_H

#include "src/io/images/scan.h"

/* Sets the scan's vendor tags, and adds a page for each directory. Only the position of each page
 * is known afterwards. Refuses a chain that loops, leaves the file or has no page of full
 * resolution. */
void sb_walk_tiff(const struct sb_raw_file *file, struct sb_scan *scan);

/* Decodes an unsigned number of `count` bytes, in the byte order of the plane's file. */
uint64_t sb_tiff_number(const struct sb_plane *plane, const uint8_t *bytes, int count);

#endif

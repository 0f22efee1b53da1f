/* The chain of directories in a TIFF file, one for each page.
 *
 * libtiff's own walk stops at 65,535 directories before version 4.5, parses each of them in full,
 * and takes a loop or a cut for the end. */
#ifndef SB_TIFF_CHAIN_H
#define SB_TIFF_CHAIN_H

#include "src/io/images/scan.h"

/* Gives the scan its marks, and a page for each directory, of which only the place is known.
 * Refuses a chain that loops, leaves the file or has no page of full resolution. */
void sb_walk_tiff(const struct sb_raw_file *file, struct sb_scan *scan);

/* An unsigned number of `count` bytes, in the byte order of the plane's file. */
uint64_t sb_tiff_number(const struct sb_plane *plane, const uint8_t *bytes, int count);

#endif

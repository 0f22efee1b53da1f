/* Reads Zeiss LSM files. They are TIFF files with three differences: their offsets wrap round at 4
 * GiB, their byte counts are those before compression, and a tag of their own says how the pages
 * are arranged. */
#ifndef SB_LSM_H
#define SB_LSM_H

#include "src/io/images/scan.h"

/* The pages of full resolution are [positions, times, slices]. */
struct sb_lsm {
    int64_t positions, times, slices;
    bool is_line_scan; /* If set, z or time runs down each page in place of y. */
    struct sb_voxel voxel;
};

struct sb_lsm sb_read_lsm(const struct sb_scan *scan);

/* Finds where the pixels of each page really start. Call it after sb_walk_tiff(). */
void sb_locate_lsm_pages(const struct sb_raw_file *file, struct sb_scan *scan);

/* Four bytes that libtiff will see in place of those at `offset`. An offset of 0 means no patch. */
struct sb_byte_patch {
    int64_t offset;
    uint8_t bytes[4];
};

/* A page with two channels should have its two bit depths inside the entry BitsPerSample. Some LSM
 * files have an offset there instead. Returns the patch that puts the depths into the entry. */
struct sb_byte_patch sb_correct_lsm_depths(const struct sb_raw_file *file,
                                           const struct sb_plane *plane);

#endif

/* The pages of one image file, and what they declare. Any thread may call these, and any call may
 * refuse. */
#ifndef SB_SCAN_H
#define SB_SCAN_H

#include "src/io/images/plane.h"
#include "src/io/images/voxel.h"

/* How the picture differs from the stored values. */
enum sb_display_mode { SB_AS_STORED, SB_BY_PALETTE, SB_INVERTED, SB_TURNED, SB_DISPLAY_MODES };

struct sb_page {
    struct sb_plane plane;
    struct sb_frame_type type;
    int64_t rows_together;
    enum sb_display_mode display_mode;
    bool is_auxiliary; /* A thumbnail or a mask. Only its plane is known. */
};

/* The tags by which programs mark their TIFF files. */
enum sb_vendor_tag {
    SB_STK_PLANES,
    SB_LSM_INFO,
    SB_FLUOVIEW,
    SB_OLYMPUS_SIS,
    SB_NDPI,
    SB_MD_GEL,
    SB_MICRO_MANAGER,
    SB_DNG,
    SB_GDAL_NO_DATA,
    SB_VENDOR_TAGS,
};

struct sb_scan {
    char *path;
    int64_t size;
    struct sb_page *pages;
    int64_t count;
    struct sb_tiff_tag {
        int64_t count, value; /* The count is 0 if the first page has no such tag. */
    } vendor_tags[SB_VENDOR_TAGS];
    bool is_ome;
    char *uuid; /* By which OME-XML knows the file, or NULL. */
};

/* Checks that the pixels of every page are in the file. The planes get `number` as their file. */
struct sb_scan sb_scan_image(const char *path, int32_t number);
void sb_free_scan(struct sb_scan *scan);

/* The texts of a page's tags, which are empty if it has none, and its resolution. */
struct sb_tiff_texts {
    char *description, *software;
    struct sb_resolution resolution;
};

struct sb_tiff_texts sb_read_tiff_texts(const struct sb_scan *scan, const struct sb_page *page);
void sb_free_tiff_texts(struct sb_tiff_texts *texts);

/* The first page that is no thumbnail or mask. There always is one. */
const struct sb_page *sb_first_page(const struct sb_scan *scan);

/* Refuses a TIFF file that is longer than its offsets can reach: they have wrapped round. */
void sb_require_offsets_fit(const struct sb_scan *scan);

/* For sb_scan_image(). */
bool sb_is_tiff(const struct sb_file_start *start);
bool sb_is_png(const struct sb_file_start *start);
void sb_scan_tiff(const struct sb_raw_file *file, struct sb_scan *scan);
void sb_scan_png(const struct sb_raw_file *file, struct sb_scan *scan);

#endif

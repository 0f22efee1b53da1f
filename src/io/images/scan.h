/* Scans one image file, to list its pages and their tags. Any thread may call these, and any call
 * may refuse. */
#ifndef SB_SCAN_H
#define SB_SCAN_H

#include "src/io/images/plane.h"
#include "src/io/images/voxel.h"

/* How a viewer would change the stored values to show the picture. */
enum sb_display_mode { SB_AS_STORED, SB_BY_PALETTE, SB_INVERTED, SB_TURNED, SB_DISPLAY_MODES };

struct sb_page {
    struct sb_plane plane;
    struct sb_frame_type type;
    int64_t rows_together; /* As in struct sb_image_header. */
    enum sb_display_mode display_mode;
    bool is_auxiliary; /* The page is a thumbnail or a mask, and only `plane` is set. */
};

/* The private tags that show which program has written a TIFF file. */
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
    char *uuid; /* The UUID by which OME-XML refers to the file, or NULL. */
};

/* Scans a file, and checks that the pixels of every page are in it. Each plane gets `number` as its
 * `file`. */
struct sb_scan sb_scan_image(const char *path, int32_t number);
void sb_free_scan(struct sb_scan *scan);

/* A page's description, software and resolution. A text is empty if the page lacks its tag. */
struct sb_tiff_texts {
    char *description, *software;
    struct sb_resolution resolution;
};

struct sb_tiff_texts sb_read_tiff_texts(const struct sb_scan *scan, const struct sb_page *page);
void sb_free_tiff_texts(struct sb_tiff_texts *texts);

/* Returns the first page that is neither a thumbnail nor a mask. Every scan has one. */
const struct sb_page *sb_first_page(const struct sb_scan *scan);

/* Refuses a TIFF file that is too long for its offsets, since they have then wrapped round. */
void sb_require_offsets_fit(const struct sb_scan *scan);

/* sb_scan_image() uses these to recognise and scan the two formats. */
bool sb_is_tiff(const struct sb_file_start *start);
bool sb_is_png(const struct sb_file_start *start);
void sb_scan_tiff(const struct sb_raw_file *file, struct sb_scan *scan);
void sb_scan_png(const struct sb_raw_file *file, struct sb_scan *scan);

#endif

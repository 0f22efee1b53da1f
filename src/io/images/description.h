/* Works out from the tags of a TIFF file which channel, slice and time each plane belongs to.
 * plane.h explains the words page, plane, layer and frame. */
#ifndef SB_DESCRIPTION_H
#define SB_DESCRIPTION_H

#include "src/io/images/scan.h"

/* The planes of a recording, arranged along the axes channel (C), slice (Z) and time (T). */
struct sb_hyperstack {
    const char *format;
    /* The axes C, Z and T, from the fastest to the slowest, and their lengths. */
    char order[4];
    int64_t length[3];
    /* If the file has only a part of a recording, the number of planes in all of it. Otherwise
     * 0. */
    int64_t declared_planes;
    /* Words that follow the file's name in a warning, to be freed; or NULL. */
    char *warning;
    bool names_frames; /* The file itself says which of its frames are slices and times. */
    struct sb_voxel voxel;
};

/* Consecutive pages of one type, and the tags of the first of them. */
struct sb_page_run {
    const char *path, *description, *software;
    int64_t pages;
    struct sb_frame_type page;
    const struct sb_tiff_tag *vendor_tags;
    const struct sb_scan *scan;        /* NULL if the later pages cannot be looked at. */
    const struct sb_page *const *list; /* The pages themselves, if there is a scan. */
    struct sb_resolution resolution;
};

/* Parses the description tag, and refuses one that does not suit the file. If the description is of
 * no known kind, each page is a frame. A file of one page may have further planes, whose pixels
 * follow those of that page. No other file has more planes than pages. */
struct sb_hyperstack sb_parse_description(const struct sb_page_run *file);

/* Returns a hyperstack in which each plane is a frame. */
static inline struct sb_hyperstack sb_plain_stack(const char *format, int64_t frames)
{
    return (struct sb_hyperstack){format, "CZT", {1, frames, 1}};
}

/* sb_parse_description() calls these for the descriptions of ImageJ, of tifffile, and of any other
 * program. */
struct sb_hyperstack sb_parse_imagej(const struct sb_page_run *file);
struct sb_hyperstack sb_parse_tifffile(const struct sb_page_run *file);
struct sb_hyperstack sb_parse_vendor(const struct sb_page_run *file);

int64_t sb_hyperstack_length(const struct sb_hyperstack *stack, char axis);

/* Returns the number of the plane that holds one layer of a frame. The frames run over z and time,
 * in the file's order. */
int64_t sb_hyperstack_plane(const struct sb_hyperstack *stack, int64_t frame, int64_t layer);

/* Returns the frame that a plane belongs to, and sets `*layer` to the plane's layer. */
int64_t sb_hyperstack_frame(const struct sb_hyperstack *stack, int64_t plane, int64_t *layer);

struct sb_frame_grid sb_hyperstack_grid(const struct sb_hyperstack *stack);

/* Returns a text such as "3 times and 5 slices: frame = 5 t + z", to be freed. Returns NULL unless
 * there are several slices and several times. */
char *sb_hyperstack_arrangement(const struct sb_hyperstack *stack);

#endif

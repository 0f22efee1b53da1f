/* What the tags of a TIFF file say of its planes: which are channels, slices and times. */
#ifndef SB_DESCRIPTION_H
#define SB_DESCRIPTION_H

#include "src/io/images/scan.h"

struct sb_hyperstack {
    const char *format;
    /* The axes C, Z and T, from the fastest to the slowest, and their lengths. */
    char order[4];
    int64_t length[3];
    int64_t
        declared_planes; /* The planes of the whole recording, if the file has only some; else 0. */
    char *warning;       /* To follow the file's name, and to be freed; or NULL. */
    bool names_frames;   /* The file itself says which of its frames are slices and times. */
    struct sb_voxel voxel;
};

/* A run of pages of one type, and the tags of the first. */
struct sb_page_run {
    const char *path, *description, *software;
    int64_t pages;
    struct sb_frame_type page;
    const struct sb_tiff_tag *vendor_tags;
    const struct sb_scan *scan;        /* NULL if the later pages cannot be looked at. */
    const struct sb_page *const *list; /* Of the pages, if there is a scan. */
    struct sb_resolution resolution;
};

/* Without a known description, each page is a frame. There may be more planes than pages only if
 * there is one page, which they then follow. Refuses a description that does not suit the file. */
struct sb_hyperstack sb_parse_description(const struct sb_page_run *file);

/* Each plane is a frame. */
static inline struct sb_hyperstack sb_plain_stack(const char *format, int64_t frames)
{
    return (struct sb_hyperstack){format, "CZT", {1, frames, 1}};
}

/* For sb_parse_description(). The last is for a file that none of the others has described. */
struct sb_hyperstack sb_parse_imagej(const struct sb_page_run *file);
struct sb_hyperstack sb_parse_tifffile(const struct sb_page_run *file);
struct sb_hyperstack sb_parse_vendor(const struct sb_page_run *file);

int64_t sb_hyperstack_length(const struct sb_hyperstack *stack, char axis);

/* The plane of a frame's layer. Frames run over z and time, in the file's order. */
int64_t sb_hyperstack_plane(const struct sb_hyperstack *stack, int64_t frame, int64_t layer);

/* The other way round. */
int64_t sb_hyperstack_frame(const struct sb_hyperstack *stack, int64_t plane, int64_t *layer);

struct sb_frame_grid sb_hyperstack_grid(const struct sb_hyperstack *stack);

/* How z and time make the frames, to be freed; NULL unless there are both. */
char *sb_hyperstack_arrangement(const struct sb_hyperstack *stack);

#endif

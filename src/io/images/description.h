/* What the description of a TIFF file says of its planes: which are channels, slices and times. */
#ifndef SB_DESCRIPTION_H
#define SB_DESCRIPTION_H

#include "src/io/images/image.h"

struct sb_hyperstack {
    const char *format;
    /* The axes C, Z and T, from the fastest to the slowest, and their lengths. */
    char order[4];
    int64_t length[3];
    int64_t *pages; /* That hold the planes, to be freed; NULL if they are in order. */
};

/* A TIFF file, as far as its description is concerned. */
struct sb_described {
    const char *path, *description;
    int64_t pages;
    struct sb_frame_type page;
};

/* Without a known description, each page is a frame. There may be more planes than pages only if
 * there is one page, which they then follow. Refuses a description that does not suit the file. */
struct sb_hyperstack sb_parse_description(const struct sb_described *file, enum sb_image_role role);

/* Each plane is a frame. */
static inline struct sb_hyperstack sb_plain_stack(const char *format, int64_t frames)
{
    return (struct sb_hyperstack){format, "CZT", {1, frames, 1}};
}

/* For sb_parse_description(). */
struct sb_hyperstack sb_parse_tifffile(const struct sb_described *file);
bool sb_is_ome(const char *description);
struct sb_hyperstack sb_parse_ome(const struct sb_described *file);

int64_t sb_hyperstack_length(const struct sb_hyperstack *stack, char axis);

/* The page of a frame's layer. Frames run over z and time, in the file's order. */
int64_t sb_hyperstack_page(const struct sb_hyperstack *stack, int64_t frame, int64_t layer);

/* How z and time make the frames, to be freed; NULL unless there are both. */
char *sb_hyperstack_arrangement(const struct sb_hyperstack *stack);

#endif

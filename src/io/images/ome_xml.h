/* The little of OME-XML that says which page of which file is which plane of which image. */
#ifndef SB_OME_XML_H
#define SB_OME_XML_H

#include "src/io/images/description.h"

/* A TiffData element, which puts a run of planes on a run of pages. */
struct sb_ome_run {
    int64_t first[3];    /* On the axes of the image's stack. */
    int64_t page, count; /* The count is -1 for all pages. */
    char *file, *uuid;   /* Both are NULL for the file that holds the XML. */
};

struct sb_ome_image {
    char *name;
    int64_t height, width;
    struct sb_hyperstack stack; /* Its channels count the samples of a pixel too. */
    struct sb_ome_run *runs;    /* There is at least one. */
    int64_t run_count;
};

struct sb_ome {
    char *damage;    /* To follow "is damaged", and then there are no images; else NULL. */
    char *companion; /* The file that has the images, if this one has not; else NULL. */
    struct sb_ome_image *images;
    int64_t image_count;
};

bool sb_is_ome(const char *description);

/* The UUID of the file that holds the XML, to be freed; or NULL. Only the first tag is read. */
char *sb_ome_uuid(const char *xml);

struct sb_ome sb_parse_ome(const char *xml);
void sb_free_ome(struct sb_ome *ome);

#endif

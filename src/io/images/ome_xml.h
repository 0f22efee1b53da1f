/* Parses the part of OME-XML that says on which page of which file each plane of an image lies. */
#ifndef SB_OME_XML_H
#define SB_OME_XML_H

#include "src/io/images/description.h"

/* A TiffData element, which says that consecutive planes lie on consecutive pages. */
struct sb_ome_run {
    int64_t first[3];    /* The first plane's index on each axis of the image's stack. */
    int64_t page, count; /* The first page and the number of pages, or -1 for all. */
    char *file, *uuid;   /* Both are NULL for the file that holds the XML. */
};

struct sb_ome_image {
    char *name;
    int64_t height, width;
    struct sb_hyperstack stack; /* Each sample of a pixel counts as a channel here. */
    struct sb_ome_run *runs;    /* There is at least one. */
    int64_t run_count;
};

struct sb_ome {
    /* If the XML is damaged, words that follow "is damaged" in a message; otherwise NULL. Damaged
     * XML has no images. */
    char *damage;
    /* If the XML only refers to a companion file that describes the images, that file's name;
     * otherwise NULL. */
    char *companion;
    struct sb_ome_image *images;
    int64_t image_count;
};

bool sb_is_ome(const char *description);

/* Returns the UUID of the file that holds the XML, to be freed, or NULL. Only the first tag is
 * read. */
char *sb_ome_uuid(const char *xml);

struct sb_ome sb_parse_ome(const char *xml);
void sb_free_ome(struct sb_ome *ome);

#endif

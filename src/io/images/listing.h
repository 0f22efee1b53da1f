/* Lists the images in a folder, or among the files that match a pattern. */
#ifndef SB_LISTING_H
#define SB_LISTING_H

#include "kernels/base/types.h"

struct sb_listing {
    int64_t count;
    char **paths; /* In natural order, so that frame_9 comes before frame_10. */
};

/* Chooses the images by their names alone, and opens no file. Refuses if there is no image. */
struct sb_listing sb_list_images(const char *folder_or_pattern);
void sb_free_listing(struct sb_listing *listing);

/* Looks for a gap in the numbers of the files. If the numbers mostly rise by one, returns the index
 * of the first file after a missing number. Otherwise returns 0. */
int64_t sb_find_jump(const struct sb_listing *listing);

/* Returns the length of the longest prefix that all the paths share and that ends with a slash. */
int64_t sb_common_folders(const char *const *paths, int64_t count);

#endif

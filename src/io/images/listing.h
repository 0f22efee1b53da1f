/* The images in a folder, or among the matches of a pattern. */
#ifndef SB_LISTING_H
#define SB_LISTING_H

#include "kernels/base/types.h"

struct sb_listing {
    int64_t count;
    char **paths; /* In natural order. */
};

/* Goes by the names alone, and opens no file. Refuses if there is no image. */
struct sb_listing sb_list_images(const char *folder_or_pattern);
void sb_free_listing(struct sb_listing *listing);

/* Where files are mostly numbered one by one, the first that follows a missing number; else 0. */
int64_t sb_find_jump(const struct sb_listing *listing);

/* The length of the folders that all these paths start with. */
int64_t sb_common_folders(const char *const *paths, int64_t count);

#endif

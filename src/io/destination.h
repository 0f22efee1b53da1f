/* The place of an output in the file system. One rank looks after it; any call may refuse.
 *
 * OUT is written as OUT.partial while OUT.lock is held, and gets its name only when it is whole. */
#ifndef SB_DESTINATION_H
#define SB_DESTINATION_H

#include "kernels/base/types.h"

/* Refuses an output that could not, or must not, be written. */
void sb_check_destination(const char *path, bool overwrite);
void sb_check_disk_space(const char *path, int64_t bytes);

/* Whether two paths lead to one file, which need not exist yet. */
bool sb_same_file(const char *a, const char *b);

/* Whether writing `output` would replace or remove `file`. */
bool sb_output_displaces(const char *output, const char *file);

/* To be freed. */
char *sb_partial_path(const char *path);

/* Zeroed, it stands for nothing claimed. */
struct sb_destination {
    char *path, *partial, *lock;
    int lock_descriptor;
    bool locked;
};

/* Takes the lock and clears away what a killed run may have left. */
void sb_claim_destination(struct sb_destination *destination, const char *path, bool overwrite);

/* For the other ranks, once it is claimed: refuses if `path` leads somewhere else from here. */
void sb_check_claim_is_visible(const char *path);

/* Sets disk space aside for the partial file, which exists, so that a full disk shows now. */
void sb_reserve_destination(const struct sb_destination *destination, int64_t bytes);

/* Gives the partial file, which is closed and synced, its final name. */
void sb_publish_destination(const struct sb_destination *destination);

/* Removes the partial file, if it is still there, and the lock. */
void sb_release_destination(struct sb_destination *destination);

#endif

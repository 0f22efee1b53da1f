/* The place of an output in the file system. Any call may refuse.
 *
 * OUT is written as OUT.partial while OUT.lock is held, and gets its name only when it is whole. */
#ifndef SB_DESTINATION_H
#define SB_DESTINATION_H

#include "kernels/base/types.h"

enum sb_container { SB_HDF5_FILE, SB_NPY_FILE, SB_TIFF_FILE, SB_FOREIGN_FILE };

/* What the end of an output's name asks for. An ending of no known format means HDF5. */
enum sb_container sb_container_of(const char *path);

/* Refuses an output that could not, or must not, be written. */
void sb_check_destination(const char *path, bool overwrite);
void sb_check_disk_space(const char *path, int64_t bytes);

/* Whether two paths lead to one file, which need not exist yet. */
bool sb_same_file(const char *a, const char *b);

/* Whether writing `output` would replace or remove `file`. */
bool sb_output_displaces(const char *output, const char *file);

/* Zeroed, it stands for nothing claimed. */
struct sb_destination {
    char *path, *partial, *lock;
    int lock_descriptor; /* Rank 0 holds the lock. */
    bool locked;
    int descriptor; /* Of the partial file. */
    bool opened;
    int64_t unsent_bytes;
};

/* Collective. Takes the lock and clears away what a killed run may have left. */
void sb_claim_destination(struct sb_destination *destination, const char *path, bool overwrite,
                          int64_t bytes);

/* Collective. Opens the partial file on all ranks, creating it if need be, and sets disk space
 * aside for it, so that a full disk shows now. */
void sb_reserve_destination(struct sb_destination *destination, int64_t bytes);

/* Has the disk start on what has been written, so that little is left for the last sync. */
void sb_note_written(struct sb_destination *destination, int64_t bytes);

/* Collective. Gives the partial file, which every rank has synced, its final name. */
void sb_publish_destination(const struct sb_destination *destination);

/* Removes the partial file, if it is still there, and the lock. */
void sb_release_destination(struct sb_destination *destination);

#endif

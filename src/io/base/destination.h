/* The place of an output in the file system. Any call may refuse.
 *
 * OUT is written as OUT.partial while OUT.lock is held, and gets its name only when it is whole.
 * It is one file, or a folder that is called a store. */
#ifndef SB_DESTINATION_H
#define SB_DESTINATION_H

#include <stdio.h>

#include "src/io/base/paths.h"

/* What becomes of the side files (see paths.h), other than the lock, when the destination is
 * released. */
enum sb_cleanup_policy { SB_LEFT_ALONE, SB_REMOVED, SB_KEPT_UNLESS_REFUSED };

/* A zeroed destination has claimed nothing. */
struct sb_destination {
    char *path, *target; /* As the user gave it, and with its symbolic links followed. */
    char *sides[SB_SIDE_FILES];
    bool is_store, may_replace;
    int lock_descriptor; /* Rank 0 holds the lock. */
    bool locked, has_token;
    char token[16]; /* What this job has written into the lock file. */
    int open_flags; /* For every file that several ranks write. */
    enum sb_cleanup_policy cleanup;
    bool is_resumed;
    /* These say what happens to a file that is already there. With `keeps_equal` it stays if it
     * equals the new one. Otherwise it is replaced if `replaces` is set, and refused if not. */
    bool keeps_equal, replaces;
    int descriptor; /* Of the partial file or folder. */
    bool opened;
    int64_t unsent_bytes;
    /* What the format has noted for the last checkpoint, on all ranks; or NULL. See saver.h. */
    void *record;
    int64_t record_bytes;
};

/* Sets the paths, and touches no file. */
void sb_name_destination(struct sb_destination *destination, const char *path);

/* Collective. Takes the lock. sb_clear_destination() or sb_adopt_destination() must follow. */
void sb_claim_destination(struct sb_destination *destination, const char *path, bool overwrite);

/* Collective. Clears away what an earlier run has left, and checks that there is room. Returns, on
 * rank 0, whether that run had saved any progress. */
bool sb_clear_destination(struct sb_destination *destination, int64_t bytes);

/* Collective. Opens the partial file that an earlier run has left. */
void sb_adopt_destination(struct sb_destination *destination);

/* Collective. Removes the side files of a run that was killed just as its output got its name. */
void sb_tidy_destination(const char *path);

/* Collective. Opens the partial file on all ranks, creating it if need be, and sets disk space
 * aside for it, so that a full disk shows now. Does nothing for one that has been adopted. A store
 * gets its partial and scratch folders, and no space. */
void sb_reserve_destination(struct sb_destination *destination, int64_t bytes);

/* Counts `bytes` as written, and has the system start flushing them, so that little is left for the
 * last sync. */
void sb_note_written(struct sb_destination *destination, int64_t bytes);

/* Whether another job has claimed the destination since this one did. Any rank and any thread may
 * ask. */
bool sb_is_taken_over(const struct sb_destination *destination);

/* For rank 0; sb_agree() must follow. Gives up, and leaves all files alone, if the name of the
 * partial file leads to another file, or if another job has claimed the destination since. */
void sb_check_ownership(struct sb_destination *destination);

/* Collective. Gives the partial file, which every rank has synced, its final name. Returns, on rank
 * 0, false if an equal file has stayed instead. */
bool sb_publish_destination(struct sb_destination *destination);

void sb_release_destination(struct sb_destination *destination);

#endif

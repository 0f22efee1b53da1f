/* An output that the program holds for later steps, which read it by its name as if it were a file.
 *
 * A held output is either a temporary output or a placeholder. A temporary output has elements, and
 * each rank keeps the pieces that it has written. A placeholder has only datasets and attributes.
 * It stands for the output of a step that is being sized, and reading it gives made-up values.
 *
 * All ranks have the same list of held outputs. Nothing here is collective. */
#ifndef SB_HELD_H
#define SB_HELD_H

#include "src/io/base/writer.h"
#include "src/io/held/storage.h"

/* A rectangle of a dataset, which lies densely in a block of one rank. */
struct sb_held_piece {
    int64_t first, last; /* Its corners, as flat indices of the dataset. */
    int64_t reach;       /* The largest `last` up to this piece, once the pieces are sorted. */
    int64_t offset;
    int rank, block;
};

struct sb_held_dataset {
    struct sb_dataset dataset;
    bool is_kept;   /* If not, what is written to it is dropped. */
    bool is_opened; /* A step has opened it. */
    /* The dataset belongs to a placeholder, and its length is known only after computing. */
    bool is_unsized;
    /* The pieces of this rank while the output is written, and afterwards those of all. */
    struct sb_held_piece *pieces;
    int64_t count;
    int block;             /* Where this rank's next piece goes. */
    struct sb_range spare; /* What is left of that block. */
};

struct sb_held_attribute {
    char *object, *name, *text;
};

struct sb_held {
    char *path;
    int number; /* The ranks name the output to each other by this number. */
    bool is_placeholder;
    bool is_bare;        /* Like an npy file, it has one array and no attributes. */
    bool is_approximate; /* The shapes and attributes of the real output may differ. */
    bool is_complete;    /* Only then is it found by its name. */
    /* The datasets to keep, ending with NULL; or NULL to keep all. The list is borrowed. */
    char *const *wanted;
    struct sb_held_dataset *datasets;
    int count;
    struct sb_held_attribute *attributes;
    int attribute_count;
    struct sb_tiered_storage storage;
    struct sb_held *next;
};

struct sb_held *sb_new_held(const char *path, bool is_placeholder);

/* Releases an output that no rank is still reading. `held` may be NULL. */
void sb_release_held(struct sb_held *held);
void sb_release_all_held(void);

/* These two give NULL if there is none. */
struct sb_held *sb_find_held(const char *path);
struct sb_held *sb_numbered_held(int number);

/* Whether a dataset of this name is to be kept. */
bool sb_is_wanted(const struct sb_held *held, const char *name);

struct sb_held_dataset *sb_add_held_dataset(struct sb_held *held, const struct sb_dataset *dataset);

/* These set and get an attribute of `object`, which is the name of a dataset or "/". The setter
 * takes over `text`, which must be on the heap. */
void sb_set_held_attribute(struct sb_held *held, const char *object, const char *name, char *text);
const char *sb_held_attribute(const struct sb_held *held, const char *object, const char *name);

/* Returns the memory that this rank has in all held outputs. */
struct sb_tier_bytes sb_held_bytes(void);

/* As sb_held_bytes(), plus what the temporary outputs behind placeholders would take. */
struct sb_tier_bytes sb_predicted_bytes(void);

/* Whether any output is held or has a placeholder. All ranks give the same answer. */
bool sb_holds_any_output(void);

/* Moves this rank's data to slower tiers until the rest fits into `room`. No thread may be reading
 * or writing them. Returns how many bytes have moved. */
int64_t sb_fit_held(struct sb_tier_bytes room);

/* Records that the step being sized has used made-up values or uncertain shapes from a placeholder.
 * Any thread may set these. */
extern struct sb_guesses {
    _Atomic bool values, shapes;
} sb_guesses;

#endif

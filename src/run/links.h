/* Which steps of a run read the outputs of which. All ranks have the same links. */
#ifndef SB_RUN_LINKS_H
#define SB_RUN_LINKS_H

#include "src/io/held/held.h"
#include "src/run/fingerprint.h"

/* Where a step stands in one pass through the steps. */
enum sb_link_state {
    SB_AHEAD,
    SB_DEFERRED, /* It is temporary, and runs only if an unfinished step needs it. */
    SB_PASSED,
};

struct sb_link {
    struct sb_step *step;
    int sources;
    int *makers;     /* For each source, the index of the step that writes it, or -1. */
    int last_reader; /* The index of the last step that reads its output, or else its own. */
    /* An earlier step may change a source that it does not make, such as a folder of frames. */
    bool source_may_change;

    /* What the sizing pass (see chain.h) has found. */
    bool is_sized;
    struct sb_tier_bytes spare; /* The memory that the step leaves free, if `is_sized` is set. */
    /* The datasets that later steps read, ending with NULL. No list means all of them. */
    char **wanted;

    /* The state in the present pass through the steps. */
    enum sb_link_state state;
    /* The step would make its output, but no placeholder of the output could be made. */
    bool is_unknown;
    /* The step is only being sized, and its fingerprint rests on a file that a real run may change
     * first. */
    bool is_doubtful;
    struct sb_fingerprint fingerprint;
    struct sb_stamps stamps;
    struct sb_held *held;
    struct sb_tier_bytes taken; /* The memory of `held`, on the rank that has most. */
};

struct sb_links {
    struct sb_link *list;
    int count;
};

/* Collective. Refuses a temporary output that no step can read. */
struct sb_links sb_link_steps(struct sb_step *first);
void sb_free_links(struct sb_links *links);

bool sb_reads_from(const struct sb_link *reader, int maker);

/* Lists the temporary steps whose outputs lead to step `index`, in their order. The list has room
 * for one more entry, and is to be freed. */
const struct sb_step **sb_temporary_steps_behind(const struct sb_links *links, int index,
                                                 int *count);

#endif

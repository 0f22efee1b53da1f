/* The best matches of a few references among very many queries, as when one molecule is looked up
 * in a library. The similarity is symmetric, so the two files change places: the references are
 * held, and the queries are streamed. The result is the same, and the library needs no memory. */
#ifndef SB_BEST_OF_FEW_H
#define SB_BEST_OF_FEW_H

#include "src/methods/lingo/search.h"
#include "src/run/owner.h"
#include "src/run/resources.h"

struct sb_best_of_few {
    /* The search with the two files swapped. It comes first, so that one pointer serves as the
     * stream's context for both structs. */
    struct sb_lingo turned;
    int64_t references, top;
    struct sb_lingo_match *matches; /* [references][2 * top]: this rank's, since the last merge. */
    struct sb_candidates *candidates;
    struct sb_lingo_match *best; /* [references][top]: the saved state on rank 0. */
};

/* Whether to search in this way. The answer depends on neither the ranks nor their memory, so a
 * resumed run decides alike. */
bool sb_has_few_references(const struct sb_lingo *lingo, const struct sb_library *queries);

/* Collective. Makes room for the matches, and describes the stream that finds them. The caller has
 * set `turned`, `references` and `top`. The stream writes no dataset, and fills `best`. */
struct sb_stream sb_best_of_few_stream(struct sb_resources *resources, struct sb_owner *owner,
                                       struct sb_best_of_few *search);

#endif

/* Sums into pencils that other ranks own. Each pencil goes round the ranks that have something to
 * add to it, and ends at its owner, so a rank holds one however far its contributions reach:
 *
 *     for (struct sb_range part[2]; sb_relay_next(&relay, part);)
 *         add to `relay.sums`, which now stands for those ranges of x and y, and is dense;
 */
#ifndef SB_RELAY_H
#define SB_RELAY_H

#include "mpi/context/context.h"

/* The size of a relay's buffer, unless a pencil is smaller. */
#define SB_RELAY_BUFFER_BYTES (4 * SB_MIB)

struct sb_relay {
    struct sb_context context;
    char *sums;   /* On the device, and as large as rank 0's pencil. It starts as zeros. */
    char *buffer; /* On the host. */

    /* Along x and y. Rank p * ranks[1] + q has share p of x and share q of y. */
    int ranks[2];
    int64_t length[2];
    int64_t reach[2]; /* A rank adds only to cells this near its own, periodically. */
    int64_t line_bytes;

    /* Progress; starts zeroed. */
    double seconds; /* In handing pencils on. */
    bool begun;
    int shift; /* The pencil here is that of this many ranks further on. */
};

/* Collective. False once every pencil is with its owner, and has had its additions. */
bool sb_relay_next(struct sb_relay *relay, struct sb_range part[2]);

#endif

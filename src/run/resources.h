/* The resources of a rank: its device, its memory limits, and the host memory claimed so far. */
#ifndef SB_RUN_RESOURCES_H
#define SB_RUN_RESOURCES_H

#include "mpi/fft/layout.h"

/* All ranks have the same values, except for `rank`. */
struct sb_resources {
    const struct sb_device *device;
    int rank, ranks;
    int64_t device_bytes, host_bytes;
    int64_t host_bytes_taken; /* The part of `host_bytes` that the caller has already claimed. */
    /* For transforms that are split. sb_plan_boxes() sets these. */
    struct sb_process_grid grid;
    const struct sb_transport *transports[SB_GROUPS];
};

/* Collective. Counts memory that the step will hold for `what`, or refuses if a rank has too
 * little. */
void sb_claim_host_memory(struct sb_resources *resources, int64_t bytes, const char *what);

#endif

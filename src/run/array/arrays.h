/* The array driver. It fits a job's distributed arrays into memory, and reads and writes them with
 * the report's clocks and progress. Boxes have more layouts to choose from, so plan.h fits those.
 * Every function is collective unless it says otherwise. */
#ifndef SB_ARRAYS_H
#define SB_ARRAYS_H

#include "src/io/input.h"
#include "src/io/output.h"
#include "src/run/array/transfer.h"
#include "src/run/owner.h"
#include "src/run/report.h"
#include "src/run/resources.h"

/* What the rank with the largest part needs. */
struct sb_array_needs {
    int64_t home_bytes; /* The arrays, with their halos and scratch. */
    int64_t host_bytes; /* The host memory that is needed even if the arrays are on a GPU. */
    const char *limit;  /* A limit other than memory that the part exceeds, in words; else NULL. */
};

struct sb_array_demand {
    struct sb_array_needs (*needs)(const void *context, int ranks);
    const void *context;
    int64_t most_ranks;    /* More ranks than this would not make the parts smaller. */
    int64_t largest_bytes; /* No array that is read or written is larger than this. */
    bool has_gaps;         /* Whether any such array has padding or halos between its rows. */
};

/* Puts the arrays on the rank's device if they fit there, and else on the CPU; the result's
 * `device` says which. Enters their memory in the report, or refuses and says how many ranks would
 * do. It allocates nothing, so a dry run uses it too. */
struct sb_staging sb_plan_arrays(const struct sb_resources *resources, struct sb_report *report,
                                 const struct sb_array_demand *demand);

/* Sets up the buffers of a staging, and hands them to the owner. Not collective. */
void sb_allocate_staging(struct sb_owner *owner, struct sb_staging *staging);

/* Fills an array from the input through the transfer `load`, as elements of type `number`. Refuses
 * NaN and infinity. `share` is the fraction of the input that passes through this rank. */
void sb_read_array(struct sb_report *report, struct sb_transfer *load, struct sb_input *input,
                   struct sb_number number, double share);

/* Reads the next block as sb_read_array() would, and describes it in `block`. Returns false once no
 * block is left. If the input is held on the GPU, the blocks stay in the GPU's memory. It is not
 * collective, so sb_agree() must follow. */
bool sb_read_next_block(struct sb_report *report, struct sb_transfer *load, struct sb_input *input,
                        struct sb_number number, double share, struct sb_block *block);

/* The result of a transform must be finite, or else it has overflowed. */
enum sb_allowed_values { SB_ANY_VALUES, SB_FINITE_VALUES };

/* These write an array through the transfer `store` into a dataset with the same type of element.
 * sb_write_array() is collective. sb_write_blocks() is not, so sb_agree() must follow it. */
void sb_write_blocks(struct sb_report *report, struct sb_transfer *store, struct sb_output *output,
                     int dataset, double share, enum sb_allowed_values allowed);
void sb_write_array(struct sb_report *report, struct sb_transfer *store, struct sb_output *output,
                    int dataset, double share, enum sb_allowed_values allowed);

#endif

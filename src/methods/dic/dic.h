/* The stream of the command dic, which turns frames into their fits, residuals and maps. */
#ifndef SB_DIC_H
#define SB_DIC_H

#include "kernels/dic/subsets.h"
#include "src/methods/dic/fixed_pattern.h"
#include "src/run/owner.h"

/* An operand is one input or output array of the stream. The operands that a step does not use stay
 * empty. */
enum sb_dic_operand {
    SB_COEFFICIENTS_OPERAND = SB_SOURCE_OPERAND + 1,
    SB_ROTATION_OPERAND,
    SB_STRAIN_OPERAND,
    SB_ZNCC_OPERAND,
    SB_CONVERGED_OPERAND,
    SB_RESIDUAL_OPERAND,
    SB_FIRST_MAP_OPERAND,
    SB_DIC_OPERANDS = SB_FIRST_MAP_OPERAND + SB_MAPS,
};

/* Counts the flagged frames, the failed subsets, and the frames that need a warning. */
struct sb_dic_failures {
    int64_t frames, subsets;
    int64_t first_frame;
    int64_t cleaned_frames; /* The frames with `is_cleaned`, whether they are flagged or not. */
    int64_t pulled_frames, first_pulled_frame; /* Likewise for the frames with `is_pulled`. */
};

struct sb_dic {
    struct sb_stack stack;
    struct sb_reference reference, cleaned_reference;
    double least_zncc, least_subset_zncc;
    bool has_residual;
    struct sb_lattice lattice; /* It is all zeros if no subsets are fitted. */
    int strain_window;

    struct sb_dic_failures own; /* This rank's failures since they were last merged. */
    struct sb_dic_failures all; /* The failures of all ranks, which only rank 0 has. */

    int64_t block_frames;
    struct sb_fitter fitter;
    struct sb_pattern_check check;
    struct sb_subset *subsets[3];
    struct sb_subset_tally *tally;
};

/* Allocates the state of the stream, and hands it to `owner`, which will release it. */
struct sb_dic *sb_new_dic(struct sb_owner *owner, struct sb_stack stack);

/* A frame is flagged if its fit has not settled, or correlates too little to be trusted. */
static inline bool sb_is_flagged(const struct sb_dic *dic, const struct sb_fit *fit)
{
    return !(fit->has_settled && fit->found.zncc >= dic->least_zncc);
}

/* Returns the stream. sb_make_reference() must have been called. */
struct sb_stream sb_dic_stream(const struct sb_device *device, struct sb_dic *dic);

#endif

/* The stream of dic: from frames to their fits, residuals and maps. */
#ifndef SB_DIC_H
#define SB_DIC_H

#include "kernels/dic/subsets.h"
#include "src/methods/dic/fixed_pattern.h"
#include "src/run/owner.h"

/* Those that the step has no use for stay empty. */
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

struct sb_dic_failures {
    int64_t frames, subsets;
    int64_t first_frame;
    int64_t cleaned_frames;                    /* Whether they are flagged or not. */
    int64_t pulled_frames, first_pulled_frame; /* The same. */
};

struct sb_dic {
    struct sb_stack stack;
    struct sb_reference reference, cleaned_reference;
    double least_zncc, least_subset_zncc;
    bool has_residual;
    struct sb_lattice lattice; /* Zeroed without subsets. */
    int strain_window;

    struct sb_dic_failures own; /* This rank's, since they were last merged. */
    struct sb_dic_failures all; /* On rank 0. */

    int64_t block_frames;
    struct sb_fitter fitter;
    struct sb_pattern_check check;
    struct sb_subset *subsets[3];
    struct sb_subset_tally *tally;
};

/* The owner gets the result. */
struct sb_dic *sb_new_dic(struct sb_owner *owner, struct sb_stack stack);

static inline bool sb_is_flagged(const struct sb_dic *dic, const struct sb_fit *fit)
{
    return !(fit->has_settled && fit->found.zncc >= dic->least_zncc);
}

/* The reference must have been made. */
struct sb_stream sb_dic_stream(const struct sb_device *device, struct sb_dic *dic);

#endif

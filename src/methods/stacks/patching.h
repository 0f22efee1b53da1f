/* Patches as a stream, whose frames are the slices and whose rows are the rows of centres. */
#ifndef SB_PATCHING_H
#define SB_PATCHING_H

#include "src/io/input.h"
#include "src/methods/stacks/stack.h"
#include "src/run/owner.h"

struct sb_patching {
    struct sb_stack slices; /* Its shape leaves out the echoes. */
    int64_t echoes;
    int64_t radius, spacing, stride;
    bool drops;            /* Whether the centres too near an edge are left out. */
    struct sb_input *mask; /* May be NULL. */

    /* The centres before each row of centres, and then their total: in the slices that differ. */
    int64_t *before;
    int64_t different_slices, fullest_row;
};

enum {
    SB_ECHOES_OPERAND,
    SB_PATCHES_OPERAND,
    SB_MASK_OPERAND,
    SB_CENTRES_OPERAND,
    SB_VALID_OPERAND
};
enum { SB_PATCHES_DATASET, SB_CENTRES_DATASET, SB_VALID_DATASET };

/* The patches are counted in three steps. The first makes room for the counts. If there is a mask,
 * the caller then runs the survey, which reads it. The last step is collective, and returns the
 * number of patches. */
void sb_begin_patch_count(struct sb_owner *owner, struct sb_patching *patching);
struct sb_stream sb_mask_survey(struct sb_patching *patching);
int64_t sb_end_patch_count(struct sb_patching *patching);

/* Describes the stream that cuts the patches. Call it after they have been counted. */
struct sb_stream sb_patching_stream(struct sb_patching *patching);

#endif

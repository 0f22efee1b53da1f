/* Turns the options of dic into a struct sb_dic. Every function is collective unless it says
 * otherwise. */
#ifndef SB_COMMANDS_DIC_REQUEST_H
#define SB_COMMANDS_DIC_REQUEST_H

#include "src/cli/options.h"
#include "src/methods/dic/dic.h"
#include "src/run/job.h"

struct sb_dic_request {
    const char *reference, *custom_motions, *mask; /* Inputs, or NULL. */
    struct sb_sequence motions;
    double smooth, min_zncc, min_subset_zncc;
    int64_t levels, subset; /* 0 for all, and for no maps. */
    int64_t step, strain_window;
    bool residual;
};

/* Describes all but the reference. It refuses frames that do not suit, and calls them `name`. */
struct sb_dic *sb_describe_dic(struct sb_job *job, const struct sb_dic_request *request,
                               struct sb_stack stack, const char *name);

/* Sets the motions of --motions, and `customs` more. Refuses motions that depend on each other. Not
 * collective. */
void sb_choose_motions(struct sb_motions *motions, const struct sb_sequence *names, int customs);

/* Makes the reference from its image, the mask and the motions. */
void sb_read_reference(struct sb_job *job, const struct sb_dic_request *request,
                       struct sb_dic *dic);

#endif

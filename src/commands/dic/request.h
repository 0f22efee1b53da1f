/* Turns the options of dic into a struct sb_dic. Every function is collective unless it says
 * otherwise. */
#ifndef SB_COMMANDS_DIC_REQUEST_H
#define SB_COMMANDS_DIC_REQUEST_H

#include "src/cli/options.h"
#include "src/methods/dic/dic.h"
#include "src/run/job.h"

struct sb_dic_request {
    const char *reference, *custom_motions, *mask; /* Each names an input, or is NULL. */
    struct sb_sequence motions;
    double smooth, min_zncc, min_subset_zncc;
    int64_t levels; /* 0 uses all levels of the image pyramid. */
    int64_t subset; /* 0 makes no maps of subsets. */
    int64_t step, strain_window;
    bool residual;
};

/* Describes the correlation, except for the reference, which sb_read_reference() adds. Refuses
 * frames that do not suit the options. Messages call the stack `name`. */
struct sb_dic *sb_describe_dic(struct sb_job *job, const struct sb_dic_request *request,
                               struct sb_stack stack, const char *name);

/* Fills `motions` with those that --motions names, and with `customs` further ones for
 * --custom-motions. Refuses motions that depend on each other. Not collective. */
void sb_choose_motions(struct sb_motions *motions, const struct sb_sequence *names, int customs);

/* Reads the reference image, the mask and any custom motions, and prepares the reference of `dic`
 * from them. */
void sb_read_reference(struct sb_job *job, const struct sb_dic_request *request,
                       struct sb_dic *dic);

#endif

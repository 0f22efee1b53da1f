/* From what is asked of dic to a struct sb_dic. Both functions are collective. */
#ifndef SB_DIC_REQUEST_H
#define SB_DIC_REQUEST_H

#include "src/methods/dic/dic.h"

struct sb_dic_request {
    const char *reference, *custom_motions, *mask; /* Inputs, or NULL. */
    struct sb_sequence motions;
    double smooth, min_zncc, min_subset_zncc;
    int64_t levels, subset; /* 0 for all, and for no maps. */
    int64_t step, strain_window;
    bool residual;
};

/* All but the reference. Refuses frames that do not suit, calling them `name`. */
struct sb_dic *sb_describe_dic(struct sb_job *job, const struct sb_dic_request *request,
                               struct sb_stack stack, const char *name);

/* Makes the reference from its image, the mask and the motions. */
void sb_read_reference(struct sb_job *job, const struct sb_dic_request *request,
                       struct sb_dic *dic);

#endif

/* A transform from file to file, in natural order: as a stream if it is a batch of small ones, and
 * else as boxes. */
#ifndef SB_FOURIER_TRANSFORM_H
#define SB_FOURIER_TRANSFORM_H

#include "src/methods/stacks/batch.h"

/* The direction that is divided by the number of cells, as in NumPy. */
enum sb_norm { SB_BACKWARD_NORM, SB_ORTHO_NORM, SB_FORWARD_NORM };

struct sb_file_transform {
    struct sb_batch batch;
    bool is_streamed;
    struct sb_plan plan; /* If not. */
};

/* The shape of the field that a real inverse makes. `*length` is its last axis, and 0 is replaced
 * by the default. Crops the spectrum to the modes that count. */
struct sb_shape sb_real_field_of(struct sb_input *spectrum, int64_t *length);

/* /spectrum or /field */
struct sb_dataset sb_transform_result(const struct sb_problem *problem, struct sb_shape field);

double sb_norm_factor(const struct sb_problem *problem, enum sb_norm norm);

/* Collective, both. The batch must have been described. The result is the first dataset. */
void sb_plan_file_transform(struct sb_job *job, struct sb_file_transform *transform,
                            enum sb_transport transport);
void sb_run_file_transform(struct sb_job *job, struct sb_file_transform *transform);

/* What an inverse needs to know of a spectrum, but for its norm; `length` is the field's last. */
void sb_record_transform(struct sb_output *output, const char *dataset, int64_t dims, bool real,
                         int64_t length);

/* All that an input records of the transform that made it, if it does. */
void sb_carry_transform(struct sb_job *job, const struct sb_input *input, const char *dataset);

#endif

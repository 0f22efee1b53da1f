/* What the commands for image stacks share. */
#ifndef SB_COMMANDS_SHARED_STACK_H
#define SB_COMMANDS_SHARED_STACK_H

#include "src/methods/stacks/stack.h"
#include "src/run/job.h"

/* Collective. Opens the step's input, which must be real. */
struct sb_stack sb_open_stack(struct sb_job *job);

/* Collective. Says in the output what size of frame it belongs to. */
void sb_record_image_shape(struct sb_job *job, int64_t rows, int64_t columns);

/* Refuses the input of `option` if it says that it belongs to frames of another size. */
void sb_require_image_shape(const struct sb_input *input, const char *option,
                            const struct sb_stack *stack, const char *cure);

/* Collective. Runs a stream from sb_filter_stream() into the only dataset of the output, which
 * keeps the input's units. */
void sb_write_filtered(struct sb_job *job, const struct sb_stack *stack, struct sb_stream *stream,
                       const char *dataset);

#endif

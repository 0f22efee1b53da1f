/* Reading and writing that refuse NaN and infinity. */
#ifndef SB_RUN_FINITE_H
#define SB_RUN_FINITE_H

#include "src/io/input.h"
#include "src/run/array/transfer.h"
#include "src/run/owner.h"
#include "src/run/report.h"

/* Reads consecutive elements as sb_input_read() does, and shows progress. `share` is the part of
 * the input that this rank reads. It is not collective, so sb_agree() must follow. */
void sb_read_finite(struct sb_report *report, struct sb_input *input, struct sb_block block,
                    int64_t read_ahead_limit, struct sb_number number, double share);

/* Collective. Reads all of a small input into host memory, which the owner gets. */
void *sb_read_whole(struct sb_owner *owner, struct sb_report *report, struct sb_input *input,
                    struct sb_number number);

/* Refuses a transform's result that is not finite. It is not collective, so sb_agree() must follow.
 */
void sb_require_no_overflow(const struct sb_report *report, struct sb_number number,
                            const void *data, int64_t count);

/* As sb_require_no_overflow(), for a result in the GPU's memory. The work on it must have ended. */
void sb_require_no_overflow_on_gpu(const struct sb_report *report, struct sb_number number,
                                   const void *data, int64_t count);

/* Checks what sb_input_read_to_gpu() has read, and returns the largest modulus of its real and
 * imaginary parts. It is not collective, so sb_agree() must follow. */
double sb_require_finite_on_gpu(struct sb_input *input, const struct sb_subarray *region,
                                struct sb_range elements, struct sb_number number,
                                const void *data);

#endif

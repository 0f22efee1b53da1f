/* The distributed FFT: a layout with its memory, its passes and its redistributions. Every function
 * is collective unless it says otherwise. */
#ifndef SB_FFT_PLAN_H
#define SB_FFT_PLAN_H

#include "mpi/fft/layout.h"

struct sb_fft;

/* Returns the size of the work area that a caller may lend to the plan. It leaves out the arrays
 * that other ranks map, SB_RESPONSE, SB_ZEROS and the transports' buffers. Not collective. */
int64_t sb_fft_work_bytes(const struct sb_fft_layout *layout);

/* Changes the transport of every redistribution to `staged`. The work area keeps its size, because
 * a caller may already have allocated it. Not collective. */
void sb_stage_instead(struct sb_fft_layout *layout);

/* The arrays lie on the context's device, and `device` transforms them; the two differ only if the
 * layout is paged. `work` has sb_fft_work_bytes(), at any alignment, or is NULL to have the
 * plan allocate them. Returns NULL on all ranks after a failure, with nothing left behind. */
struct sb_fft *sb_fft_create(const struct sb_context *context, const struct sb_device *device,
                             const struct sb_fft_layout *layout, void *work);

/* `fft` may be NULL. */
void sb_fft_destroy(struct sb_fft *fft);

/* Transforms, and multiplies by `scale`. It allocates nothing and plans nothing. A resident plan
 * takes NULL for both buffers. The transform starts after the work already queued in SB_COMPUTE,
 * and later work there waits for it. */
void sb_fft_run(struct sb_fft *fft, enum sb_direction direction, void *field, void *spectrum,
                double scale);

/* The functions below are only for resident plans. */

/* A plan with `is_along_x` has no field of its own, so that it can serve several fields. This sets
 * the field for later calls of sb_fft_run_with_step(). On one rank the spectrum lies in that memory
 * too. Not collective. */
void sb_fft_lend_field(struct sb_fft *fft, void *field);

/* Transforms forward if the step reads, applies the step, and transforms back if the step writes.
 * `modes` describes this rank's part of the spectrum. If the step is fused with a pass, the modes
 * may never be stored in memory. */
void sb_fft_run_with_step(struct sb_fft *fft, const struct sb_mode_step *step,
                          struct sb_grid modes);

/* For a box. Does what sb_fft_run_with_step() does with a `mode_step` that reads and writes, and
 * then applies `cell_step` to `field`, this rank's part of the field. The result may be left
 * transformed along z, so only another call of this function can use it. That call sets
 * `continues`. */
void sb_fft_run_with_steps(struct sb_fft *fft, const struct sb_mode_step *mode_step,
                           struct sb_grid modes, const struct sb_cell_step *cell_step,
                           struct sb_grid field, bool continues);

/* Makes the redistributions of a transform, without its passes. Not for a split line, nor with a
 * band. */
void sb_fft_reorder(struct sb_fft *fft, enum sb_direction direction);

/* An inverse transform whose x axis samples a longer axis, at the cells that sb_sampled_cell()
 * gives. The long spectrum is never stored whole. `fill` queues the making of one strip of it at a
 * time in SB_COMPUTE, and only the sampled planes go through the remaining passes. */
void sb_fft_inverse_pruned(struct sb_fft *fft, void (*fill)(void *context, struct sb_array strip),
                           void *context);

/* These return this rank's part of the plan's own arrays. Not collective. */
struct sb_array sb_fft_field(const struct sb_fft *fft);
struct sb_array sb_fft_spectrum(const struct sb_fft *fft);

/* Returns the sum of sb_redistribution_seconds() over the plan's redistributions. Not
 * collective. */
double sb_fft_exchange_seconds(const struct sb_fft *fft);

#endif

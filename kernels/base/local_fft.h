/* The Fourier transforms of one device. Each function calls the back end's entry of that name. */
#ifndef SB_LOCAL_FFT_H
#define SB_LOCAL_FFT_H

#include "kernels/base/device.h"

/* The size of work area that stands for a transform which cannot be planned. No budget covers
 * it. */
#define SB_CANNOT_PLAN (INT64_C(1) << 60)

/* Returns the size of the work area that a plan will need, or SB_CANNOT_PLAN. */
static inline int64_t sb_local_fft_work_bytes(const struct sb_device *device,
                                              const struct sb_fft_spec *spec)
{
    return device->ops->fft_work_bytes(device, spec);
}

/* Plans that never run at the same time may share their work area. A failure gives NULL. */
static inline struct sb_local_fft *sb_local_fft_create(const struct sb_device *device,
                                                       const struct sb_fft_spec *spec, void *work)
{
    return device->ops->fft_create(device, spec, work);
}

static inline void sb_local_fft_run(const struct sb_device *device, struct sb_local_fft *fft,
                                    struct sb_fft_call call)
{
    device->ops->fft_run(device, fft, &call);
}

/* Whether the plan applies a call's scale, and takes only the Hermitian part of a real inverse's
 * input. sb_transform_fully() does both for a plan that does not. */
static inline bool sb_local_fft_does_all(const struct sb_device *device,
                                         const struct sb_local_fft *fft)
{
    return device->ops->fft_does_all && device->ops->fft_does_all(fft);
}

/* Whether the plan can leave its first axis to sb_local_fft_first_axis() with this call. The call
 * need not have its routes yet. */
static inline bool sb_local_fft_fuses(const struct sb_device *device,
                                      const struct sb_local_fft *fft,
                                      const struct sb_first_axis_call *call)
{
    return device->ops->fft_fuses && device->ops->fft_fuses(fft, call);
}

/* Queues the pass along the first axis. A call with a step must use SB_COMPUTE. All routed calls of
 * one plan must use the same queue. */
static inline void sb_local_fft_first_axis(const struct sb_device *device, enum sb_queue queue,
                                           struct sb_local_fft *fft,
                                           const struct sb_first_axis_call *call)
{
    device->ops->fft_first_axis(device, queue, fft, call);
}

/* Whether the plan can leave its last axis to sb_local_fft_step_cells(), with this step. */
static inline bool sb_local_fft_can_step_cells(const struct sb_device *device,
                                               const struct sb_local_fft *fft,
                                               const struct sb_cell_step *step)
{
    return device->ops->fft_can_step_cells && device->ops->fft_can_step_cells(fft, step);
}

/* Takes each row of `field` from its modes to its cells, through the step, and to its modes again.
 * The field may have any number of rows below 2^31, whatever the plans' batches. */
static inline void sb_local_fft_step_cells(const struct sb_device *device,
                                           const struct sb_local_fft *inverse,
                                           const struct sb_local_fft *forward, struct sb_grid field,
                                           const struct sb_cell_step *step)
{
    device->ops->fft_step_cells(device, inverse, forward, field, step);
}

static inline void sb_local_fft_destroy(const struct sb_device *device, struct sb_local_fft *fft)
{
    device->ops->fft_destroy(device, fft);
}

#endif

/* The pointwise steps around a transform. They run in SB_COMPUTE. */
#ifndef SB_SPECTRAL_H
#define SB_SPECTRAL_H

#include "kernels/base/device.h"

void sb_scale(const struct sb_device *device, enum sb_precision precision, void *reals,
              int64_t count, double factor);

/* Runs a plan for `spec`, and does whatever the plan leaves undone. That is to apply the call's
 * scale, and to make a real inverse take only the Hermitian part of its input, as NumPy's irfftn
 * does. */
void sb_transform_fully(const struct sb_device *device, struct sb_local_fft *fft,
                        struct sb_fft_spec spec, struct sb_fft_call call);

/* sb_find_largest() reduces its numbers in two rounds, which leave this many partial results. */
enum { SB_WIDE_LANES = 1 << 18, SB_NARROW_LANES = 1 << 11 };
#define SB_LARGEST_SCRATCH_BYTES ((SB_WIDE_LANES + SB_NARROW_LANES) * (int64_t)sizeof(double))

/* Returns the largest magnitude among the reals, or infinity if any of them is not finite. It waits
 * for the device. */
double sb_find_largest(const struct sb_device *device, enum sb_precision precision,
                       const void *reals, int64_t count, void *scratch);

#endif

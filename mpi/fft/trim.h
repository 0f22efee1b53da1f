/* The passes of a transform that has a band; see struct sb_fft_request.
 *
 * After its forward pass, a line holds only its modes within the band, packed at its start. It has
 * room behind them for its whole length, which an inverse pass fills with zeros. So the other
 * passes and the redistributions see a smaller array, whose strides are wider than its counts.
 * Nothing here is collective. */
#ifndef SB_FFT_TRIM_H
#define SB_FFT_TRIM_H

#include "mpi/fft/plan_state.h"

/* Runs the passes of step `index` in SB_COMPUTE, on the planes that start at `data`. */
void sb_run_trimmed_passes(const struct sb_fft *fft, int index, enum sb_direction direction,
                           char *data, int64_t planes, double scale);

#endif

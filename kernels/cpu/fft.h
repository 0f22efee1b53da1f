/* The FFT entries of sb_cpu. */
#ifndef SB_CPU_FFT_H
#define SB_CPU_FFT_H

#include "kernels/device.h"

int64_t sb_cpu_fft_work_bytes(const struct sb_fft_spec *spec);
struct sb_fft *sb_cpu_fft_create(const struct sb_fft_spec *spec, void *work);
void sb_cpu_fft_run(struct sb_fft *fft, void *data);
void sb_cpu_fft_destroy(struct sb_fft *fft);

#endif

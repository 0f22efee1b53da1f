/* The CPU's versions of the FFT operations in struct sb_device_ops. */
#ifndef SB_CPU_FFT_H
#define SB_CPU_FFT_H

#include "kernels/base/device.h"

int64_t sb_cpu_fft_work_bytes(const struct sb_device *device, const struct sb_fft_spec *spec);
struct sb_local_fft *sb_cpu_fft_create(const struct sb_device *device,
                                       const struct sb_fft_spec *spec, void *work);
void sb_cpu_fft_run(const struct sb_device *device, struct sb_local_fft *fft,
                    const struct sb_fft_call *call);
void sb_cpu_fft_destroy(const struct sb_device *device, struct sb_local_fft *fft);

#endif

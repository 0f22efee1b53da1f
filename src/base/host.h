/* The program's CPU, as a device. */
#ifndef SB_HOST_H
#define SB_HOST_H

#include "kernels/cpu/cpu.h"

extern const struct sb_device sb_cpu;

/* Plans a batch of transforms, runs it once in place, and frees what that took. */
void sb_cpu_transform(const struct sb_fft_spec *spec, void *data);

#endif

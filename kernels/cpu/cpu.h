/* The CPU back end: FFTW and OpenMP. */
#ifndef SB_CPU_H
#define SB_CPU_H

#include "kernels/device.h"

extern const struct sb_device sb_cpu;

/* A loop that touches fewer bytes is not worth waking a team for. */
#define SB_PARALLEL_BYTES (256 * SB_KIB)

/* Memory that shares no page with any other, and that the team has already touched. For free(). */
void *sb_cpu_allocate_pages(int64_t bytes);

/* A threaded copy in host memory, of any alignment. */
void sb_cpu_copy(struct sb_copy copy);

/* Plans a batch of transforms, runs it once, and frees what that took. */
void sb_cpu_transform(const struct sb_fft_spec *spec, void *data);

const char *sb_fftw_version(void);

#endif

/* What the files of the CUDA back end share. */
#ifndef SB_CUDA_RUNTIME_CUH
#define SB_CUDA_RUNTIME_CUH

#include <cuda_runtime.h>

extern "C" {
#include "kernels/gpu.h"
}

/* A fault unless `status` is success. `doing` completes "the GPU failed while ...". */
void sb_cuda_check(cudaError_t status, const char *doing);

cudaStream_t sb_cuda_stream(enum sb_queue queue);

/* Blocks for a grid-stride loop over `tasks` blocks' worth of work. */
unsigned sb_cuda_blocks(int64_t tasks);

/* That a block can ask for. */
int64_t sb_cuda_most_shared_bytes(void);

void sb_cuda_copy(enum sb_queue queue, const struct sb_copy *copies, int count);

int64_t sb_cuda_fft_work_bytes(const struct sb_fft_spec *spec);
struct sb_fft *sb_cuda_fft_create(const struct sb_fft_spec *spec, void *work);
void sb_cuda_fft_run(struct sb_fft *fft, void *data);
void sb_cuda_fft_destroy(struct sb_fft *fft);

#endif

/* What the files of the CUDA back end share. */
#ifndef SB_CUDA_RUNTIME_CUH
#define SB_CUDA_RUNTIME_CUH

#include <cuda_runtime.h>

extern "C" {
#include "kernels/cuda/gpu.h"
}

/* A mark is a point in a queue that can be waited for, and is a CUDA event here. Each queue reuses
 * a ring of this many events. So an old mark comes to stand for a later point of the same queue. */
enum { SB_CUDA_MARKS = 16 };

/* The state of one GPU, to which the `state` of its struct sb_device points. */
struct sb_card {
    struct sb_device device;
    int ordinal;
    bool is_shared; /* The caller has streams of its own on the card. */
    /* The card and the code that it runs are both of compute capability 9.0 or more. A build for
     * older cards also runs on newer ones. */
    bool has_clusters;
    cudaDeviceProp properties;
    cudaStream_t streams[SB_QUEUES];
    cudaEvent_t events[SB_QUEUES][SB_CUDA_MARKS];
    int next_mark[SB_QUEUES];
    cudaEvent_t handover; /* Orders the work of a caller's stream and of SB_COMPUTE. */
};

extern const struct sb_device_ops sb_cuda_ops;
extern const struct sb_nccl_ops sb_cuda_nccl_ops;

static inline sb_card *sb_card_of(const struct sb_device *device)
{
    return (sb_card *)device->state;
}

static inline cudaStream_t sb_cuda_stream(const struct sb_device *device, enum sb_queue queue)
{
    return sb_card_of(device)->streams[queue];
}

/* Returns how many blocks to launch for a grid-stride loop that has work for `tasks` blocks. */
static inline unsigned sb_cuda_blocks(const struct sb_device *device, int64_t tasks)
{
    return (unsigned)sb_clamp(tasks, 1,
                              INT64_C(256) * sb_card_of(device)->properties.multiProcessorCount);
}

/* Returns whether `status` is success. It clears CUDA's last error, so that the next launch does
 * not report the same failure. */
bool sb_cuda_succeeded(cudaError_t status);

/* Does the same, and also records a failure in the device. `doing` completes the message "the GPU
 * failed while ...". */
bool sb_cuda_check(const struct sb_device *device, cudaError_t status, const char *doing);

void sb_cuda_copy(const struct sb_device *device, enum sb_queue queue,
                  const struct sb_strided_copy *copies, int count);

int64_t sb_cuda_fft_work_bytes(const struct sb_device *device, const struct sb_fft_spec *spec);
struct sb_local_fft *sb_cuda_fft_create(const struct sb_device *device,
                                        const struct sb_fft_spec *spec, void *work);
void sb_cuda_fft_run(const struct sb_device *device, struct sb_local_fft *fft,
                     const struct sb_fft_call *call);
bool sb_cuda_fft_does_all(const struct sb_local_fft *fft);
bool sb_cuda_fft_fuses(const struct sb_local_fft *fft, const struct sb_first_axis_call *call);
void sb_cuda_fft_first_axis(const struct sb_device *device, enum sb_queue queue,
                            struct sb_local_fft *fft, const struct sb_first_axis_call *call);
bool sb_cuda_fft_can_step_cells(const struct sb_local_fft *fft, const struct sb_cell_step *step);
void sb_cuda_fft_step_cells(const struct sb_device *device, const struct sb_local_fft *inverse,
                            const struct sb_local_fft *forward, struct sb_grid field,
                            const struct sb_cell_step *step);
void sb_cuda_fft_destroy(const struct sb_device *device, struct sb_local_fft *fft);

#endif

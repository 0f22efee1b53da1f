/* One device, whichever back end drives it. A call that fails records that in the device's
 * `error`, and returns. */
#ifndef SB_DEVICE_H
#define SB_DEVICE_H

#include "kernels/base/copy.h"
#include "kernels/base/fft_call.h"
#include "kernels/base/status.h"

enum sb_device_kind { SB_CPU, SB_GPU };

/* Work in one queue runs in order, and different queues overlap. Kernels and FFTs go to SB_COMPUTE.
 * The CPU has no real queues, and finishes each piece of work before the call returns. */
enum sb_queue { SB_COMPUTE, SB_OUTBOUND, SB_INBOUND, SB_QUEUES };

/* A point in a queue. Waiting for an old or a zeroed mark is safe: at worst it waits too long. */
struct sb_mark {
    enum sb_queue queue;
    int slot;
};

struct sb_local_fft;

/* Names device memory to another process on the same node. */
struct sb_memory_handle {
    char bytes[64];
};

struct sb_device {
    const struct sb_device_ops *ops;
    enum sb_device_kind kind;
    const char *name;
    bool is_host; /* Its memory is the host's. */
    /* The device only estimates work areas, for a dry run. No other operation may be called. */
    bool is_estimated;
    struct sb_error *error;
    void *state; /* The back end's own. */
};

/* A back end. The functions below, and those of local_fft.h, say what each entry does. */
struct sb_device_ops {
    void (*attach)(const struct sb_device *device);
    void *(*allocate)(const struct sb_device *device, int64_t bytes);
    void (*release)(const struct sb_device *device, void *memory);
    void *(*allocate_pinned)(const struct sb_device *device, int64_t bytes);
    void (*release_pinned)(const struct sb_device *device, void *memory);
    void (*clear)(const struct sb_device *device, enum sb_queue queue, void *memory, int64_t bytes);
    void (*transfer)(const struct sb_device *device, enum sb_queue queue, struct sb_copy copy);
    void (*copy)(const struct sb_device *device, enum sb_queue queue,
                 const struct sb_strided_copy *copies, int count);
    struct sb_mark (*mark)(const struct sb_device *device, enum sb_queue queue);
    void (*queue_wait)(const struct sb_device *device, enum sb_queue queue, struct sb_mark mark);
    void (*host_wait)(const struct sb_device *device, struct sb_mark mark);
    void (*finish)(const struct sb_device *device);
    int64_t (*fft_work_bytes)(const struct sb_device *device, const struct sb_fft_spec *spec);
    struct sb_local_fft *(*fft_create)(const struct sb_device *device,
                                       const struct sb_fft_spec *spec, void *work);
    void (*fft_run)(const struct sb_device *device, struct sb_local_fft *fft,
                    const struct sb_fft_call *call);
    void (*fft_destroy)(const struct sb_device *device, struct sb_local_fft *fft);

    /* These are NULL on a device that fuses nothing with its transforms. */
    bool (*fft_does_all)(const struct sb_local_fft *fft);
    bool (*fft_fuses)(const struct sb_local_fft *fft, const struct sb_first_axis_call *call);
    void (*fft_first_axis)(const struct sb_device *device, enum sb_queue queue,
                           struct sb_local_fft *fft, const struct sb_first_axis_call *call);
    bool (*fft_can_step_cells)(const struct sb_local_fft *fft, const struct sb_cell_step *step);
    void (*fft_step_cells)(const struct sb_device *device, const struct sb_local_fft *inverse,
                           const struct sb_local_fft *forward, struct sb_grid field,
                           const struct sb_cell_step *step);

    /* These share memory with other processes, and are NULL on a device that cannot. The first two
     * report a failure only by returning false or NULL. */
    bool (*export_memory)(void *memory, struct sb_memory_handle *handle);
    void *(*open_memory)(const struct sb_memory_handle *handle);
    void (*close_memory)(const struct sb_device *device, void *memory);

    /* pin() makes existing host memory behave like that of allocate_pinned(), and reports a failure
     * only by returning false. Both are NULL on a device that needs no pinning. */
    bool (*pin)(void *memory, int64_t bytes);
    void (*unpin)(const struct sb_device *device, void *memory);

    const struct sb_nccl_ops *nccl; /* NULL on the CPU, and in a build without NCCL. */
};

/* A thread other than the one that opened the device must call this before it uses the device. Only
 * one thread at a time may fill the queues, while others wait for marks. */
static inline void sb_device_attach(const struct sb_device *device)
{
    device->ops->attach(device);
}

/* Memory is aligned for any kernel and not cleared. Zero bytes, or a failure, give NULL. */
static inline void *sb_device_allocate(const struct sb_device *device, int64_t bytes)
{
    return device->ops->allocate(device, bytes);
}

static inline void sb_device_release(const struct sb_device *device, void *memory)
{
    device->ops->release(device, memory);
}

static inline void *sb_device_allocate_pinned(const struct sb_device *device, int64_t bytes)
{
    return device->ops->allocate_pinned(device, bytes);
}

static inline void sb_device_release_pinned(const struct sb_device *device, void *memory)
{
    device->ops->release_pinned(device, memory);
}

static inline void sb_device_clear(const struct sb_device *device, enum sb_queue queue,
                                   void *memory, int64_t bytes)
{
    device->ops->clear(device, queue, memory, bytes);
}

/* Queues a copy between the host and the device in either direction, or within the device. Any
 * alignment will do. The copy overlaps other work only if the host memory is pinned. */
static inline void sb_device_transfer(const struct sb_device *device, enum sb_queue queue,
                                      struct sb_copy copy)
{
    device->ops->transfer(device, queue, copy);
}

/* Queues copies among the memory of the device, that of its peers, and pinned memory. All
 * addresses, widths and steps must be multiples of 4. */
static inline void sb_device_copy(const struct sb_device *device, enum sb_queue queue,
                                  const struct sb_strided_copy *copies, int count)
{
    device->ops->copy(device, queue, copies, count);
}

/* Returns a mark that is reached when all work now in `queue` is done. */
static inline struct sb_mark sb_device_mark(const struct sb_device *device, enum sb_queue queue)
{
    return device->ops->mark(device, queue);
}

/* Makes later work in `queue` wait for the mark. The host does not wait. */
static inline void sb_device_queue_wait(const struct sb_device *device, enum sb_queue queue,
                                        struct sb_mark mark)
{
    device->ops->queue_wait(device, queue, mark);
}

static inline void sb_device_host_wait(const struct sb_device *device, struct sb_mark mark)
{
    device->ops->host_wait(device, mark);
}

/* The host waits for all queues. */
static inline void sb_device_finish(const struct sb_device *device)
{
    device->ops->finish(device);
}

static inline const char *sb_device_kind_name(const struct sb_device *device)
{
    return device->kind == SB_GPU ? "gpu" : "cpu";
}

/* Copies between any host memory and the device, in either direction. It waits for all queued work
 * first, and the copy is complete when it returns. */
static inline void sb_copy_now(const struct sb_device *device, void *to, const void *from,
                               int64_t bytes)
{
    struct sb_copy copy = {(char *)to, 0, (char *)from, 0, bytes, 1};
    sb_device_finish(device);
    sb_device_transfer(device, SB_COMPUTE, copy);
    sb_device_finish(device);
}

#endif

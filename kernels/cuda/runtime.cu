/* The CUDA back end: the card, its memory and its queues. */
#include "kernels/cuda/runtime.cuh"

#include <cufft.h>
#include <stdlib.h>
#include <string.h>

extern "C" {
#include "kernels/cpu/cpu.h"
}

/* Each queue reuses its own ring of events, so a stale mark stands for a later point of the same
 * queue. */
enum { MARKS = 16 };

static struct {
    struct sb_gpu gpu;
    struct sb_device device;
    int ordinal;
    cudaDeviceProp properties;
    cudaStream_t streams[SB_QUEUES];
    cudaEvent_t events[SB_QUEUES][MARKS];
    int next_mark[SB_QUEUES];
} card;

void sb_cuda_check(cudaError_t status, const char *doing)
{
    if (status != cudaSuccess)
        sb_fault("the GPU failed while %s: %s", doing, cudaGetErrorString(status));
}

/* For calls that may fail: their error must not surface at the next launch. */
static bool succeeded(cudaError_t status)
{
    if (status != cudaSuccess)
        cudaGetLastError();
    return status == cudaSuccess;
}

cudaStream_t sb_cuda_stream(enum sb_queue queue)
{
    return card.streams[queue];
}

unsigned sb_cuda_blocks(int64_t tasks)
{
    return (unsigned)sb_clamp(tasks, 1, INT64_C(256) * card.properties.multiProcessorCount);
}

int64_t sb_cuda_most_shared_bytes(void)
{
    return (int64_t)card.properties.sharedMemPerBlockOptin;
}

static void attach(void)
{
    sb_cuda_check(cudaSetDevice(card.ordinal), "taking on a thread");
}

static void finish(void)
{
    sb_cuda_check(cudaDeviceSynchronize(), "working");
}

static void *allocate(int64_t bytes)
{
    void *memory = NULL;
    cudaError_t status = bytes ? cudaMalloc(&memory, bytes) : cudaSuccess;
    if (status == cudaErrorMemoryAllocation)
        sb_fault("the GPU has no %s left; if other programs share it, lower --memory",
                 sb_bytes_text(bytes).text);
    sb_cuda_check(status, "allocating memory");
    return memory;
}

static void release(void *memory)
{
    sb_cuda_check(cudaFree(memory), "releasing memory");
}

/* With huge pages that are already there, this takes a fifth of cudaMallocHost's time. */
static void *allocate_pinned(int64_t bytes)
{
    void *memory = sb_cpu_allocate_pages(bytes);
    if (memory)
        sb_cuda_check(cudaHostRegister(memory, bytes, cudaHostRegisterDefault),
                      "pinning host memory");
    return memory;
}

static void release_pinned(void *memory)
{
    if (!memory)
        return;
    finish();
    sb_cuda_check(cudaHostUnregister(memory), "releasing pinned memory");
    free(memory);
}

static void clear(enum sb_queue queue, void *memory, int64_t bytes)
{
    if (bytes)
        sb_cuda_check(cudaMemsetAsync(memory, 0, bytes, card.streams[queue]), "clearing memory");
}

static void transfer(enum sb_queue queue, struct sb_copy copy)
{
    if (copy.width == 0 || copy.height == 0)
        return;
    cudaStream_t stream = card.streams[queue];
    bool dense = copy.height == 1 || (copy.width == copy.to_pitch && copy.width == copy.from_pitch);
    cudaError_t status =
        dense ? cudaMemcpyAsync(copy.to, copy.from, copy.width * copy.height, cudaMemcpyDefault,
                                stream)
              : cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.width,
                                  copy.height, cudaMemcpyDefault, stream);
    sb_cuda_check(status, "copying to or from the host");
}

static struct sb_mark mark(enum sb_queue queue)
{
    int slot = card.next_mark[queue];
    card.next_mark[queue] = (slot + 1) % MARKS;
    sb_cuda_check(cudaEventRecord(card.events[queue][slot], card.streams[queue]),
                  "marking a queue");
    return {queue, slot};
}

static void queue_wait(enum sb_queue queue, struct sb_mark point)
{
    sb_cuda_check(cudaStreamWaitEvent(card.streams[queue], card.events[point.queue][point.slot]),
                  "ordering its queues");
}

static void host_wait(struct sb_mark point)
{
    sb_cuda_check(cudaEventSynchronize(card.events[point.queue][point.slot]), "working");
}

static_assert(sizeof(struct sb_memory_handle) == sizeof(cudaIpcMemHandle_t), "handles must match");

static bool export_memory(void *memory, struct sb_memory_handle *handle)
{
    cudaIpcMemHandle_t exported = {};
    bool done = succeeded(cudaIpcGetMemHandle(&exported, memory));
    memcpy(handle, &exported, sizeof exported);
    return done;
}

static void *open_memory(const struct sb_memory_handle *handle)
{
    cudaIpcMemHandle_t exported;
    memcpy(&exported, handle, sizeof exported);
    void *memory = NULL;
    cudaError_t status = cudaIpcOpenMemHandle(&memory, exported, cudaIpcMemLazyEnablePeerAccess);
    return succeeded(status) ? memory : NULL;
}

static void close_memory(void *memory)
{
    sb_cuda_check(cudaIpcCloseMemHandle(memory), "closing a peer's memory");
}

static void fill_in_device(struct sb_device *device)
{
    device->kind = SB_GPU;
    device->name = card.properties.name;
    device->attach = attach;
    device->allocate = allocate;
    device->release = release;
    device->allocate_pinned = allocate_pinned;
    device->release_pinned = release_pinned;
    device->clear = clear;
    device->transfer = transfer;
    device->copy = sb_cuda_copy;
    device->mark = mark;
    device->queue_wait = queue_wait;
    device->host_wait = host_wait;
    device->finish = finish;
    device->fft_work_bytes = sb_cuda_fft_work_bytes;
    device->fft_create = sb_cuda_fft_create;
    device->fft_run = sb_cuda_fft_run;
    device->fft_destroy = sb_cuda_fft_destroy;
    device->export_memory = export_memory;
    device->open_memory = open_memory;
    device->close_memory = close_memory;
}

static void create_queues(void)
{
    for (int queue = 0; queue < SB_QUEUES; queue++) {
        sb_cuda_check(cudaStreamCreateWithFlags(&card.streams[queue], cudaStreamNonBlocking),
                      "creating a stream");
        for (cudaEvent_t &event : card.events[queue])
            sb_cuda_check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
                          "creating an event");
    }
}

static __global__ void probe(void)
{
}

static cudaError_t select_card(int index)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess || count == 0)
        return status != cudaSuccess ? status : cudaErrorNoDevice;
    card.ordinal = index % count;
    status = cudaSetDevice(card.ordinal);
    if (status != cudaSuccess)
        return status;
    /* Fails if the build has no code for this architecture. */
    cudaFuncAttributes attributes;
    status = cudaFuncGetAttributes(&attributes, probe);
    return status != cudaSuccess ? status : cudaGetDeviceProperties(&card.properties, card.ordinal);
}

struct sb_gpu sb_gpu_open(int index)
{
    if (card.gpu.device)
        return card.gpu;

    cudaError_t status = select_card(index);
    int driver = 0;
    cudaDriverGetVersion(&driver);
    card.gpu.has_driver = driver > 0;
    if (!succeeded(status)) {
        card.gpu.problem = driver ? cudaGetErrorString(status) : "no CUDA driver is installed";
        return card.gpu;
    }
    create_queues();
    fill_in_device(&card.device);
    card.gpu.device = &card.device;
    memcpy(card.gpu.uuid, card.properties.uuid.bytes, sizeof card.gpu.uuid);
    return card.gpu;
}

int64_t sb_gpu_free_bytes(void)
{
    size_t available = 0, total = 0;
    sb_cuda_check(cudaMemGetInfo(&available, &total), "counting its memory");
    return (int64_t)available;
}

struct sb_text sb_gpu_version(void)
{
    int major = 0, minor = 0;
    cufftGetProperty(MAJOR_VERSION, &major);
    cufftGetProperty(MINOR_VERSION, &minor);
    struct sb_text version = {""};
    sb_append(&version, "CUDA %d.%d, cuFFT %d.%d, for", CUDART_VERSION / 1000,
              CUDART_VERSION % 1000 / 10, major, minor);
    const int architectures[] = {__CUDA_ARCH_LIST__};
    for (int architecture : architectures)
        sb_append(&version, " sm_%d", architecture / 10);
    return version;
}

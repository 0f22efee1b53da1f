#include "tests/unit/lazy_device.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mpi/context/cache.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "tests/unit/lazy_fft.h"

struct task {
    enum { WAIT, COPY, STRIDED_COPY, TRANSFORM, FIRST_AXIS, MESSAGES } kind;
    struct sb_mark mark;
    struct sb_copy copy;
    struct sb_strided_copy strided;
    struct sb_local_fft *fft;
    struct sb_fft_call call;
    struct sb_first_axis_call first_axis; /* It owns its routes. */
    struct sb_nccl_message *messages;
    int count;
};

static struct queue {
    struct task *tasks;
    int queued, done;
} queues[SB_QUEUES];

static bool is_lazy;
static enum sb_queue eager_queue;
static int64_t held_bytes, peak_bytes;

struct lazy_faults lazy_faults;
struct lazy_counts lazy_counts;

/* NCCL is played by MPI, which the queue calls when the group has its turn. */
struct sb_nccl {
    const struct sb_device *device;
    MPI_Comm comm;
};

static struct sb_nccl only_nccl;

static void pass_messages(struct sb_nccl_message *messages, int count)
{
    MPI_Request *requests = sb_allocate(count * (int64_t)sizeof(MPI_Request));
    for (int i = 0; i < count; i++) {
        const struct sb_nccl_message *one = &messages[i];
        if (one->is_sent)
            MPI_Isend(one->data, (int)one->bytes, MPI_BYTE, one->rank, 0, only_nccl.comm,
                      &requests[i]);
        else
            MPI_Irecv(one->data, (int)one->bytes, MPI_BYTE, one->rank, 0, only_nccl.comm,
                      &requests[i]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; lazy_faults.nccl_flips_a_bit && i < count; i++)
        ((uint8_t *)messages[i].data)[messages[i].bytes - 1] ^= !messages[i].is_sent;
    free(requests);
    free(messages);
}

// NOLINTNEXTLINE(misc-no-recursion): queues wait for each other
static void host_wait(const struct sb_device *device, struct sb_mark mark)
{
    for (struct queue *queue = &queues[mark.queue]; queue->done < mark.slot;) {
        const struct task *task = &queue->tasks[queue->done++];
        if (task->kind == WAIT)
            host_wait(device, task->mark);
        else if (task->kind == COPY)
            sb_cpu_copy(task->copy);
        else if (task->kind == STRIDED_COPY)
            sb_device_copy(&sb_cpu, SB_COMPUTE, &task->strided, 1);
        else if (task->kind == MESSAGES)
            pass_messages(task->messages, task->count);
        else if (task->kind == TRANSFORM)
            lazy_fft_run(task->fft, task->call);
        else
            lazy_fft_first_axis(task->fft, &task->first_axis);
        free((void *)task->first_axis.routes);
    }
}

static struct sb_mark mark(const struct sb_device *device, enum sb_queue queue)
{
    (void)device;
    return (struct sb_mark){queue, queues[queue].queued};
}

/* Copies first, which is the worst order for one that should have waited for a transform. */
static void finish(const struct sb_device *device)
{
    host_wait(device, mark(device, SB_OUTBOUND));
    host_wait(device, mark(device, SB_COMPUTE));
    host_wait(device, mark(device, SB_INBOUND));
}

static void enqueue(const struct sb_device *device, enum sb_queue index, struct task task)
{
    struct queue *queue = &queues[index];
    queue->tasks = sb_reallocate(queue->tasks, (queue->queued + 1) * (int64_t)sizeof task);
    queue->tasks[queue->queued++] = task;
    if (!is_lazy)
        finish(device);
    else if (index == eager_queue)
        host_wait(device, mark(device, index));
}

static void queue_wait(const struct sb_device *device, enum sb_queue queue, struct sb_mark reached)
{
    enqueue(device, queue, (struct task){WAIT, .mark = reached});
}

static void transfer(const struct sb_device *device, enum sb_queue queue, struct sb_copy copy)
{
    enqueue(device, queue, (struct task){COPY, .copy = copy});
}

static void copy_all(const struct sb_device *device, enum sb_queue queue,
                     const struct sb_strided_copy *copies, int count)
{
    for (int i = 0; i < count; i++)
        enqueue(device, queue, (struct task){STRIDED_COPY, .strided = copies[i]});
}

static void clear(const struct sb_device *device, enum sb_queue queue, void *memory, int64_t bytes)
{
    static char zeros[8];
    transfer(device, queue, (struct sb_copy){memory, 8, zeros, 0, 8, bytes / 8});
}

static void fft_run(const struct sb_device *device, struct sb_local_fft *fft,
                    const struct sb_fft_call *call)
{
    enqueue(device, SB_COMPUTE, (struct task){TRANSFORM, .fft = fft, .call = *call});
}

/* A step is borrowed, so it cannot wait. */
static void fft_first_axis(const struct sb_device *device, enum sb_queue queue,
                           struct sb_local_fft *fft, const struct sb_first_axis_call *call)
{
    struct task task = {FIRST_AXIS, .fft = fft, .first_axis = *call};
    int64_t bytes = call->route_count * (int64_t)sizeof *call->routes;
    task.first_axis.routes = bytes ? memcpy(sb_allocate(bytes), call->routes, bytes) : NULL;
    enqueue(device, queue, task);
    if (call->step)
        host_wait(device, mark(device, queue));
    ++*(call->step ? &lazy_counts.fused_steps : &lazy_counts.routed_passes);
}

/* Each allocation is a file in memory, so that the other ranks can map it. This precedes its data.
 */
struct header {
    _Alignas(64) int64_t bytes;
    int file;
};

static struct header *header_of(void *memory)
{
    return (struct header *)memory - 1;
}

static void *map_file(int file, int sharing)
{
    struct header *header =
        mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, sharing, file, 0);
    if (header == MAP_FAILED)
        sb_fault("a file in memory cannot be mapped");
    return header + 1;
}

static void close_memory(const struct sb_device *device, void *memory)
{
    (void)device;
    munmap(header_of(memory), sizeof(struct header) + header_of(memory)->bytes);
}

static void *allocate(const struct sb_device *device, int64_t bytes)
{
    (void)device;
    if (bytes == 0)
        return NULL;
    int file = memfd_create("lazy_device", 0);
    if (ftruncate(file, (int64_t)sizeof(struct header) + bytes) != 0)
        sb_fault("a file in memory cannot be made");
    void *memory = memset(map_file(file, MAP_SHARED), 0xff, bytes);
    *header_of(memory) = (struct header){bytes, file};
    lazy_counts.allocations++;
    held_bytes += bytes;
    peak_bytes = sb_max(peak_bytes, held_bytes);
    return memory;
}

static void release(const struct sb_device *device, void *memory)
{
    if (!memory)
        return;
    lazy_counts.releases++;
    held_bytes -= header_of(memory)->bytes;
    close(header_of(memory)->file);
    close_memory(device, memory);
}

static bool export_memory(void *memory, struct sb_memory_handle *handle)
{
    return snprintf(handle->bytes, sizeof handle->bytes, "/proc/%d/fd/%d", getpid(),
                    header_of(memory)->file) > 0;
}

static void *open_memory(const struct sb_memory_handle *handle)
{
    int file = lazy_faults.peers_do_not_open ? -1 : open(handle->bytes, O_RDWR);
    if (file < 0)
        return NULL;
    void *memory = map_file(file, lazy_faults.peers_lose_writes ? MAP_PRIVATE : MAP_SHARED);
    close(file);
    lazy_counts.peers_opened++;
    return memory;
}

static bool pin(void *memory, int64_t bytes)
{
    memset(memory, 0xff, bytes);
    lazy_counts.windows += !lazy_faults.nothing_is_pinned;
    return !lazy_faults.nothing_is_pinned;
}

static struct sb_nccl_name name_gpu(const struct sb_device *device)
{
    (void)device;
    return (struct sb_nccl_name){{(char)(lazy_faults.ranks_share_a_gpu ? 0 : sb_world()->rank)}};
}

static struct sb_nccl *load_nccl(const struct sb_device *device)
{
    only_nccl = (struct sb_nccl){device, MPI_COMM_NULL};
    if (!lazy_faults.nccl_is_missing)
        return &only_nccl;
    sb_set_error(device->error, SB_UNAVAILABLE, "NCCL does not load");
    return NULL;
}

static struct sb_nccl_name name_communicator(struct sb_nccl *nccl)
{
    (void)nccl;
    return (struct sb_nccl_name){"world"};
}

static void join(struct sb_nccl *nccl, const struct sb_nccl_name *name, int rank, int ranks)
{
    if (strcmp(name->bytes, "world") != 0 || ranks != sb_world()->ranks)
        sb_fault("a rank joins the wrong communicator");
    MPI_Comm_split(sb_world()->all, 0, rank, &nccl->comm);
    lazy_counts.communicators++;
}

static void exchange(struct sb_nccl *nccl, enum sb_queue queue,
                     const struct sb_nccl_message *messages, int count)
{
    int64_t bytes = count * (int64_t)sizeof *messages;
    struct sb_nccl_message *copy = memcpy(sb_allocate(bytes), messages, bytes);
    enqueue(nccl->device, queue, (struct task){MESSAGES, .messages = copy, .count = count});
}

static void check_nccl(struct sb_nccl *nccl)
{
    if (nccl->comm == MPI_COMM_NULL)
        sb_fault("NCCL is used without a communicator");
}

static void close_nccl(struct sb_nccl *nccl)
{
    if (nccl->comm != MPI_COMM_NULL)
        MPI_Comm_free(&nccl->comm);
}

static const struct sb_nccl_ops nccl_ops = {name_gpu, load_nccl,  name_communicator, join,
                                            exchange, check_nccl, close_nccl};

const struct sb_device *lazy_device(bool lazy)
{
    sb_release_cache(sb_world_context(NULL).cache);
    lazy_faults = (struct lazy_faults){0};
    lazy_counts = (struct lazy_counts){0};
    for (int i = 0; i < SB_QUEUES; i++) {
        free(queues[i].tasks);
        queues[i] = (struct queue){0};
    }
    is_lazy = lazy;
    eager_queue = SB_QUEUES;
    peak_bytes = held_bytes;

    static struct sb_device device;
    device = sb_cpu;
    device.is_host = false;
    static struct sb_device_ops ops;
    device.ops = &ops;
    ops = sb_cpu_ops;
    ops.allocate = allocate;
    ops.release = release;
    ops.clear = clear;
    ops.transfer = transfer;
    ops.copy = copy_all;
    ops.mark = mark;
    ops.queue_wait = queue_wait;
    ops.host_wait = host_wait;
    ops.finish = finish;
    ops.fft_create = lazy_fft_create;
    ops.fft_run = fft_run;
    ops.fft_destroy = lazy_fft_destroy;
    ops.fft_does_all = lazy_fft_does_all;
    ops.fft_fuses = lazy_fft_fuses;
    ops.fft_first_axis = fft_first_axis;
    ops.export_memory = export_memory;
    ops.open_memory = open_memory;
    ops.close_memory = close_memory;
    ops.pin = pin;
    ops.nccl = &nccl_ops;
    return &device;
}

void lazy_device_hurry(enum sb_queue queue)
{
    eager_queue = queue;
}

int64_t lazy_device_peak_bytes(void)
{
    return peak_bytes;
}

#include "tests/unit/lazy_device.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"

struct task {
    enum { WAIT, COPY, TRANSFORM } kind;
    struct sb_mark mark;
    struct sb_copy copy;
    struct sb_fft *fft;
    void *data;
};

static struct queue {
    struct task *tasks;
    int queued, done;
} queues[SB_QUEUES];

static bool is_lazy;
static int64_t held_bytes, peak_bytes;

static void host_wait(struct sb_mark mark) // NOLINT(misc-no-recursion): queues wait for each other
{
    for (struct queue *queue = &queues[mark.queue]; queue->done < mark.slot;) {
        const struct task *task = &queue->tasks[queue->done++];
        if (task->kind == WAIT)
            host_wait(task->mark);
        else if (task->kind == COPY)
            sb_cpu_copy(task->copy);
        else
            sb_cpu.fft_run(task->fft, task->data);
    }
}

static struct sb_mark mark(enum sb_queue queue)
{
    return (struct sb_mark){queue, queues[queue].queued};
}

/* Copies first, which is the worst order for one that should have waited for a transform. */
static void finish(void)
{
    host_wait(mark(SB_OUTBOUND));
    host_wait(mark(SB_COMPUTE));
    host_wait(mark(SB_INBOUND));
}

static void enqueue(enum sb_queue index, struct task task)
{
    struct queue *queue = &queues[index];
    queue->tasks = sb_reallocate(queue->tasks, (queue->queued + 1) * (int64_t)sizeof task);
    queue->tasks[queue->queued++] = task;
    if (!is_lazy)
        finish();
}

static void queue_wait(enum sb_queue queue, struct sb_mark reached)
{
    enqueue(queue, (struct task){WAIT, .mark = reached});
}

static void transfer(enum sb_queue queue, struct sb_copy copy)
{
    enqueue(queue, (struct task){COPY, .copy = copy});
}

static void copy_all(enum sb_queue queue, const struct sb_copy *copies, int count)
{
    for (int i = 0; i < count; i++)
        transfer(queue, copies[i]);
}

static void clear(enum sb_queue queue, void *memory, int64_t bytes)
{
    static char zeros[8];
    transfer(queue, (struct sb_copy){memory, 8, zeros, 0, 8, bytes / 8});
}

static void fft_run(struct sb_fft *fft, void *data)
{
    enqueue(SB_COMPUTE, (struct task){TRANSFORM, .fft = fft, .data = data});
}

/* The size is kept in front of the memory. */
enum { HEADER_BYTES = 64 };

static void *allocate(int64_t bytes)
{
    if (bytes == 0)
        return NULL;
    char *memory = memset(sb_cpu.allocate(HEADER_BYTES + bytes), 0xff, HEADER_BYTES + bytes);
    memcpy(memory, &bytes, sizeof bytes);
    held_bytes += bytes;
    peak_bytes = sb_max(peak_bytes, held_bytes);
    return memory + HEADER_BYTES;
}

static void release(void *memory)
{
    if (!memory)
        return;
    int64_t *header = (int64_t *)memory - HEADER_BYTES / sizeof(int64_t);
    held_bytes -= *header;
    sb_cpu.release(header);
}

const struct sb_device *lazy_device(bool lazy)
{
    for (int i = 0; i < SB_QUEUES; i++) {
        free(queues[i].tasks);
        queues[i] = (struct queue){0};
    }
    is_lazy = lazy;
    peak_bytes = held_bytes;

    static struct sb_device device;
    device = sb_cpu;
    device.is_host = false;
    device.allocate = allocate;
    device.release = release;
    device.clear = clear;
    device.transfer = transfer;
    device.copy = copy_all;
    device.mark = mark;
    device.queue_wait = queue_wait;
    device.host_wait = host_wait;
    device.finish = finish;
    device.fft_run = fft_run;
    return &device;
}

int64_t lazy_device_peak_bytes(void)
{
    return peak_bytes;
}

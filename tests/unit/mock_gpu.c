/* splitbox-mock: the program with a stand-in for a GPU, so that whole runs take the GPU's paths
 * where there is none. The linker puts the functions below in place of the real ones.
 *
 * The card computes on the CPU, but its memory counts as separate and starts as NaN. The copies of
 * its second queues wait until somebody waits for them. At its end, each process prints the bytes
 * that have crossed between the host and the card, those that were pinned, and the card's peak. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "src/base/allocation.h"
#include "src/base/host.h"

#define CARD_BYTES (64 * SB_GIB)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct allocation {
    char *memory;
    int64_t bytes;
    struct allocation *next;
} * allocations;
static int64_t used, peak, crossed, pinned;
static struct sb_copy waiting;

static void *allocate(const struct sb_device *device, int64_t bytes)
{
    if (bytes == 0)
        return NULL;
    struct allocation *added = sb_allocate(sizeof *added);
    char *memory = memset(sb_cpu_ops.allocate(device, bytes), 0xff, bytes);
    pthread_mutex_lock(&mutex);
    *added = (struct allocation){memory, bytes, allocations};
    allocations = added;
    peak = sb_max(peak, used += bytes);
    pthread_mutex_unlock(&mutex);
    return memory;
}

static void release(const struct sb_device *device, void *memory)
{
    if (!memory)
        return;
    pthread_mutex_lock(&mutex);
    struct allocation **link = &allocations;
    while ((*link)->memory != memory)
        link = &(*link)->next;
    struct allocation *found = *link;
    *link = found->next;
    used -= found->bytes;
    pthread_mutex_unlock(&mutex);
    free(found);
    sb_cpu_ops.release(device, memory);
}

static void *allocate_pinned(const struct sb_device *device, int64_t bytes)
{
    pinned += bytes;
    return sb_cpu_ops.allocate(device, bytes);
}

static bool is_on_card(const char *address)
{
    const struct allocation *it = allocations;
    while (it && !(address >= it->memory && address < it->memory + it->bytes))
        it = it->next;
    return it;
}

static void transfer(const struct sb_device *device, enum sb_queue queue, struct sb_copy copy)
{
    pthread_mutex_lock(&mutex);
    crossed += is_on_card(copy.to) != is_on_card(copy.from) ? copy.width * copy.height : 0;
    pthread_mutex_unlock(&mutex);
    sb_cpu_ops.transfer(device, queue, copy);
}

static void finish_second(const struct sb_device *device)
{
    transfer(device, SB_COMPUTE, waiting);
    waiting = (struct sb_copy){0};
}

static void transfer_second(const struct sb_device *device, enum sb_queue queue,
                            struct sb_copy copy)
{
    (void)queue;
    finish_second(device);
    waiting = copy;
}

static void print_counts(void)
{
    fprintf(stderr, "mock: crossed %" PRId64 " pinned %" PRId64 " peak %" PRId64 "\n", crossed,
            pinned, peak);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
struct sb_gpu __wrap_sb_gpu_open(int index, struct sb_error *error);
int64_t __wrap_sb_gpu_free_bytes(const struct sb_device *device);

struct sb_gpu __wrap_sb_gpu_open(int index, struct sb_error *error)
{
    static struct sb_device devices[2];
    static struct sb_device_ops tables[2];
    bool is_second = index == SB_CURRENT_GPU;
    struct sb_device_ops *ops = &tables[is_second];
    *ops = sb_cpu_ops;
    ops->allocate = allocate;
    ops->release = release;
    ops->allocate_pinned = allocate_pinned;
    ops->transfer = is_second ? transfer_second : transfer;
    if (is_second)
        ops->finish = finish_second;
    else
        atexit(print_counts);
    devices[is_second] = (struct sb_device){ops, SB_CPU, "mock", .error = error};
    return (struct sb_gpu){&devices[is_second], .has_driver = true, .bytes = CARD_BYTES};
}

int64_t __wrap_sb_gpu_free_bytes(const struct sb_device *device)
{
    (void)device;
    return CARD_BYTES - used;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

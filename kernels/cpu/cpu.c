#include "kernels/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/base/text.h"
#include "kernels/cpu/fft.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 * SB_MIB, THREAD_SPAN = 128 * SB_KIB };

static void *allocate_aligned(int64_t bytes, int64_t alignment)
{
    if (bytes == 0)
        return NULL;
    bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : alignment, bytes) != 0)
        sb_fault("out of host memory, asking for %s", sb_bytes_text(bytes).text);
#ifdef MADV_HUGEPAGE
    /* A column of a slab touches one page for each element. This is only advice, so it may fail. */
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

static void *allocate(int64_t bytes)
{
    return allocate_aligned(bytes, CACHE_LINE);
}

static void clear(enum sb_queue queue, void *memory, int64_t bytes)
{
    (void)queue;
#pragma omp parallel for if (bytes >= SB_PARALLEL_BYTES)
    for (int64_t at = 0; at < bytes; at += THREAD_SPAN)
        memset((char *)memory + at, 0, sb_min(THREAD_SPAN, bytes - at));
}

void *sb_cpu_allocate_pages(int64_t bytes)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    void *memory = allocate_aligned(sb_round_up(bytes, page), page);
    clear(SB_COMPUTE, memory, bytes);
    return memory;
}

void sb_cpu_copy(struct sb_copy copy)
{
#pragma omp parallel for collapse(2) if (copy.width * copy.height >= SB_PARALLEL_BYTES)
    for (int64_t run = 0; run < copy.height; run++) {
        for (int64_t at = 0; at < copy.width; at += THREAD_SPAN)
            memcpy(copy.to + run * copy.to_pitch + at, copy.from + run * copy.from_pitch + at,
                   sb_min(THREAD_SPAN, copy.width - at));
    }
}

static void transfer(enum sb_queue queue, struct sb_copy copy)
{
    (void)queue;
    sb_cpu_copy(copy);
}

static void copy_all(enum sb_queue queue, const struct sb_copy *copies, int count)
{
    for (int i = 0; i < count; i++)
        transfer(queue, copies[i]);
}

/* Work is done by the time its call returns, so there is never anything to wait for. */

static struct sb_mark mark(enum sb_queue queue)
{
    return (struct sb_mark){.queue = queue};
}

static void queue_wait(enum sb_queue queue, struct sb_mark reached)
{
    (void)queue;
    (void)reached;
}

static void host_wait(struct sb_mark reached)
{
    (void)reached;
}

static void do_nothing(void)
{
}

const struct sb_device sb_cpu = {
    .kind = SB_CPU,
    .name = "FFTW",
    .is_host = true,
    .attach = do_nothing,
    .allocate = allocate,
    .release = free,
    .allocate_pinned = allocate,
    .release_pinned = free,
    .clear = clear,
    .transfer = transfer,
    .copy = copy_all,
    .mark = mark,
    .queue_wait = queue_wait,
    .host_wait = host_wait,
    .finish = do_nothing,
    .fft_work_bytes = sb_cpu_fft_work_bytes,
    .fft_create = sb_cpu_fft_create,
    .fft_run = sb_cpu_fft_run,
    .fft_destroy = sb_cpu_fft_destroy,
};

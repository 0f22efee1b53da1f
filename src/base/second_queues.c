#include "src/base/second_queues.h"

#include <pthread.h>

#include "kernels/cpu/cpu.h"
#include "kernels/spectral/spectral.h"
#include "src/base/node.h"

/* The threads take turns in the queues. */
static pthread_mutex_t queues_mutex = PTHREAD_MUTEX_INITIALIZER;

static const struct sb_device *enter_gpu(void)
{
    pthread_mutex_lock(&queues_mutex);
    const struct sb_device *gpu = sb_second_queues();
    sb_device_attach(gpu);
    return gpu;
}

static void leave_gpu(const struct sb_device *gpu)
{
    sb_device_finish(gpu);
    pthread_mutex_unlock(&queues_mutex);
}

void sb_copy_in_second_queues(struct sb_copy copy, bool involves_gpu)
{
    if (!involves_gpu) {
        sb_cpu_copy(copy);
        return;
    }
    const struct sb_device *gpu = enter_gpu();
    sb_device_transfer(gpu, SB_COMPUTE, copy);
    leave_gpu(gpu);
}

double sb_largest_on_gpu(struct sb_number number, const void *data, int64_t count)
{
    static void *scratch;
    const struct sb_device *gpu = enter_gpu();
    if (!scratch)
        scratch = sb_device_allocate(gpu, SB_LARGEST_SCRATCH_BYTES);
    double largest =
        sb_find_largest(gpu, number.precision, data, count * (number.is_complex ? 2 : 1), scratch);
    leave_gpu(gpu);
    return largest;
}

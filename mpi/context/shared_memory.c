/* MPI_Win_allocate_shared would not do here. If /dev/shm is too small, Open MPI 4.1 prints a
 * message and leaves all ranks but one waiting. It also reserves no pages, so a node that fills up
 * later kills the job with SIGBUS. */
#include "mpi/context/shared_memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

/* Collective. An empty file that every rank has open, or a negative number on those that have not.
 * It loses its name before it gets any pages, so a job that is killed leaves none behind. */
static int open_on_all(const struct sb_context *node)
{
    char name[64] = "";
    int file = -1;
    unsigned long long number = 0;
    if (node->rank == 0 && getrandom(&number, sizeof number, 0) == sizeof number) {
        snprintf(name, sizeof name, "/splitbox-%llx", number);
        file = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    }
    if (!sb_context_true_on_all(node, node->rank > 0 || file >= 0))
        return file;
    sb_context_broadcast(node, name, sizeof name);
    if (node->rank > 0)
        file = shm_open(name, O_RDWR, 0);
    sb_context_barrier(node);
    if (node->rank == 0)
        shm_unlink(name);
    return file;
}

static struct sb_shared_memory map(const struct sb_device *device, int file, int64_t bytes)
{
    char *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    if (data == MAP_FAILED)
        return (struct sb_shared_memory){0};
    if (!device->ops->pin || device->ops->pin(data, bytes))
        return (struct sb_shared_memory){data, bytes};
    munmap(data, bytes);
    return (struct sb_shared_memory){0};
}

struct sb_shared_memory sb_share_memory(const struct sb_context *node, int64_t bytes,
                                        struct sb_range own)
{
    int file = open_on_all(node);
    struct sb_shared_memory memory = {0};
    if (sb_context_true_on_all(
            node,
            file >= 0 && (own.count == 0 || posix_fallocate(file, own.first, own.count) == 0)))
        memory = map(node->device, file, bytes);
    if (file >= 0)
        close(file);
    if (sb_context_true_on_all(node, memory.data != NULL))
        return memory;
    sb_unshare_memory(node->device, memory);
    return (struct sb_shared_memory){0};
}

void sb_unshare_memory(const struct sb_device *device, struct sb_shared_memory memory)
{
    if (!memory.data)
        return;
    if (device->ops->unpin)
        device->ops->unpin(device, memory.data);
    munmap(memory.data, memory.bytes);
}

#include "src/base/node.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/context/node.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"

/* Not SLURM_LOCALID, which is 0 for every rank under mpirun. */
static int card_index(void)
{
    return sb_world()->node_rank;
}

/* Every rank's `bytes` bytes at `mine`, in the order of the node. To be freed. */
static void *gather_on_node(const void *mine, int bytes)
{
    void *all = sb_allocate((int64_t)bytes * sb_world()->node_ranks);
    MPI_Allgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, sb_world()->node);
    return all;
}

void sb_share_cores(void)
{
    const struct sb_world *world = sb_world();
    struct sb_context node = {world->node, world->node_rank, world->node_ranks, &sb_cpu};
    omp_set_num_threads((int)sb_min(omp_get_max_threads(), sb_fair_threads(&node)));
}

int64_t sb_usable_bytes(int64_t bytes)
{
    return bytes - sb_min(bytes / 2, bytes / 32 + 256 * SB_MIB);
}

int64_t sb_share_host_memory(void)
{
    return sb_least_of_all(sb_usable_bytes(sb_node_memory() / sb_world()->node_ranks));
}

int64_t sb_share_available_memory(int64_t held)
{
    int64_t available = INT64_MAX / 2;
    FILE *file = fopen("/proc/meminfo", "r");
    static const char key[] = "MemAvailable:";
    for (char line[256]; file && fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) == 0)
            available = strtoll(line + strlen(key), NULL, 10) * SB_KIB;
    }
    if (file)
        fclose(file);
    MPI_Allreduce(MPI_IN_PLACE, &held, 1, MPI_INT64_T, MPI_SUM, sb_world()->node);
    available = sb_min(available + held, sb_node_memory());
    return sb_least_of_all(sb_usable_bytes(available / sb_world()->node_ranks));
}

/* Counts the ranks that use this rank's card, and adds up what they hold on it. */
static int ranks_on_card(const struct sb_gpu *gpu, int64_t *held)
{
    char *uuids = gather_on_node(gpu->uuid, sizeof gpu->uuid);
    int64_t *holdings = gather_on_node(held, sizeof *held);
    int sharers = 0;
    *held = 0;
    for (int rank = 0; rank < sb_world()->node_ranks; rank++) {
        if (memcmp(uuids + rank * sizeof gpu->uuid, gpu->uuid, sizeof gpu->uuid) == 0) {
            sharers++;
            *held += holdings[rank];
        }
    }
    free(holdings);
    free(uuids);
    return sharers;
}

struct sb_gpu_share sb_share_gpu(int64_t held)
{
    /* All the steps of a process use the card that the first one opened. */
    static struct sb_gpu gpu;
    if (!gpu.device)
        gpu = sb_gpu_open(card_index(), &sb_library_error);
    if (!sb_true_on_all(gpu.device))
        return (struct sb_gpu_share){.problem = gpu.device ? NULL : gpu.problem,
                                     .passed_over = gpu.has_driver};

    /* All contexts exist by now. */
    int sharers = ranks_on_card(&gpu, &held);
    int64_t share = sb_usable_bytes((sb_gpu_free_bytes(gpu.device) + held) / sb_max(1, sharers));
    struct sb_gpu_share least = {.device = gpu.device, .bytes = sb_least_of_all(share)};
    least.most_bytes = sb_least_of_all(sb_usable_bytes(gpu.bytes / sb_max(1, sharers)));
    return least;
}

const struct sb_device *sb_second_queues(void)
{
    static struct sb_gpu gpu;
    if (!gpu.device)
        gpu = sb_gpu_open(SB_CURRENT_GPU, &sb_library_error);
    if (!gpu.device)
        sb_fault("the GPU cannot be opened a second time: %s", gpu.problem);
    return gpu.device;
}

struct sb_text sb_cards_text(void)
{
    enum { MOST_LISTED = 64 };
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    struct sb_text text = {""};
    bool is_listed = visible && *visible;
    int64_t count = 1, ranks = 0;
    for (; is_listed && (visible = strchr(visible, ',')); visible++)
        count++;
    if (!sb_true_on_all(is_listed))
        return text;
    int own = (int)(card_index() % count),
        *cards = sb_append_all(NULL, &ranks, &own, 1, sizeof own);
    for (int rank = 0; rank < sb_min(ranks, MOST_LISTED); rank++)
        sb_append(&text, "%s%d", rank ? ", " : "", cards[rank]);
    free(cards);
    return text;
}

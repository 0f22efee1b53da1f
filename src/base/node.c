#include "src/base/node.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/error.h"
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
    cpu_set_t mine;
    CPU_ZERO(&mine);
    sched_getaffinity(0, sizeof mine, &mine);
    cpu_set_t *all = gather_on_node(&mine, sizeof mine);
    int sharers = 0;
    for (int rank = 0; rank < sb_world()->node_ranks; rank++) {
        CPU_AND(&all[rank], &all[rank], &mine);
        sharers += CPU_COUNT(&all[rank]) > 0;
    }
    free(all);
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads((int)sb_max(1, omp_get_num_procs() / sb_max(1, sharers)));
}

/* The least number in the files called `name` from `mount`/`group` up to `mount`. */
static int64_t tightest_limit(const char *mount, char *group, const char *name)
{
    int64_t limit = INT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = sb_format("%s%s/%s", mount, group, name);
        FILE *file = fopen(path, "r");
        free(path);
        if (!file)
            continue;
        char text[32];
        /* "max" reads as 0. */
        int64_t bytes = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
        fclose(file);
        if (bytes > 0)
            limit = sb_min(limit, bytes);
    }
    return limit;
}

int64_t sb_cgroup_memory_limit(const char *membership, const char *root)
{
    static const char version_1[] = ":memory:", version_2[] = "0::";
    int64_t limit = INT64_MAX;
    FILE *file = fopen(membership, "r");
    if (!file)
        return limit;

    char *mount_1 = sb_format("%s/memory", root);
    for (char line[4096]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *controller = strstr(line, version_1);
        if (controller)
            limit = sb_min(limit, tightest_limit(mount_1, controller + strlen(version_1),
                                                 "memory.limit_in_bytes"));
        else if (strncmp(line, version_2, strlen(version_2)) == 0)
            limit = sb_min(limit, tightest_limit(root, line + strlen(version_2), "memory.max"));
    }
    free(mount_1);
    fclose(file);
    return limit;
}

int64_t sb_usable_bytes(int64_t bytes)
{
    return bytes - sb_min(bytes / 2, bytes / 32 + 256 * SB_MIB);
}

int64_t sb_share_host_memory(void)
{
    int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    /* The system keeps a part of what is installed. */
    int64_t allowed = sb_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    return sb_least_of_all(
        sb_usable_bytes(sb_min(installed / 16 * 15, allowed) / sb_world()->node_ranks));
}

static int ranks_on_card(const struct sb_gpu *gpu)
{
    char *uuids = gather_on_node(gpu->uuid, sizeof gpu->uuid);
    int sharers = 0;
    for (int rank = 0; rank < sb_world()->node_ranks; rank++)
        sharers += memcmp(uuids + rank * sizeof gpu->uuid, gpu->uuid, sizeof gpu->uuid) == 0;
    free(uuids);
    return sharers;
}

struct sb_gpu_share sb_share_gpu(void)
{
    /* All the steps of a process use the card that the first one opened. */
    static struct sb_gpu gpu;
    if (!gpu.device)
        gpu = sb_gpu_open(card_index(), &sb_library_error);
    if (!sb_true_on_all(gpu.device))
        return (struct sb_gpu_share){.problem = gpu.device ? NULL : gpu.problem,
                                     .passed_over = gpu.has_driver};

    /* All contexts exist by now. */
    int sharers = ranks_on_card(&gpu);
    int64_t share = sb_usable_bytes(sb_gpu_free_bytes(gpu.device) / sb_max(1, sharers));
    return (struct sb_gpu_share){.device = gpu.device, .bytes = sb_least_of_all(share)};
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

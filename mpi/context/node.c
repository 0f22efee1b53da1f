#include "mpi/context/node.h"

#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int sb_fair_threads(const struct sb_context *node)
{
    cpu_set_t mine;
    CPU_ZERO(&mine);
    sched_getaffinity(0, sizeof mine, &mine);
    cpu_set_t *all = sb_context_gather(node, &mine, sizeof mine);
    int sharers = 0;
    for (int rank = 0; all && rank < node->ranks; rank++) {
        CPU_AND(&all[rank], &all[rank], &mine);
        sharers += CPU_COUNT(&all[rank]) > 0;
    }
    free(all);
    if (getenv("OMP_NUM_THREADS"))
        return INT_MAX;
    return (int)sb_max(1, omp_get_num_procs() / sb_max(1, sharers));
}

/* The least number in the files called `name` from `mount`/`group` up to `mount`. */
static int64_t tightest_limit(const char *mount, char *group, const char *name)
{
    int64_t limit = INT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        struct sb_text path = {""};
        sb_append(&path, "%s%s/%s", mount, group, name);
        FILE *file = fopen(path.text, "r");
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

    struct sb_text mount_1 = {""};
    sb_append(&mount_1, "%s/memory", root);
    for (char line[4096]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *controller = strstr(line, version_1);
        if (controller)
            limit = sb_min(limit, tightest_limit(mount_1.text, controller + strlen(version_1),
                                                 "memory.limit_in_bytes"));
        else if (strncmp(line, version_2, strlen(version_2)) == 0)
            limit = sb_min(limit, tightest_limit(root, line + strlen(version_2), "memory.max"));
    }
    fclose(file);
    return limit;
}

int64_t sb_node_memory(void)
{
    int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    /* The system keeps a part of what is installed. */
    return sb_min(installed / 16 * 15,
                  sb_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

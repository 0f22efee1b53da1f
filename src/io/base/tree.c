#include "src/io/base/tree.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/io/base/paths.h"

enum { BATCH = 4096, MOST_LEVELS = 64 };

/* Whether the folder of `path` is `wanted`, or lies below it. */
static bool is_below(const char *path, const struct stat *wanted)
{
    char *folder = sb_folder_of(path), *real = realpath(folder, NULL);
    bool found = false;
    for (char *end = real ? strchr(real, 0) : NULL; end && !found; end = strrchr(real, '/')) {
        *end = 0;
        struct stat status;
        found = stat(real, &status) == 0 && sb_same_inode(&status, wanted);
    }
    free(real);
    free(folder);
    return found;
}

bool sb_lies_within(const char *path, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    char *target = sb_follow_links(path);
    bool is_within = is_below(path, &status) || is_below(target, &status);
    free(target);
    return is_within;
}

struct summing {
    uint32_t (*digest)(const char *path);
    _Atomic uint32_t sum;
    int64_t count;
    char *paths[BATCH];
    struct stat folders[MOST_LEVELS]; /* Those that are being listed, one within another. */
};

static void add_file(void *context, int64_t index)
{
    struct summing *summing = context;
    summing->sum += summing->digest(summing->paths[index]);
    free(summing->paths[index]);
}

static void add_batch(struct summing *summing)
{
    sb_run_tasks(summing->count, add_file, summing);
    summing->count = 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_LEVELS bounds the depth. */
static void add_folder(struct summing *summing, const char *folder, int level)
{
    if (level == MOST_LEVELS)
        sb_refuse("%s: lies more than %d folders deep", folder, MOST_LEVELS);
    DIR *listing = opendir(folder);
    if (!listing || fstat(dirfd(listing), &summing->folders[level]) != 0)
        sb_refuse("%s: %s", folder, strerror(errno));
    for (int above = 0; above < level; above++) {
        if (sb_same_inode(&summing->folders[above], &summing->folders[level]))
            sb_refuse("%s: is a link to a folder above it", folder);
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *path = sb_format("%s/%s", folder, entry->d_name);
        struct stat status;
        if (entry->d_type != DT_REG && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            add_folder(summing, path, level + 1);
            free(path);
            continue;
        }
        summing->paths[summing->count++] = path;
        if (summing->count == BATCH)
            add_batch(summing);
    }
    closedir(listing);
}

uint32_t sb_sum_over_files(const char *folder, uint32_t (*digest)(const char *path))
{
    struct summing summing = {digest};
    add_folder(&summing, folder, 0);
    add_batch(&summing);
    return summing.sum;
}

/* Remembers the indices of tables, since a run opens each of its inputs several times. */
#include "src/io/tables/index.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kernels/base/error.h"

struct entry {
    char *path;
    struct sb_table_index *index;
    struct entry *next;
};

/* Only the main thread opens inputs. */
static struct entry *entries;

static struct entry *find_entry(const char *path)
{
    struct entry *entry = entries;
    while (entry && strcmp(entry->path, path) != 0)
        entry = entry->next;
    return entry;
}

struct sb_table_index *sb_recall_table(const char *path)
{
    const struct entry *entry = find_entry(path);
    return entry ? entry->index : NULL;
}

void sb_remember_table(const char *path, struct sb_table_index *index)
{
    struct entry *entry = find_entry(path);
    if (!entry) {
        entry = sb_allocate(sizeof *entry);
        *entry = (struct entry){sb_format("%s", path), .next = entries};
        entries = entry;
    }
    free(entry->index);
    entry->index = index;
}

struct sb_table_index *sb_index_table(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        sb_refuse("%s: %s", path, strerror(errno));
    const struct sb_file_version version = {(int64_t)status.st_ino, status.st_size,
                                            status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    struct sb_table_index *index = sb_recall_table(path);
    if (!index || memcmp(&index->version, &version, sizeof version) != 0) {
        index = sb_survey_table(path);
        index->version = version;
        sb_remember_table(path, index);
    }
    return memcpy(sb_allocate(index->bytes), index, index->bytes);
}

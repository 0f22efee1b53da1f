#include "src/io/base/store.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/allocation.h"

/* The files by which a folder is recognised. The mark is the last. */
static const char *const signs[] = {SB_STORE_METADATA, ".zgroup", ".zarray", SB_UNFINISHED_MARK};
enum { MARK = SB_LENGTH(signs) - 1, OPEN_FOLDERS = 16 };

/* Python writes NaN into attributes, which is no JSON, so the key is only searched for. */
static bool names_zarr_format(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char *word = NULL;
    size_t room = 0;
    bool found = false;
    while (!found && getdelim(&word, &room, '"', file) > 0)
        found = strcmp(word, "zarr_format\"") == 0;
    free(word);
    fclose(file);
    return found;
}

static bool has_sign(const char *folder, int sign)
{
    char *path = sb_format("%s/%s", folder, signs[sign]);
    struct stat status;
    bool has = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
               (sign == MARK || names_zarr_format(path));
    free(path);
    return has;
}

bool sb_is_zarr_store(const char *path)
{
    bool is_store = false;
    for (int sign = 0; sign < MARK && !is_store; sign++)
        is_store = has_sign(path, sign);
    return is_store;
}

bool sb_is_marked(const char *path)
{
    return has_sign(path, MARK);
}

bool sb_make_marked_folder(const char *path)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return false;
    char *mark = sb_format("%s/%s", path, signs[MARK]);
    int descriptor = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    free(mark);
    return descriptor >= 0 && close(descriptor) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

static int remove_all_but_signs(const char *path, const struct stat *status, int kind,
                                struct FTW *place)
{
    bool stays = place->level == 0;
    for (int sign = 0; sign <= MARK && place->level == 1; sign++)
        stays |= strcmp(path + place->base, signs[sign]) == 0;
    return stays ? 0 : remove_entry(path, status, kind, place);
}

/* The signs go last, so that what a kill leaves is still recognised. */
bool sb_remove_tree(const char *path)
{
    const int flags = FTW_DEPTH | FTW_PHYS | FTW_MOUNT;
    return (nftw(path, remove_all_but_signs, OPEN_FOLDERS, flags) == 0 &&
            nftw(path, remove_entry, OPEN_FOLDERS, flags) == 0) ||
           errno == ENOENT;
}

bool sb_remove_own(const char *path, bool takes_store)
{
    if (remove(path) == 0 || errno == ENOENT)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return false;
    if (sb_is_marked(path) || (takes_store && sb_is_zarr_store(path)))
        return sb_remove_tree(path);
    errno = ENOTEMPTY;
    return false;
}

bool sb_sync_folder(int from, const char *path)
{
    int descriptor = openat(from, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    /* Some network file systems cannot sync a folder, and say so with EINVAL. */
    bool is_synced = fsync(descriptor) == 0 || errno == EINVAL;
    return close(descriptor) == 0 && is_synced;
}

#include "src/io/base/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/store.h"
#include "src/io/base/tree.h"

static const char *const endings[SB_SIDE_FILES + 1] = {
    [SB_PROGRESS] = ".progress", [SB_NEXT_PROGRESS] = ".progress.new",
    [SB_KEPT] = ".kept",         [SB_PARTIAL] = ".partial",
    [SB_LOCK] = ".lock",         [SB_SCRATCH] = ".scratch",
    [SB_REPLACED] = ".replaced", [SB_SIDE_FILES] = "",
};

/* Open MPI 4.1 writes the partial file's path and a suffix of its own into 256 bytes, unchecked. */
enum { LONGEST_PATH = 230 };

/* As many as Linux follows. */
enum { MOST_LINKS = 40 };

static bool ends_in(const char *path, const char *ending)
{
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

static char *without_last_slashes(const char *path)
{
    char *bare = sb_format("%s", path);
    for (size_t length = strlen(bare); length > 1 && bare[length - 1] == '/'; length--)
        bare[length - 1] = '\0';
    return bare;
}

bool sb_names_store(const char *path)
{
    char *bare = without_last_slashes(path);
    bool is_store = ends_in(bare, ".zarr");
    free(bare);
    return is_store;
}

/* The name of a store's own entry in its folder, or else `path` as it is. To be freed. */
static char *entry_name(const char *path, bool is_store)
{
    return is_store ? without_last_slashes(path) : sb_format("%s", path);
}

char *sb_follow_links(const char *path)
{
    bool is_store = sb_names_store(path);
    char *followed = entry_name(path, is_store), target[PATH_MAX];
    for (int i = 0; i < MOST_LINKS; i++) {
        int length = (int)readlink(followed, target, sizeof target);
        if (length <= 0)
            break;
        int folder_length = target[0] == '/' ? 0 : (int)(basename(followed) - followed);
        char *next = sb_format("%.*s%.*s", folder_length, followed, length, target);
        free(followed);
        followed = entry_name(next, is_store);
        free(next);
    }
    return followed;
}

char *sb_side_path(const char *path, enum sb_side_file file)
{
    char *target = sb_follow_links(path), *side = sb_format("%s%s", target, endings[file]);
    free(target);
    return side;
}

char *sb_folder_of(const char *path)
{
    int length = (int)(basename(path) - path);
    return length ? sb_format("%.*s", length, path) : sb_format("./");
}

bool sb_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool same_existing_file(const char *a, const char *b)
{
    struct stat of_a, of_b;
    return stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && sb_same_inode(&of_a, &of_b);
}

/* These two are for paths whose links have been followed. */
static bool same_entry(const char *a, const char *b)
{
    char *folder_a = sb_folder_of(a), *folder_b = sb_folder_of(b);
    bool is_same = strcmp(basename(a), basename(b)) == 0 && same_existing_file(folder_a, folder_b);
    free(folder_a);
    free(folder_b);
    return is_same;
}

static bool same_target(const char *a, const char *b)
{
    return same_entry(a, b) || same_existing_file(a, b);
}

bool sb_reads_output(const char *input, const char *output)
{
    char *read = sb_follow_links(input), *written = sb_follow_links(output);
    /* A second name of a file keeps the old content, but a folder has no such names. */
    bool reads = sb_names_store(output) ? same_target(read, written) : same_entry(read, written);
    free(read);
    free(written);
    return reads;
}

bool sb_same_file(const char *a, const char *b)
{
    char *target_a = sb_follow_links(a), *target_b = sb_follow_links(b);
    bool is_same = same_target(target_a, target_b);
    free(target_a);
    free(target_b);
    return is_same;
}

bool sb_output_displaces(const char *output, const char *file)
{
    char *target = sb_follow_links(output), *other = sb_follow_links(file);
    bool displaces = false, is_store = sb_names_store(output);
    for (int i = 0; i < SB_LENGTH(endings); i++) {
        if (!is_store && (i == SB_SCRATCH || i == SB_REPLACED))
            continue;
        char *path = sb_format("%s%s", target, endings[i]);
        displaces |= same_target(path, other) || (is_store && sb_lies_within(file, path));
        free(path);
    }
    free(other);
    free(target);
    return displaces;
}

static void check_name(const char *path)
{
    if (strstr(path, ".h5:"))
        sb_refuse("%s: an output is a whole file, and its datasets have fixed names; leave out the "
                  "part from ':/' on",
                  path);
    if (strstr(path, ".zarr:"))
        sb_refuse("%s: an output is a whole store, and its datasets have fixed names; give only "
                  "the name of the store",
                  path);
    if (strlen(path) > LONGEST_PATH)
        sb_refuse("%s: is too long: an output's path may have %d bytes; give a relative one", path,
                  LONGEST_PATH);
}

void sb_check_destination(const char *path, bool overwrite)
{
    char *target = sb_follow_links(path);
    check_name(target);
    struct stat status;
    bool is_store = sb_names_store(path);
    char *entry = entry_name(path, is_store);
    int error = stat(entry, &status) == 0 ? 0 : errno;
    if (!error && is_store && !sb_is_zarr_store(entry))
        sb_refuse("%s: exists and is not a Zarr store, so not even --overwrite replaces it", path);
    /* Relative paths would lead elsewhere once the old store has been moved. */
    if (!error && is_store && sb_lies_within("./.", entry))
        sb_refuse("%s: holds the working folder; run splitbox from outside it", path);
    if (!error && !is_store && !S_ISREG(status.st_mode))
        sb_refuse("%s: is %s; the output must be a file", path,
                  S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
    bool exists = lstat(entry, &status) == 0;
    free(entry);
    /* The links form a loop, or the system forbids following one, as it may in /tmp. */
    if (exists && error && error != ENOENT)
        sb_refuse("%s: is a link that cannot be followed: %s", path, strerror(error));
    if (exists && !overwrite)
        sb_refuse("%s: exists; give --overwrite to replace it", path);

    char *folder = sb_folder_of(target);
    if (access(folder, W_OK | X_OK) != 0)
        sb_refuse("%s: cannot write in the folder %s: %s", path, folder, strerror(errno));
    free(folder);
    free(target);
}

bool sb_is_dangling_link(const char *path)
{
    struct stat status;
    char *entry = entry_name(path, sb_names_store(path));
    bool dangles = lstat(entry, &status) == 0 && stat(entry, &status) != 0;
    free(entry);
    return dangles;
}

int64_t sb_least_stored_bytes(const char *path, int64_t bytes)
{
    return sb_names_store(path) ? 0 : bytes;
}

void sb_check_disk_space(const char *path, int64_t bytes)
{
    char *partial = sb_side_path(path, SB_PARTIAL), *folder = sb_folder_of(partial);
    struct statvfs disk;
    struct stat leftover;
    /* Some network file systems report no size at all. */
    if (statvfs(folder, &disk) == 0 && disk.f_blocks > 0) {
        int64_t available = (int64_t)(disk.f_bavail * disk.f_frsize);
        if (lstat(partial, &leftover) == 0)
            available += leftover.st_blocks * 512;
        if (available < bytes)
            sb_refuse("%s: needs %s, and the disk has %s free", path, sb_bytes_text(bytes).text,
                      sb_bytes_text(available).text);
    }
    free(partial);
    free(folder);
}

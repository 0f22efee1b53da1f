#include "src/io/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernels/base/text.h"

static const char *const endings[SB_SIDE_FILES + 1] = {
    [SB_PROGRESS] = ".progress", [SB_NEXT_PROGRESS] = ".progress.new",
    [SB_KEPT] = ".kept",         [SB_PARTIAL] = ".partial",
    [SB_LOCK] = ".lock",         [SB_SIDE_FILES] = "",
};

/* Open MPI 4.1 writes the partial file's path and a suffix of its own into 256 bytes, unchecked. */
enum { LONGEST_PATH = 230 };

char *sb_side_path(const char *path, enum sb_side_file file)
{
    return sb_format("%s%s", path, endings[file]);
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

bool sb_same_file(const char *a, const char *b)
{
    char *folder_a = sb_folder_of(a), *folder_b = sb_folder_of(b);
    bool same_entry =
        strcmp(basename(a), basename(b)) == 0 && same_existing_file(folder_a, folder_b);
    free(folder_a);
    free(folder_b);
    return same_entry || same_existing_file(a, b);
}

bool sb_output_displaces(const char *output, const char *file)
{
    bool displaces = false;
    for (int i = 0; i < SB_LENGTH(endings); i++) {
        char *path = sb_format("%s%s", output, endings[i]);
        displaces |= sb_same_file(path, file);
        free(path);
    }
    return displaces;
}

enum sb_container sb_container_of(const char *path)
{
    static const struct {
        const char *ending;
        enum sb_container container;
    } known[] = {
        {".npy", SB_NPY_FILE},     {".tif", SB_TIFF_FILE},    {".tiff", SB_TIFF_FILE},
        {".npz", SB_FOREIGN_FILE}, {".png", SB_FOREIGN_FILE}, {".nii", SB_FOREIGN_FILE},
        {".txt", SB_FOREIGN_FILE},
    };
    const char *ending = strrchr(basename(path), '.');
    for (int i = 0; ending && i < SB_LENGTH(known); i++) {
        if (strcasecmp(ending, known[i].ending) == 0)
            return known[i].container;
    }
    return SB_HDF5_FILE;
}

static void check_name(const char *path)
{
    if (strstr(path, ".h5:"))
        sb_refuse("%s: an output is a whole file, and its datasets have fixed names", path);
    if (strlen(path) > LONGEST_PATH)
        sb_refuse("%s: is too long: an output's path may have %d bytes; give a relative one", path,
                  LONGEST_PATH);
}

void sb_check_destination(const char *path, bool overwrite)
{
    check_name(path);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        sb_refuse("%s: is %s; the output must be a file", path,
                  S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
    if (!overwrite && lstat(path, &status) == 0)
        sb_refuse("%s: exists; give --overwrite to replace it", path);

    char *folder = sb_folder_of(path);
    if (access(folder, W_OK | X_OK) != 0)
        sb_refuse("%s: cannot write in the folder %s: %s", path, folder, strerror(errno));
    free(folder);
}

void sb_check_disk_space(const char *path, int64_t bytes)
{
    char *folder = sb_folder_of(path), *partial = sb_side_path(path, SB_PARTIAL);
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

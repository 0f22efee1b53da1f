/* For LD_PRELOAD: makes each process an NFS client of its own, for OUT.partial and OUT.kept.
 *
 * A client caches whole pages. Without a lock it reads from its cache, and writes into it; fsync()
 * and close() then send the whole pages. Taking a lock empties the cache. With a lock, or with
 * O_DSYNC, only the bytes that were given are written.
 *
 * flock() never reaches another client, as on GPFS. NFS_MODEL_LOCKS=local makes the same true of
 * fcntl(), and NFS_MODEL_LOCKS=absent makes it fail.
 *
 * The file NFS_MODEL_PURGE is removed, as by a purge of old files, at the moment when a folder
 * called NFS_MODEL_PURGE_AT is made. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { PAGE = 4096 };

struct page {
    ino_t file;
    off_t offset, length;
    bool is_dirty;
    struct page *next;
    char bytes[PAGE];
};

/* Only the main thread touches these files. */
static struct page *cache;
static ino_t locked_file;

/* 0 for a file that is not modelled. */
static ino_t file_of(int descriptor)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const char *ending = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '.') : NULL;
    struct stat status;
    if (!ending || (strcmp(ending, ".partial") != 0 && strcmp(ending, ".kept") != 0))
        return 0;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

static struct page *page_at(int descriptor, ino_t file, off_t offset)
{
    for (struct page *page = cache; page; page = page->next) {
        if (page->file == file && page->offset == offset)
            return page;
    }
    struct page *page = calloc(1, sizeof *page);
    *page = (struct page){file, offset, .next = cache};
    page->length = REAL(pread)(descriptor, page->bytes, PAGE, offset);
    return cache = page;
}

static void send_pages(int descriptor, bool forgets)
{
    ino_t file = file_of(descriptor);
    if (!file || (REAL(fcntl)(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return;
    for (struct page **link = &cache, *page; (page = *link);) {
        if (page->file == file && page->is_dirty) {
            REAL(pwrite)(descriptor, page->bytes, page->length, page->offset);
            page->is_dirty = false;
        }
        if (page->file == file && forgets) {
            *link = page->next;
            free(page);
        } else {
            link = &page->next;
        }
    }
}

/* Reads into `to`, or else writes `from`. */
static ssize_t use_cache(int descriptor, char *to, const char *from, off_t count, off_t offset)
{
    off_t start = offset % PAGE;
    struct page *page = page_at(descriptor, file_of(descriptor), offset - start);
    if (to && page->length < start + 1)
        return REAL(pread)(descriptor, to, count, offset);
    off_t room = (to ? page->length : PAGE) - start;
    count = count < room ? count : room;
    memcpy(to ? to : page->bytes + start, to ? page->bytes + start : from, count);
    if (!to) {
        page->is_dirty = true;
        page->length = page->length > start + count ? page->length : start + count;
    }
    return count;
}

static bool is_cached(int descriptor)
{
    ino_t file = file_of(descriptor);
    return file && file != locked_file && !(REAL(fcntl)(descriptor, F_GETFL) & O_DSYNC) &&
           (REAL(fcntl)(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static ssize_t move(int descriptor, char *to, const char *from, off_t count, off_t offset)
{
    off_t done = 0;
    for (ssize_t moved = 1; done < count && moved > 0; done += moved > 0 ? moved : 0)
        moved = use_cache(descriptor, to ? to + done : NULL, to ? NULL : from + done, count - done,
                          offset + done);
    return done;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pread(int descriptor, void *data, size_t count, off_t offset)
{
    return is_cached(descriptor) ? move(descriptor, data, NULL, (off_t)count, offset)
                                 : REAL(pread)(descriptor, data, count, offset);
}

ssize_t pwrite(int descriptor, const void *data, size_t count, off_t offset)
{
    return is_cached(descriptor) ? move(descriptor, NULL, data, (off_t)count, offset)
                                 : REAL(pwrite)(descriptor, data, count, offset);
}

int fsync(int descriptor)
{
    send_pages(descriptor, false);
    return REAL(fsync)(descriptor);
}

int close(int descriptor)
{
    int earlier_error = errno;
    send_pages(descriptor, true);
    errno = earlier_error;
    return REAL(close)(descriptor);
}

int flock(int descriptor, int operation)
{
    (void)descriptor, (void)operation;
    return 0;
}

int fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *lock = va_arg(arguments, struct flock *);
    va_end(arguments);
    if (command != F_SETLK && command != F_SETLKW && command != F_OFD_SETLK)
        return REAL(fcntl)(descriptor, command, lock);

    const char *locks = getenv("NFS_MODEL_LOCKS");
    if (locks && strcmp(locks, "absent") == 0) {
        errno = ENOLCK;
        return -1;
    }
    int result = locks ? 0 : REAL(fcntl)(descriptor, command, lock);
    if (result == 0 && file_of(descriptor)) {
        send_pages(descriptor, true);
        locked_file = lock->l_type == F_UNLCK ? 0 : file_of(descriptor);
    }
    return result;
}

int mkdirat(int folder, const char *name, mode_t mode)
{
    const char *trigger = getenv("NFS_MODEL_PURGE_AT"), *victim = getenv("NFS_MODEL_PURGE");
    if (trigger && victim && strcmp(name, trigger) == 0)
        unlink(victim);
    return REAL(mkdirat)(folder, name, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

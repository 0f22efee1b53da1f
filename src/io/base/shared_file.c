#include "src/io/base/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/world.h"

/* A failure means a file system without locks. sb_claim_destination() provides for that. */
static void set_lock(int descriptor, short type, int64_t bytes, int64_t offset)
{
    /* A length of 0 would stand for the whole file. */
    if (sb_world()->ranks == 1 || bytes == 0)
        return;
    int earlier_error = errno;
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = bytes};
    while (fcntl(descriptor, F_SETLKW, &range) != 0 && errno == EINTR)
        continue;
    errno = earlier_error;
}

/* Reads into `to`, or else writes `from`. */
static bool move_bytes(int descriptor, char *to, const char *from, int64_t bytes, int64_t offset)
{
    set_lock(descriptor, to ? F_RDLCK : F_WRLCK, bytes, offset);
    int64_t done = 0;
    while (done < bytes) {
        errno = 0;
        ssize_t moved = to ? pread(descriptor, to + done, bytes - done, offset + done)
                           : pwrite(descriptor, from + done, bytes - done, offset + done);
        if (moved <= 0 && errno != EINTR)
            break;
        done += sb_max(moved, 0);
    }
    set_lock(descriptor, F_UNLCK, bytes, offset);
    return done == bytes;
}

bool sb_write_at(int descriptor, const void *data, int64_t bytes, int64_t offset)
{
    return move_bytes(descriptor, NULL, data, bytes, offset);
}

bool sb_read_at(int descriptor, void *data, int64_t bytes, int64_t offset)
{
    return move_bytes(descriptor, data, NULL, bytes, offset);
}

int64_t sb_fresh_size(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return -1;
    struct stat status;
    int64_t size = fstat(descriptor, &status) == 0 ? status.st_size : -1;
    close(descriptor);
    return size;
}

#include "src/io/base/checksums.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/io/base/inflate.h"
#include "src/io/base/shared_file.h"

/* Stretches are joined only up to this size, so that many ranks can share in checking them. */
#define LONGEST_JOINED (256 * SB_MIB)

static int64_t end_of(struct sb_range range)
{
    return range.first + range.count;
}

static int by_offset(const void *a, const void *b)
{
    const struct sb_checksum *one = a, *other = b;
    return (one->bytes.first > other->bytes.first) - (one->bytes.first < other->bytes.first);
}

int64_t sb_join_checksums(struct sb_checksum *list, int64_t count)
{
    qsort(list, count, sizeof *list, by_offset);
    int64_t joined = sb_min(count, 1);
    for (int64_t i = 1; i < count; i++) {
        struct sb_checksum *last = &list[joined - 1], next = list[i];
        if (next.bytes.first == end_of(last->bytes) &&
            last->bytes.count + next.bytes.count <= LONGEST_JOINED) {
            last->crc = (int64_t)crc32_combine(last->crc, next.crc, next.bytes.count);
            last->bytes.count += next.bytes.count;
        } else {
            list[joined++] = next;
        }
    }
    return joined;
}

struct sb_range sb_first_uncovered(const struct sb_checksum *list, int64_t count,
                                   struct sb_range bytes)
{
    int64_t first = bytes.first, end = end_of(bytes), next = 0;
    for (int64_t beyond = count; next < beyond;) {
        int64_t middle = (next + beyond) / 2;
        if (end_of(list[middle].bytes) <= first)
            next = middle + 1;
        else
            beyond = middle;
    }
    for (; next < count && first < end && list[next].bytes.first <= first; next++)
        first = sb_min(end, end_of(list[next].bytes));
    if (next < count && first < end)
        end = sb_min(end, list[next].bytes.first);
    return (struct sb_range){first, end - first};
}

bool sb_copy_bytes(int from, struct sb_range bytes, int to, int64_t offset, uint32_t *crc)
{
    char *buffer = sb_allocate(sb_min(bytes.count, SB_MIB));
    bool succeeds = true;
    for (int64_t done = 0; done < bytes.count && succeeds; done += SB_MIB) {
        int64_t count = sb_min(bytes.count - done, SB_MIB);
        succeeds = sb_read_at(from, buffer, count, bytes.first + done) &&
                   sb_write_at(to, buffer, count, offset + done);
        *crc = sb_crc32(*crc, buffer, count);
    }
    free(buffer);
    return succeeds;
}

/* No rank writes the file meanwhile, and opening it gets past the cache of NFS. */
bool sb_matches_checksum(const char *path, struct sb_checksum checksum)
{
    if (checksum.bytes.count == 0)
        return true;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno != ENOENT)
        sb_refuse("%s: %s", path, strerror(errno));
    if (descriptor < 0)
        return false;
    char *buffer = sb_allocate(sb_min(SB_MIB, checksum.bytes.count));
    uint32_t crc = 0;
    int64_t at = checksum.bytes.first, end = end_of(checksum.bytes);
    for (int64_t count = 1; at < end && count > 0 && !sb_is_asked_to_stop(); at += count) {
        count = pread(descriptor, buffer, sb_min(SB_MIB, end - at), at);
        if (count < 0)
            sb_give_up("%s: cannot be read: %s", path, strerror(errno));
        crc = sb_crc32(crc, buffer, count);
    }
    free(buffer);
    close(descriptor);
    return at == end && crc == checksum.crc;
}

void sb_end_checking(const char *path)
{
    sb_agree();
    const char *signal = sb_stop_signal();
    if (signal)
        sb_stop("%s: stopped by %s while it was being checked; --resume checks it again", path,
                signal);
}

bool sb_has_checksums(const char *path, const struct sb_checksum *list, int64_t count)
{
    bool is_sound = true;
    for (int64_t i = sb_world()->rank; i < count && is_sound; i += sb_world()->ranks)
        is_sound = sb_matches_checksum(path, list[i]);
    sb_end_checking(path);
    return sb_true_on_all(is_sound);
}

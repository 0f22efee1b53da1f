#include "src/io/raw.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/base/error.h"

enum {
    SIEVE_BYTES = 256 * SB_KIB,
    SMALL_GAP = 4 * SB_KIB, /* Reading this much in vain costs less than another system call. */
};

/* A region as equal runs of bytes, on a grid whose last axis varies fastest in the file. */
struct runs {
    int64_t first, bytes;
    int axes;
    int64_t count[SB_MAX_AXES], apart[SB_MAX_AXES];
    /* Runs from this axis on lie close together, within `span` bytes. */
    int close_from;
    int64_t span;
};

static struct runs find_runs(const struct sb_array_file *file, const struct sb_region *region)
{
    struct runs runs = {.bytes = sb_elements[file->element].bytes, .axes = region->axes};
    int64_t stride = runs.bytes;
    for (int i = runs.axes - 1; i >= 0; i--) {
        int axis = file->fortran_order ? runs.axes - 1 - i : i;
        runs.first += region->start[axis] * stride;
        runs.count[i] = region->count[axis];
        runs.apart[i] = region->step[axis] * stride;
        stride *= file->shape.length[axis];
    }
    while (runs.axes > 0 &&
           (runs.count[runs.axes - 1] == 1 || runs.apart[runs.axes - 1] == runs.bytes))
        runs.bytes *= runs.count[--runs.axes];

    runs.span = runs.bytes;
    for (runs.close_from = runs.axes; runs.close_from > 0; runs.close_from--) {
        int i = runs.close_from - 1;
        if (runs.count[i] > 1 && runs.apart[i] - runs.span > SMALL_GAP)
            break;
        runs.span += (runs.count[i] - 1) * runs.apart[i];
    }
    return runs;
}

static void read_bytes(const struct sb_raw_array *raw, const char *name, struct sb_range bytes,
                       char *to)
{
    for (int64_t done = 0; done < bytes.count;) {
        ssize_t got =
            pread(raw->descriptor, to + done, bytes.count - done, raw->offset + bytes.first + done);
        if (got == 0)
            sb_refuse("%s: the file was cut short while it was being read", name);
        if (got < 0 && errno != EINTR)
            sb_give_up("%s: cannot be read: %s", name, strerror(errno));
        done += sb_max(got, 0);
    }
}

void sb_raw_read(const struct sb_raw_array *raw, const struct sb_array_file *file,
                 const struct sb_region *region, void *elements)
{
    const struct runs runs = find_runs(file, region);
    bool sieving = runs.span > runs.bytes && runs.bytes < SIEVE_BYTES / 4;
    char *sieve = sieving ? sb_allocate(SIEVE_BYTES) : NULL;
    struct sb_range sieved = {0};

    char *to = elements;
    int64_t index[SB_MAX_AXES] = {0};
    do {
        int64_t at = runs.first, into_span = 0;
        for (int i = 0; i < runs.axes; i++) {
            at += index[i] * runs.apart[i];
            into_span += i >= runs.close_from ? index[i] * runs.apart[i] : 0;
        }
        if (!sieve) {
            read_bytes(raw, file->name, (struct sb_range){at, runs.bytes}, to);
        } else {
            if (at + runs.bytes > sieved.first + sieved.count) {
                sieved = (struct sb_range){at, sb_min(SIEVE_BYTES, runs.span - into_span)};
                read_bytes(raw, file->name, sieved, sieve);
            }
            memcpy(to, sieve + (at - sieved.first), runs.bytes);
        }
        to += runs.bytes;
    } while (sb_next_index(index, runs.count, runs.axes));

    free(sieve);
    if (raw->swapped)
        sb_swap_bytes(file->element, elements, sb_region_size(region));
}

#include "src/io/base/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/tasks.h"

enum {
    TASK_BYTES = SB_MIB, /* Still in the cache when its bytes are swapped. */
    SIEVE_BYTES = 256 * SB_KIB,
    SMALL_GAP = 4 * SB_KIB, /* Reading this much in vain costs less than another system call. */
};

struct sb_raw_file sb_raw_open(const char *path)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        sb_refuse("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        sb_refuse("%s: is not a regular file", path);
    if (status.st_size == 0)
        sb_refuse("%s: the file is empty", path);
    fcntl(descriptor, F_SETFL, 0);
    return (struct sb_raw_file){sb_format("%s", path), descriptor, status.st_size};
}

void sb_raw_close(struct sb_raw_file *file)
{
    close(file->descriptor);
    free(file->path);
}

void sb_raw_read_bytes(const struct sb_raw_file *file, struct sb_range bytes, void *to)
{
    for (int64_t done = 0; done < bytes.count;) {
        ssize_t got =
            pread(file->descriptor, (char *)to + done, bytes.count - done, bytes.first + done);
        if (got == 0)
            sb_refuse("%s: the file is cut short", file->path);
        if (got < 0 && errno != EINTR)
            sb_give_up("%s: cannot be read: %s", file->path, strerror(errno));
        done += sb_max(got, 0);
    }
}

void sb_refuse_changed(const char *name)
{
    sb_refuse("%s: has changed while it was being read; run again when it is complete", name);
}

struct sb_file_start sb_raw_start(const struct sb_raw_file *file)
{
    struct sb_file_start start = {file->path, .count = sb_min(file->size, sizeof start.bytes)};
    sb_raw_read_bytes(file, (struct sb_range){0, start.count}, start.bytes);
    return start;
}

void sb_raw_check_length(const struct sb_raw_array *raw, const struct sb_shape *shape,
                         int64_t file_bytes)
{
    int64_t held = file_bytes - raw->offset;
    int64_t promised = sb_shape_size(shape) * sb_elements[raw->element].bytes;
    if (held < promised)
        sb_refuse("%s: the file is cut short: %s %s needs %s more", raw->file.path,
                  sb_shape_text(shape).text, sb_elements[raw->element].name,
                  sb_bytes_text(promised - held).text);
}

/* A region as equal runs of bytes, on a grid whose last axis varies fastest in the file. */
struct runs {
    int64_t first, bytes;
    int axes;
    int64_t count[SB_MAX_AXES], apart[SB_MAX_AXES];
    /* Runs from this axis on lie close together, within `span` bytes. */
    int close_from;
    int64_t span;
};

static struct runs find_runs(const struct sb_raw_array *raw, const struct sb_array_file *file,
                             const struct sb_subarray *region)
{
    struct runs runs = {raw->offset, sb_elements[raw->element].bytes, region->axes};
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

struct reading {
    const struct sb_raw_array *raw;
    struct runs runs;
    char *elements;
    int64_t bytes;
};

/* Fills a part of the elements, which may start and end in the middle of a run. */
static void read_part(const struct reading *reading, struct sb_range part)
{
    const struct sb_raw_array *raw = reading->raw;
    const struct runs *runs = &reading->runs;
    bool sieving = !raw->stream && runs->span > runs->bytes && runs->bytes < SIEVE_BYTES / 4;
    char *sieve = sieving ? sb_reallocate(NULL, SIEVE_BYTES) : NULL;
    struct sb_range sieved = {0};

    int64_t index[SB_MAX_AXES], skipped = part.first % runs->bytes;
    for (int64_t i = runs->axes - 1, run = part.first / runs->bytes; i >= 0; i--) {
        index[i] = run % runs->count[i];
        run /= runs->count[i];
    }
    char *start = reading->elements + part.first, *end = start + part.count;
    for (char *to = start; to < end; skipped = 0) {
        struct sb_range run = {runs->first + skipped, sb_min(runs->bytes - skipped, end - to)};
        int64_t into_span = skipped;
        for (int i = 0; i < runs->axes; i++) {
            run.first += index[i] * runs->apart[i];
            into_span += i >= runs->close_from ? index[i] * runs->apart[i] : 0;
        }
        if (sieve) {
            if (run.first + run.count > sieved.first + sieved.count) {
                sieved = (struct sb_range){run.first, sb_min(SIEVE_BYTES, runs->span - into_span)};
                sb_raw_read_bytes(&raw->file, sieved, sieve);
            }
            memcpy(to, sieve + (run.first - sieved.first), run.count);
        } else if (raw->stream) {
            raw->read_stream(raw->stream, run, to);
        } else {
            sb_raw_read_bytes(&raw->file, run, to);
        }
        to += run.count;
        sb_next_index(index, runs->count, runs->axes);
    }
    free(sieve);
    if (raw->swapped)
        sb_swap_bytes(raw->element, start, part.count / sb_elements[raw->element].bytes);
}

static void read_task(void *context, int64_t task)
{
    const struct reading *reading = context;
    int64_t first = task * TASK_BYTES;
    read_part(reading, (struct sb_range){first, sb_min(TASK_BYTES, reading->bytes - first)});
}

/* A file system that cannot tell is a remote one, which gains from threads. */
static bool is_still_on_disk(const struct sb_raw_file *file, int64_t offset)
{
    char byte = 0;
    return preadv2(file->descriptor, &(struct iovec){&byte, 1}, 1, offset, RWF_NOWAIT) < 0 &&
           errno == EAGAIN;
}

static int64_t blocks_from_disk(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_inblock;
}

/* Threads speed up copying from the page cache, but upset the reading ahead of a local disk. So
 * does asking where the bytes are, which is not done again while reads keep going to the disk. */
void sb_raw_read(struct sb_raw_array *raw, const struct sb_array_file *file,
                 const struct sb_subarray *region, void *elements)
{
    struct reading reading = {raw, find_runs(raw, file, region), elements,
                              sb_subarray_size(region) * sb_elements[raw->element].bytes};
    struct sb_range all = {0, reading.bytes};
    if (raw->stream) {
        read_part(&reading, all);
    } else if (reading.runs.axes == 0 && all.count > TASK_BYTES &&
               (raw->is_cold || is_still_on_disk(&raw->file, reading.runs.first + all.count - 1))) {
        int64_t before = blocks_from_disk();
        posix_fadvise(raw->file.descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
        read_part(&reading, all);
        raw->is_cold = blocks_from_disk() > before;
    } else {
        sb_run_tasks(sb_ceil_div(all.count, TASK_BYTES), read_task, &reading);
    }
}

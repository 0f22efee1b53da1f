#include "src/stream/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi/world.h"

enum { ROWS_AT_ONCE = 65536 };

/* Consecutive rows of the table. */
struct batch {
    int64_t place, count;
};

struct sb_spool {
    const struct sb_column *columns;
    int64_t row_bytes;
    char *path;
    FILE *file;
    struct batch *batches;
    int count;
};

static void check(const struct sb_spool *spool, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: keeping a table failed (%s)", spool->path, strerror(errno));
}

static void close_spool(void *context)
{
    struct sb_spool *spool = context;
    fclose(spool->file);
    free(spool->batches);
    free(spool->path);
    free(spool);
}

struct sb_spool *sb_open_spool(struct sb_job *job, const struct sb_column *columns,
                               int64_t row_bytes)
{
    struct sb_spool *spool = sb_allocate(sizeof *spool);
    *spool =
        (struct sb_spool){columns, row_bytes, sb_format("%s.XXXXXX", job->step->common.output)};
    int descriptor = mkstemp(spool->path);
    check(spool, descriptor >= 0 && unlink(spool->path) == 0);
    spool->file = fdopen(descriptor, "w+b");
    check(spool, spool->file);
    sb_job_own(job, spool, close_spool);
    return spool;
}

void sb_spool_rows(struct sb_spool *spool, int64_t place, const void *rows, int64_t count)
{
    if (count == 0)
        return;
    check(spool, fwrite(rows, spool->row_bytes, count, spool->file) == (size_t)count);
    if (spool->count == 0 || spool->batches[spool->count - 1].place != place) {
        spool->batches =
            sb_reallocate(spool->batches, (spool->count + 1) * (int64_t)sizeof *spool->batches);
        spool->batches[spool->count++] = (struct batch){place, 0};
    }
    spool->batches[spool->count - 1].count += count;
}

/* Sets where each of this rank's batches starts in the table, and returns the table's length. */
static int64_t place_batches(const struct sb_spool *spool, int64_t *starts)
{
    int64_t own_end = spool->count ? spool->batches[spool->count - 1].place + 1 : 0;
    int64_t places = -sb_least_of_all(-own_end);
    int64_t *before = sb_allocate((places + 1) * (int64_t)sizeof *before);
    for (int i = 0; i < spool->count; i++)
        before[spool->batches[i].place + 1] = spool->batches[i].count;
    sb_sum_over_all(before, places + 1);
    for (int64_t place = 0; place < places; place++)
        before[place + 1] += before[place];
    for (int i = 0; i < spool->count; i++)
        starts[i] = before[spool->batches[i].place];
    int64_t length = before[places];
    free(before);
    return length;
}

static void write_rows(struct sb_job *job, struct sb_spool *spool, int first_dataset,
                       struct sb_range range)
{
    char *rows = sb_allocate(2 * range.count * spool->row_bytes);
    char *values = rows + range.count * spool->row_bytes;
    check(spool, fread(rows, spool->row_bytes, range.count, spool->file) == (size_t)range.count);
    for (int c = 0; spool->columns[c].name; c++) {
        int64_t bytes = sb_elements[spool->columns[c].element].bytes;
        for (int64_t i = 0; i < range.count; i++)
            memcpy(values + i * bytes, rows + i * spool->row_bytes + spool->columns[c].offset,
                   bytes);
        sb_write_elements(job, first_dataset + c, range, values);
    }
    free(rows);
}

int64_t sb_write_spool(struct sb_job *job, struct sb_spool *spool)
{
    double started = sb_now();
    check(spool, fseeko(spool->file, 0, SEEK_SET) == 0);
    int64_t *starts = sb_allocate(spool->count * (int64_t)sizeof *starts);
    struct sb_shape shape = {1, {place_batches(spool, starts)}};

    int first_dataset = 0;
    for (int c = 0; spool->columns[c].name; c++) {
        const struct sb_column *column = &spool->columns[c];
        struct sb_dataset dataset = {column->name, shape, column->element, column->units};
        first_dataset = sb_add_dataset(job, &dataset) - c;
    }
    for (int i = 0; i < spool->count; i++) {
        int64_t count = spool->batches[i].count;
        for (int64_t done = 0; done < count; done += ROWS_AT_ONCE)
            write_rows(job, spool, first_dataset,
                       (struct sb_range){starts[i] + done, sb_min(ROWS_AT_ONCE, count - done)});
    }
    free(starts);
    job->seconds[SB_WRITING] += sb_now() - started;
    return shape.length[0];
}

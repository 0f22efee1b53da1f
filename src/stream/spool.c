#include "src/stream/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi/world.h"
#include "src/io/destination.h"

enum { ROWS_AT_ONCE = 65536 };

struct tally {
    int64_t rows, sum; /* Of a column that accumulates. */
};

/* Consecutive rows of the table. */
struct batch {
    int64_t place;
    struct tally size;
};

struct sb_spool {
    const struct sb_column *columns;
    int64_t row_bytes;
    const char *output;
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
    *spool = (struct sb_spool){columns, row_bytes, job->step->common.output,
                               sb_format("%s.XXXXXX", job->step->common.output)};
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
        spool->batches[spool->count++] = (struct batch){place};
    }
    struct tally *size = &spool->batches[spool->count - 1].size;
    size->rows += count;
    for (int64_t i = 0; spool->columns->accumulates && i < count; i++)
        size->sum += ((const int64_t *)rows)[i];
}

void sb_expect_rows(const struct sb_spool *spool, int64_t count)
{
    int64_t row_bytes = 0;
    for (const struct sb_column *column = spool->columns; column->name; column++)
        row_bytes += sb_elements[column->element].bytes;
    int64_t rows = ftello(spool->file) / spool->row_bytes + count;
    sb_check_disk_space(spool->output, count * spool->row_bytes + rows * row_bytes);
}

/* What comes before each place, up to one beyond the last of any rank, `*end`. To be freed. */
static struct tally *tally_places(const struct sb_spool *spool, int64_t *end)
{
    *end = -sb_least_of_all(spool->count ? -spool->batches[spool->count - 1].place - 1 : 0);
    struct tally *before = sb_allocate((*end + 1) * (int64_t)sizeof *before);
    for (int i = 0; i < spool->count; i++)
        before[spool->batches[i].place + 1] = spool->batches[i].size;
    sb_sum_over_all((int64_t *)before, 2 * (*end + 1));
    for (int64_t place = 0; place < *end; place++) {
        before[place + 1].rows += before[place].rows;
        before[place + 1].sum += before[place].sum;
    }
    return before;
}

/* Moves `before` on. */
static void write_rows(struct sb_job *job, struct sb_spool *spool, int first_dataset,
                       struct tally *before, int64_t count)
{
    struct sb_range range = {before->rows, count};
    char *rows = sb_allocate(2 * count * spool->row_bytes),
         *values = rows + count * spool->row_bytes;
    check(spool, fread(rows, spool->row_bytes, count, spool->file) == (size_t)count);
    before->rows += count;
    for (int64_t i = 0; spool->columns->accumulates && i < count; i++)
        ((int64_t *)rows)[i] = before->sum += ((int64_t *)rows)[i];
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
    int64_t end = 0;
    struct tally *before = tally_places(spool, &end);
    struct sb_shape shape = {1, {before[end].rows}};

    int first_dataset = 0;
    for (int c = 0; spool->columns[c].name; c++) {
        const struct sb_column *column = &spool->columns[c];
        struct sb_dataset dataset = {column->name, shape, column->element, column->units};
        first_dataset = sb_add_dataset(job, &dataset) - c;
    }
    for (int i = 0; i < spool->count; i++) {
        const struct batch *batch = &spool->batches[i];
        for (int64_t left = batch->size.rows; left > 0; left -= ROWS_AT_ONCE)
            write_rows(job, spool, first_dataset, &before[batch->place],
                       sb_min(ROWS_AT_ONCE, left));
    }
    free(before);
    job->seconds[SB_WRITING] += sb_now() - started;
    return shape.length[0];
}

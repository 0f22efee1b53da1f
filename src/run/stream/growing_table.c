#include "src/run/stream/growing_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/base/paths.h"
#include "src/run/outputs.h"
#include "src/run/stream/table_output.h"

enum { ROWS_AT_ONCE = 65536 };

struct sb_growing_table {
    const struct sb_column *columns;
    int64_t row_bytes;
    const char *output;
    char *path;
    FILE *file;
    struct sb_table_rows *batches; /* Those in the file. */
    int64_t count;
    int64_t number, saved_rows;
    struct sb_growing_table *earlier;
};

static void check(const struct sb_growing_table *table, bool succeeded)
{
    if (!succeeded)
        sb_fault("%s: keeping a table failed (%s)", table->path, strerror(errno));
}

static void close_table(void *context)
{
    struct sb_growing_table *table = context;
    fclose(table->file);
    free(table->batches);
    free(table->path);
    free(table);
}

void sb_declare_table(struct sb_job *job, const struct sb_column *columns)
{
    for (const struct sb_column *column = columns; column->name; column++) {
        struct sb_dataset dataset = {column->name, {1}, column->element};
        int index = sb_output_add(job->output, &dataset);
        job->held->datasets[index].is_unsized = true;
    }
}

/* An earlier release may have saved rows with other columns. */
static void require_same_rows(const struct sb_job *job, int64_t number, int64_t row_bytes)
{
    const struct sb_checkpoint *checkpoint = &job->checkpointer.checkpoint;
    for (int64_t i = 0; i < checkpoint->head.batches; i++) {
        const struct sb_table_rows *batch = &checkpoint->batches[i];
        if (batch->table == number && batch->stored.bytes.count != batch->rows * row_bytes)
            sb_refuse("%s: was begun by a version of splitbox whose table had other columns; start "
                      "it again with --overwrite in place of --resume",
                      job->step->common.output);
    }
}

struct sb_growing_table *sb_open_growing_table(struct sb_job *job, const struct sb_column *columns,
                                               int64_t row_bytes)
{
    struct sb_growing_table *table = sb_allocate(sizeof *table);
    char *target = sb_follow_links(job->step->common.output);
    *table = (struct sb_growing_table){columns, row_bytes, job->step->common.output,
                                       sb_format("%s.XXXXXX", target)};
    free(target);
    table->earlier = job->checkpointer.tables;
    table->number = table->earlier ? table->earlier->number + 1 : 0;
    job->checkpointer.tables = table;
    int descriptor = mkstemp(table->path);
    check(table, descriptor >= 0 && unlink(table->path) == 0);
    table->file = fdopen(descriptor, "w+b");
    check(table, table->file);
    sb_own(&job->owner, table, close_table);
    require_same_rows(job, table->number, row_bytes);
    return table;
}

void sb_append_table_rows(struct sb_growing_table *table, int64_t place, const void *rows,
                          int64_t count)
{
    if (count == 0)
        return;
    if (table->count == 0 || table->batches[table->count - 1].place != place) {
        table->batches =
            sb_reallocate(table->batches, (table->count + 1) * (int64_t)sizeof *table->batches);
        table->batches[table->count++] =
            (struct sb_table_rows){table->number, place, .stored.bytes.first = ftello(table->file)};
    }
    check(table, fwrite(rows, table->row_bytes, count, table->file) == (size_t)count);
    struct sb_table_rows *batch = &table->batches[table->count - 1];
    batch->rows += count;
    batch->stored.bytes.count += count * table->row_bytes;
    for (int64_t i = 0; table->columns->accumulates && i < count; i++)
        batch->sum += ((const int64_t *)rows)[i];
}

void sb_expect_rows(const struct sb_growing_table *table, int64_t count)
{
    int64_t row_bytes = 0;
    for (const struct sb_column *column = table->columns; column->name; column++)
        row_bytes += sb_elements[column->element].bytes;
    int64_t rows = table->saved_rows + ftello(table->file) / table->row_bytes + count;
    sb_check_disk_space(table->output, count * table->row_bytes +
                                           sb_least_stored_bytes(table->output, rows * row_bytes));
}

void sb_save_growing_tables(struct sb_checkpointer *checkpointer)
{
    for (struct sb_growing_table *table = checkpointer->tables; table; table = table->earlier) {
        table->saved_rows += ftello(table->file) / table->row_bytes;
        sb_enter_batches(&checkpointer->checkpoint, table->batches, table->count, table->file);
        table->count = 0;
        check(table,
              fseeko(table->file, 0, SEEK_SET) == 0 && ftruncate(fileno(table->file), 0) == 0);
    }
}

/* A batch, and the rank whose file has it. */
struct entry {
    struct sb_table_rows batch;
    int64_t rank; /* IN_CHECKPOINT for those that have been saved. */
};

enum { IN_CHECKPOINT = -1 };

static int by_place(const void *a, const void *b)
{
    const struct entry *one = a, *other = b;
    return (one->batch.place > other->batch.place) - (one->batch.place < other->batch.place);
}

/* All batches of the table, in order. To be freed. */
static struct entry *list_entries(const struct sb_checkpoint *checkpoint,
                                  const struct sb_growing_table *table, int64_t *count)
{
    struct entry *entries = sb_allocate(checkpoint->head.batches * (int64_t)sizeof *entries);
    struct entry *own = sb_allocate(table->count * (int64_t)sizeof *own);
    *count = 0;
    for (int64_t i = 0; i < checkpoint->head.batches; i++) {
        if (checkpoint->batches[i].table == table->number)
            entries[(*count)++] = (struct entry){checkpoint->batches[i], IN_CHECKPOINT};
    }
    for (int64_t i = 0; i < table->count; i++)
        own[i] = (struct entry){table->batches[i], sb_world()->rank};
    entries = sb_append_all(entries, count, own, table->count, sizeof *own);
    free(own);
    qsort(entries, *count, sizeof *entries, by_place);
    return entries;
}

/* What is carried from one part of a batch to the next. */
struct running {
    int64_t sum; /* Of a column that accumulates. */
    uint32_t crc;
};

/* Writes the rows from `first` of an entry to `range` of the datasets. */
static void write_rows(struct sb_job *job, struct sb_growing_table *table, int first_dataset,
                       const struct entry *entry, int64_t first, struct sb_range range,
                       struct running *running)
{
    struct sb_range part = {first * table->row_bytes, range.count * table->row_bytes};
    char *rows = sb_allocate(2 * part.count), *values = rows + part.count;
    if (entry->rank == IN_CHECKPOINT)
        sb_read_batch(&job->checkpointer.checkpoint, &entry->batch, part, rows, &running->crc);
    else
        check(table, pread(fileno(table->file), rows, part.count,
                           entry->batch.stored.bytes.first + part.first) == part.count);
    for (int64_t i = 0; table->columns->accumulates && i < range.count; i++)
        ((int64_t *)rows)[i] = running->sum += ((int64_t *)rows)[i];
    for (int c = 0; table->columns[c].name; c++) {
        int64_t bytes = sb_elements[table->columns[c].element].bytes;
        for (int64_t i = 0; i < range.count; i++)
            memcpy(values + i * bytes, rows + i * table->row_bytes + table->columns[c].offset,
                   bytes);
        sb_output_write(job->output, first_dataset + c, range, values);
    }
    free(rows);
}

int64_t sb_write_growing_table(struct sb_job *job, struct sb_growing_table *table)
{
    double started = sb_now();
    check(table, fflush(table->file) == 0);
    int64_t count = 0;
    struct entry *entries = list_entries(&job->checkpointer.checkpoint, table, &count);
    struct sb_shape shape = {1};
    for (int64_t i = 0; i < count; i++)
        shape.length[0] += entries[i].batch.rows;

    int first_dataset = 0;
    for (int c = 0; table->columns[c].name; c++) {
        const struct sb_column *column = &table->columns[c];
        struct sb_dataset dataset = {column->name, shape, column->element, column->units};
        first_dataset = sb_add_dataset(job, &dataset) - c;
    }
    for (int64_t i = 0, before = 0, sum_before = 0; i < count; i++) {
        const struct sb_table_rows *batch = &entries[i].batch;
        int64_t writer = entries[i].rank == IN_CHECKPOINT ? i % sb_world()->ranks : entries[i].rank;
        struct running running = {sum_before};
        for (int64_t row = 0; row < batch->rows && writer == sb_world()->rank; row += ROWS_AT_ONCE)
            write_rows(job, table, first_dataset, &entries[i], row,
                       (struct sb_range){before + row, sb_min(ROWS_AT_ONCE, batch->rows - row)},
                       &running);
        before += batch->rows;
        sum_before += batch->sum;
    }
    free(entries);
    job->report.seconds[SB_WRITING] += sb_now() - started;
    return shape.length[0];
}

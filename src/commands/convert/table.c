/* Converts the input to CSV or TSV. In each round, every rank reads and formats one block of rows.
 * The ranks then append their texts in order. */
#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/tasks.h"
#include "src/base/world.h"
#include "src/cli/indexes.h"
#include "src/commands/convert/attributes.h"
#include "src/commands/convert/convert.h"
#include "src/io/array_file.h"
#include "src/io/base/selection.h"
#include "src/io/columns/cells.h"
#include "src/io/columns/conventions.h"
#include "src/io/input_attributes.h"
#include "src/io/input_selection.h"
#include "src/io/input_table.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"

enum {
    MOST_COLUMNS = 1 << 20,
    SPREADSHEET_COLUMNS = 1 << 14,
    MOST_PIECES = 256,
    BYTES_PER_THREAD = 8 * SB_MIB,
};

struct table {
    struct sb_table_plan plan;
    struct sb_planned_column only; /* The plan's column, if the input is one array. */
    struct sb_column_reader *readers;
    struct sb_range rows; /* Those that are selected. */
    char separator;

    struct sb_cell_block *shown; /* The blocks of the columns that are not hidden. */
    int shown_count;
    int64_t columns, row_characters, block_rows;

    /* Threads format pieces of a block, each at the place that it has if all rows are longest. */
    char *text;
    int64_t rows_read, piece_rows, piece_bytes[MOST_PIECES];
};

static void *own(struct sb_job *job, int64_t bytes)
{
    return sb_own_memory(&job->owner, &sb_cpu, sb_max(bytes, 1));
}

static void describe_numbers(struct sb_column_reader *reader, int row_axes, enum sb_element element)
{
    const struct sb_shape *shape = sb_input_shape(reader->input);
    reader->element = element;
    reader->block.element = sb_cell_element(element);
    reader->block.columns = (shape->axes > row_axes ? shape->length[row_axes] : 1) *
                            (sb_elements[element].kind == 'c' ? 2 : 1);
}

static void open_array(struct sb_job *job, struct table *table)
{
    const struct sb_convert_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    sb_apply_axes(input, &opt->axes);
    const struct sb_shape *shape = sb_input_shape(input);
    const char *choices = table->plan.choices.text;
    if (shape->axes > 2)
        sb_refuse("%s: is %s, and a table has at most two axes; take a part with --select%s%s",
                  sb_input_name(input), sb_shape_text(shape).text,
                  *choices ? ", or name one of " : "", choices);

    struct sb_location location = sb_locate(sb_input_name(input));
    char *title = sb_format("%s", location.dataset ? basename(location.dataset) : "data");
    sb_own(&job->owner, title, free);
    free(location.path);
    free(location.dataset);
    table->only = (struct sb_planned_column){SB_STORED, .title = title};
    table->plan.columns = &table->only;
    table->plan.count = 1;
    table->rows.count = shape->axes ? shape->length[0] : 1;
    sb_append(&table->plan.name, "%s", sb_input_name(input));
    table->readers = own(job, sizeof *table->readers);
    *table->readers = (struct sb_column_reader){&table->only, input};
    describe_numbers(table->readers, 1, sb_apply_dtype(job->step, input, sb_input_element(input)));
}

static struct sb_range select_rows(const char *slices, const struct sb_table_plan *plan)
{
    const struct sb_shape *rows = &plan->rows;
    if (!slices || plan->is_unsized)
        return (struct sb_range){0, sb_shape_size(rows)};
    struct sb_subarray region = {0};
    if (!strchr(slices, ','))
        region = sb_select(slices, rows, plan->name.text).region;
    if (region.step[0] != 1)
        sb_refuse("--select: %s is a table, of which it takes only one range such as 0:100",
                  plan->name.text);
    int64_t each = sb_product(rows->length + 1, rows->axes - 1);
    return (struct sb_range){region.start[0] * each, region.count[0] * each};
}

/* The header has bare names, which are easy to use in a program. So the summary has the units, as
 * in "units: area in px^2; y, x in px". Neighbouring columns of one unit share an entry. */
static void note_units(struct sb_report *report, const struct table *table)
{
    struct sb_text list = {""};
    char *shared = NULL;
    for (int i = 0; i < table->plan.count; i++) {
        const struct sb_column_reader *reader = &table->readers[i];
        char *units = reader->input ? sb_input_attribute(reader->input, "units") : NULL;
        if (!units)
            continue;
        if (shared && strcmp(shared, units) != 0)
            sb_append(&list, " in %s; ", shared);
        else if (shared)
            sb_append(&list, ", ");
        sb_append(&list, "%s", reader->plan->title);
        free(shared);
        shared = units;
    }
    if (shared)
        sb_append(&report->note, "%sunits: %s in %s", *report->note.text ? "\n" : "", list.text,
                  shared);
    free(shared);
}

static void open_columns(struct sb_job *job, struct table *table)
{
    const struct sb_convert_options *opt = job->step->options;
    const struct sb_table_plan *plan = &table->plan;
    sb_own(&job->owner, plan->columns, free);
    if (opt->axes.count || opt->dtype)
        sb_refuse("--%s: acts on one array, and %s is a table; name one of its datasets",
                  opt->dtype ? "dtype" : "axes", plan->name.text);
    sb_pass_on_warnings(job, job->step->inputs[0]);
    if (*plan->choices.text)
        sb_append(&job->report.note, "the table is %s; the file's groups of columns are %s",
                  plan->name.text, plan->choices.text);
    table->rows = select_rows(job->step->common.select, plan);
    table->readers = own(job, plan->count * (int64_t)sizeof *table->readers);
    for (int i = 0; i < plan->count; i++) {
        const struct sb_planned_column *column = &plan->columns[i];
        struct sb_column_reader *reader = &table->readers[i];
        *reader = (struct sb_column_reader){column, .block = {SB_INT64, column->text_bytes, 1}};
        if (column->text_bytes) {
            sb_read_texts(column->input, (struct sb_range){0}, column->text_bytes, NULL);
        } else if (*column->input && (column->length > 0 || plan->is_unsized)) {
            reader->input = sb_open_named_input(job, column->input, NULL);
            describe_numbers(reader, plan->rows.axes, sb_input_element(reader->input));
        } else if (column->kind == SB_STORED) {
            reader->block.columns = column->width;
        }
    }
    note_units(&job->report, table);
}

static void list_shown(struct sb_job *job, struct table *table)
{
    table->shown = own(job, table->plan.count * (int64_t)sizeof *table->shown);
    for (int i = 0; i < table->plan.count; i++) {
        if (!table->plan.columns[i].is_hidden) {
            table->columns += table->readers[i].block.columns;
            table->row_characters += sb_most_characters(&table->readers[i].block);
        }
    }
    const char *advice = table->only.title ? "; --axes 1,0 makes them rows" : "";
    if (table->columns == 0)
        sb_refuse("%s: has no columns", table->plan.name.text);
    if (table->columns > MOST_COLUMNS)
        sb_refuse("%s: would have %" PRId64 " columns, and the limit is %d%s",
                  table->plan.name.text, table->columns, MOST_COLUMNS, advice);
    if (table->columns > SPREADSHEET_COLUMNS)
        sb_warn(&job->report,
                "%s: has %" PRId64 " columns, which is more than a spreadsheet shows%s",
                job->step->common.output, table->columns, advice);
}

/* Only --dtype makes numbers pass through another type on their way to the block. */
static bool needs_window(const struct sb_job *job, const struct sb_column_reader *reader)
{
    const struct sb_convert_options *opt = job->step->options;
    return reader->plan->kind == SB_STORED ? opt->dtype != 0 : reader->plan->kind != SB_PLACE;
}

/* A quarter of the free memory may go to the block, and a quarter to the lists that are looked up.
 */
static void plan_memory(struct sb_job *job, struct table *table)
{
    struct sb_resources *resources = &job->resources;
    int64_t quarter = sb_least_of_all(resources->host_bytes - resources->host_bytes_taken) / 4;
    int64_t row_bytes = table->row_characters, lists = 0, windows_bytes = 0;
    for (int i = 0; i < table->plan.count; i++) {
        const struct sb_column_reader *reader = &table->readers[i];
        row_bytes += sb_bytes_per_row(&reader->block);
        lists += reader->plan->kind != SB_STORED && needs_window(job, reader);
    }
    int64_t wanted = sb_least_of_all(omp_get_max_threads()) * BYTES_PER_THREAD;
    table->block_rows = sb_max(1, sb_min(sb_min(quarter, wanted) / sb_max(1, row_bytes),
                                         sb_ceil_div(table->rows.count, resources->ranks)));
    for (int i = 0; i < table->plan.count; i++) {
        struct sb_column_reader *reader = &table->readers[i];
        int64_t each = sb_bytes_per_row(&reader->block);
        if (!needs_window(job, reader))
            continue;
        reader->window_items =
            reader->plan->kind == SB_STORED
                ? table->block_rows
                : sb_max(1, sb_min(quarter / sb_max(1, lists * each), reader->plan->length));
        windows_bytes += reader->window_items * each;
    }
    sb_claim_host_memory(resources, table->block_rows * row_bytes + windows_bytes, "the rows");
    job->report.host_bytes = resources->host_bytes_taken;
    sb_append(&job->report.arrangement, "%s in blocks of %" PRId64,
              sb_count_text(table->rows.count, "row").text, table->block_rows);
}

static void allocate(struct sb_job *job, struct table *table)
{
    for (int i = 0; i < table->plan.count; i++) {
        struct sb_column_reader *reader = &table->readers[i];
        int64_t each = sb_bytes_per_row(&reader->block);
        reader->block.cells = own(job, table->block_rows * each);
        reader->window = reader->window_items ? own(job, reader->window_items * each) : NULL;
        if (!reader->plan->is_hidden)
            table->shown[table->shown_count++] = reader->block;
    }
    table->text = own(job, table->block_rows * table->row_characters);
    table->piece_rows = sb_ceil_div(table->block_rows, MOST_PIECES);
}

/* The names along a column's further axis, if it has any and is whole. */
static struct sb_fields labels_of(const struct sb_job *job, const struct sb_column_reader *reader)
{
    const struct sb_convert_options *opt = job->step->options;
    const struct sb_input *input = reader->input;
    if (!input || opt->axes.count || !sb_input_has_all_of(input, 1))
        return (struct sb_fields){0};
    if (!sb_input_says(input, "splitbox_version", NULL))
        return sb_input_header_names(input);
    struct sb_fields labels = {0};
    char *motions = sb_input_attribute(input, "motions");
    const char *list = motions ? motions : sb_conventional_labels(reader->plan->title);
    if (list)
        sb_split_record(&labels, list, ',');
    free(motions);
    return labels;
}

static void put_title(FILE *out, char *title, char separator)
{
    int64_t length = (int64_t)strlen(title);
    char *cell = sb_allocate(2 * length + 3);
    fwrite(cell, 1, sb_put_text(cell, title, length) - cell, out);
    fputc(separator, out);
    free(cell);
    free(title);
}

static void put_titles(FILE *out, const struct sb_job *job, const struct table *table,
                       const struct sb_column_reader *reader)
{
    static const char *const parts[] = {"_real", "_imag"};
    const char *title = reader->plan->title;
    int each = sb_elements[reader->block.element].kind == 'c' ? 2 : 1;
    int64_t count = reader->block.columns / each;
    int row_axes = (int)sb_max(1, table->plan.rows.axes);
    bool is_wide = reader->input ? sb_input_shape(reader->input)->axes > row_axes : count > 1;
    struct sb_fields labels = labels_of(job, reader);
    const char *label = labels.count == count ? labels.text : NULL;
    for (int64_t i = 0; i < count; i++) {
        char *stem = !is_wide            ? sb_format("%s", title)
                     : !label            ? sb_format("%s_%" PRId64, title, i)
                     : table->only.title ? sb_format("%s", label)
                                         : sb_format("%s_%s", title, label);
        for (int part = 0; part < each; part++)
            put_title(out, sb_format("%s%s", stem, each > 1 ? parts[part] : ""), table->separator);
        free(stem);
        label = label ? label + strlen(label) + 1 : NULL;
    }
    free(labels.text);
}

static void write_header(struct sb_job *job, const struct table *table)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    for (int i = 0; out && i < table->plan.count; i++) {
        if (!table->plan.columns[i].is_hidden)
            put_titles(out, job, table, &table->readers[i]);
    }
    if (!out || fclose(out) != 0)
        sb_fault("out of host memory");
    sb_own(&job->owner, text, free);
    text[bytes - 1] = '\n';
    sb_append_round(job, text, job->world->rank == 0 ? (int64_t)bytes : 0, 0);
}

static char *place_of_piece(const struct table *table, int64_t piece)
{
    return table->text + piece * table->piece_rows * table->row_characters;
}

static void format_piece(void *context, int64_t piece)
{
    struct table *table = context;
    int64_t first = piece * table->piece_rows;
    struct sb_range rows = {first, sb_min(table->piece_rows, table->rows_read - first)};
    char *start = place_of_piece(table, piece);
    table->piece_bytes[piece] =
        sb_put_rows(start, table->shown, table->shown_count, rows, table->separator) - start;
}

/* Returns the length of the text. */
static int64_t format_block(struct table *table)
{
    int64_t pieces = sb_ceil_div(table->rows_read, table->piece_rows), bytes = 0;
    sb_run_tasks(pieces, format_piece, table);
    for (int64_t piece = 0; piece < pieces; bytes += table->piece_bytes[piece++])
        memmove(table->text + bytes, place_of_piece(table, piece), table->piece_bytes[piece]);
    return bytes;
}

static void write_rows(struct sb_job *job, struct table *table)
{
    const struct sb_world *world = job->world;
    int64_t end = table->rows.first + table->rows.count, round = world->ranks * table->block_rows;
    for (int64_t done = table->rows.first; done < end; done += round) {
        int64_t first = done + world->rank * table->block_rows;
        table->rows_read = sb_clamp(end - first, 0, table->block_rows);
        double start = sb_now();
        if (table->rows_read > 0)
            sb_read_cells(&table->plan, table->readers, (struct sb_range){first, table->rows_read},
                          end);
        sb_agree();
        job->report.seconds[SB_READING] += sb_now() - start;
        sb_append_round(job, table->text, format_block(table),
                        (double)sb_min(round, end - done) / (double)table->rows.count);
    }
}

void sb_convert_table(struct sb_job *job)
{
    struct table *table = own(job, sizeof *table);
    *table = (struct table){sb_table_plan_of(sb_share_index(job->step, job->step->inputs[0])),
                            .separator = sb_step_writer(job->step)->separator};
    (table->plan.count ? open_columns : open_array)(job, table);
    sb_check_sample_rate(job);
    list_shown(job, table);
    if (job->input_count > 0)
        sb_warn_of_snapshot_part(job, job->inputs[0]);
    if (!table->only.title) {
        /* The summary gets one line for the whole table, in place of one for each column. */
        job->report.inputs = (struct sb_text){""};
        sb_append(&job->report.inputs, "%s, a table of %s and %s", table->plan.name.text,
                  sb_count_text(table->rows.count, "row").text,
                  sb_count_text(table->columns, "column").text);
    }
    plan_memory(job, table);
    /* A cell takes two bytes at the least. */
    struct sb_dataset cells = {"data", {2, {table->rows.count, table->columns}}, .text_bytes = 2};
    sb_begin_output(job, &cells, 1);
    if (sb_is_dry_run(job))
        return;
    allocate(job, table);
    write_header(job, table);
    write_rows(job, table);
}

#include "src/io/columns/cells.h"

#include <inttypes.h>

#include "src/io/array_file.h"
#include "src/io/input_read.h"

static int64_t numbers_per_row(const struct sb_cell_block *block)
{
    return block->columns / (sb_elements[block->element].kind == 'c' ? 2 : 1);
}

int64_t sb_bytes_per_row(const struct sb_cell_block *block)
{
    return block->text_bytes ? block->text_bytes
                             : numbers_per_row(block) * sb_elements[block->element].bytes;
}

static void read_stored(const struct sb_column_reader *reader, struct sb_range rows,
                        int64_t read_ahead_limit)
{
    const struct sb_cell_block *block = &reader->block;
    int64_t each = numbers_per_row(block);
    struct sb_range numbers = {rows.first * each, rows.count * each};
    if (!reader->window) {
        sb_input_read(reader->input, numbers, read_ahead_limit * each, block->element,
                      block->cells);
        return;
    }
    sb_input_read(reader->input, numbers, read_ahead_limit * each, reader->element, reader->window);
    sb_cast(reader->element, reader->window, block->element, block->cells, numbers.count);
}

static void read_places(const struct sb_column_reader *reader, const struct sb_shape *shape,
                        struct sb_range rows)
{
    int axis = reader->plan->key;
    int64_t stride = sb_product(shape->length + axis + 1, shape->axes - axis - 1);
    int64_t *places = reader->block.cells;
    int64_t place = rows.first / stride % shape->length[axis], left = stride - rows.first % stride;
    for (int64_t i = 0; i < rows.count; i++) {
        places[i] = place;
        if (--left == 0) {
            left = stride;
            place = place + 1 == shape->length[axis] ? 0 : place + 1;
        }
    }
}

/* Moves the window if need be. */
static const void *item_at(struct sb_column_reader *reader, int64_t index)
{
    struct sb_range *cached = &reader->cached;
    const struct sb_planned_column *plan = reader->plan;
    if (index < cached->first || index >= cached->first + cached->count) {
        cached->first = index - index % reader->window_items;
        cached->count = sb_min(reader->window_items, plan->length - cached->first);
        if (plan->text_bytes)
            sb_read_texts(plan->input, *cached, plan->text_bytes, reader->window);
        else
            sb_input_read(reader->input, *cached, cached->first + cached->count,
                          reader->block.element, reader->window);
    }
    return (char *)reader->window + (index - cached->first) * sb_bytes_per_row(&reader->block);
}

static int64_t offset_at(struct sb_column_reader *reader, int64_t index)
{
    return *(const int64_t *)item_at(reader, index);
}

static void read_owners(struct sb_column_reader *reader, struct sb_range rows)
{
    int64_t *owners = reader->block.cells, end = offset_at(reader, reader->owner);
    int64_t next = reader->owner;
    for (int64_t i = 0; i < rows.count; i++) {
        while (end <= rows.first + i && next + 1 < reader->plan->length &&
               offset_at(reader, next + 1) >= end)
            end = offset_at(reader, ++next);
        if (next == 0 || end <= rows.first + i)
            sb_refuse("%s: is not a valid list of offsets, since it does not rise from 0 to the "
                      "number of rows",
                      reader->plan->input);
        owners[i] = reader->owner = next - 1;
    }
}

/* Each pass serves the keys that lie in one window, so no window is read twice for one block. A
 * negative key stands for no item. */
static void look_up(struct sb_column_reader *reader, const int64_t *keys, int64_t count)
{
    int64_t bytes = sb_bytes_per_row(&reader->block), length = reader->plan->length;
    char *cells = reader->block.cells;
    memset(cells, 0, count * bytes);
    for (int64_t first = 0, next = 0; first < INT64_MAX; first = next) {
        int64_t end = first - first % reader->window_items + reader->window_items;
        next = INT64_MAX;
        for (int64_t i = 0; i < count; i++) {
            if (keys[i] >= length)
                sb_refuse("%s: has %" PRId64 " items, and the table points to item %" PRId64,
                          reader->plan->input, length, keys[i]);
            if (keys[i] >= end)
                next = sb_min(next, keys[i]);
            else if (keys[i] >= first)
                memcpy(cells + i * bytes, item_at(reader, keys[i]), bytes);
        }
    }
}

void sb_read_cells(const struct sb_table_plan *plan, struct sb_column_reader *readers,
                   struct sb_range rows, int64_t read_ahead_limit)
{
    for (struct sb_column_reader *reader = readers; reader < readers + plan->count; reader++) {
        switch (reader->plan->kind) {
        case SB_STORED:
            read_stored(reader, rows, read_ahead_limit);
            break;
        case SB_PLACE:
            read_places(reader, &plan->rows, rows);
            break;
        case SB_OWNER:
            read_owners(reader, rows);
            break;
        case SB_LOOKED_UP:
            look_up(reader, readers[reader->plan->key].block.cells, rows.count);
            break;
        }
    }
}

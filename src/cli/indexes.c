#include "src/cli/indexes.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/io/array_file.h"
#include "src/io/base/writer.h"
#include "src/io/binary/format.h"
#include "src/io/columns/plan.h"
#include "src/io/snapshot.h"

struct sb_indexed_input {
    char *input;
    struct sb_index index;
    struct sb_indexed_input *next;
};

static struct sb_index *place_of(struct sb_step *step, const char *input)
{
    struct sb_indexed_input **link = &step->indexes;
    while (*link && strcmp((*link)->input, input) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = sb_allocate(sizeof **link);
        (*link)->input = sb_format("%s", input);
    }
    return &(*link)->index;
}

const struct sb_index *sb_index_of(struct sb_step *step, const char *input)
{
    struct sb_index *index = place_of(step, input);
    const struct sb_common_options *common = &step->common;
    if (!index->is_made && common->raw_dtype && strcmp(input, sb_step_first_input(step)) == 0)
        sb_index_raw_file(input, &common->raw_shape, common->raw_dtype, index);
    const struct sb_writer *writer = step->command->is_conversion ? sb_step_writer(step) : NULL;
    if (!index->is_made && writer && writer->separator && strcmp(input, step->inputs[0]) == 0)
        sb_index_table(input, sb_step_series(step), index);
    if (!index->is_made && step->command->reads_snapshots)
        sb_index_snapshot(input, index);
    if (!index->is_made)
        sb_index_array_file(input, sb_step_series(step), index);
    return index;
}

static void share_pack(struct sb_pack *pack)
{
    sb_broadcast(&pack->size, sizeof pack->size);
    if (pack->room < pack->size) {
        pack->room = pack->size;
        pack->bytes = sb_reallocate(pack->bytes, pack->room);
    }
    sb_broadcast(pack->bytes, pack->size);
}

const struct sb_index *sb_share_index(struct sb_step *step, const char *input)
{
    if (sb_world()->rank == 0)
        sb_index_of(step, input);
    sb_agree();
    struct sb_index *index = place_of(step, input);
    if (sb_true_on_all(index->is_made))
        return index;
    for (int part = 0; part < SB_INDEX_PARTS; part++)
        share_pack(&index->parts[part]);
    index->is_made = true;
    return index;
}

void sb_forget_indexes(struct sb_step *step)
{
    while (step->indexes) {
        struct sb_indexed_input *first = step->indexes;
        step->indexes = first->next;
        sb_free_index(&first->index);
        free(first->input);
        free(first);
    }
}

/* `known` is a path to leave out, or is empty. */
static void add_files(struct sb_paths *paths, const struct sb_pack *part, const char *known)
{
    for (struct sb_cursor files = sb_cursor_of(part); sb_has_more(&files);) {
        const char *path = sb_unpack_text(&files);
        if (strcmp(path, known) == 0)
            continue;
        paths->list = sb_grow(paths->list, paths->count, sizeof *paths->list);
        paths->list[paths->count++] = path;
    }
}

struct sb_paths sb_files_behind(struct sb_step *step, int source, enum sb_index_part part)
{
    struct sb_paths paths = {0};
    if (!step->command->check_file) {
        add_files(&paths, &sb_index_of(step, sb_step_source(step, source))->parts[part], "");
        return paths;
    }
    char *path = sb_step_source_path(step, source);
    for (const char *const *name = step->command->datasets; name && *name; name++) {
        if (!sb_file_has_array(path, *name))
            continue;
        char *input = sb_format("%s:/%s", path, *name);
        add_files(&paths, &sb_index_of(step, input)->parts[part], path);
        free(input);
    }
    free(path);
    return paths;
}

#include "src/io/columns/plan.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/array_file.h"
#include "src/io/columns/group.h"

enum { MOST_CHOICES = 12 };

struct search {
    const char *path;
    struct sb_catalogue catalogue;
    /* These are about the groups below the root that are tables. */
    int64_t tables;
    struct sb_text first_table, table_names;
    /* Those groups, and then the datasets that are tables by themselves. */
    int64_t choice_count;
    struct sb_text choices;
};

static bool is_table(const struct search *search, const char *group)
{
    struct sb_group_table table = sb_tabulate_group(search->path, &search->catalogue, group);
    sb_free_group_table(&table);
    return !*table.obstacle.text;
}

static void offer(struct search *search, const char *name)
{
    if (search->choice_count < MOST_CHOICES)
        sb_append(&search->choices, "%s%s:/%s", search->choice_count ? ", " : "", search->path,
                  name);
    else if (search->choice_count == MOST_CHOICES)
        sb_append(&search->choices, ", ...");
    search->choice_count++;
}

static int compare_entries(const void *a, const void *b)
{
    char *groups[] = {sb_group_of(a), sb_group_of(b)};
    int order = strcmp(groups[0], groups[1]);
    free(groups[0]);
    free(groups[1]);
    return order ? order : strcmp(((struct sb_entry *)a)->name, ((struct sb_entry *)b)->name);
}

static void find_choices(struct search *search)
{
    struct sb_catalogue *catalogue = &search->catalogue;
    qsort(catalogue->entries, catalogue->count, sizeof *catalogue->entries, compare_entries);
    for (int64_t first = 0, end = 0; first < catalogue->count; first = end) {
        char *group = sb_group_of(&catalogue->entries[first]);
        for (bool is_member = true; is_member && ++end < catalogue->count;) {
            char *next = sb_group_of(&catalogue->entries[end]);
            is_member = strcmp(next, group) == 0;
            free(next);
        }
        /* Only the group's own entries are searched, so that many groups take little time. */
        struct search part = {search->path,
                              {catalogue->entries + first, end - first, NULL, catalogue->is_own}};
        bool is_whole = *group && is_table(&part, group);
        if (is_whole && search->tables++ == 0)
            sb_append(&search->first_table, "%s", group);
        if (is_whole) {
            sb_append(&search->table_names, "%s/%s", search->tables > 1 ? ", " : "", group);
            offer(search, group);
        }
        for (int64_t i = first; i < end && !is_whole; i++) {
            const struct sb_entry *entry = &catalogue->entries[i];
            if (entry->element != SB_ELEMENTS && entry->shape.axes <= 2)
                offer(search, entry->name);
        }
        free(group);
    }
}

static bool has_group(const struct sb_catalogue *catalogue, const char *group)
{
    size_t length = strlen(group);
    for (int64_t i = 0; i < catalogue->count; i++) {
        const char *name = catalogue->entries[i].name;
        if (strncmp(name, group, length) == 0 && name[length] == '/')
            return true;
    }
    return false;
}

/* The group that a whole file stands for, to be freed; or NULL if it stands for one array. */
static char *default_group(const struct search *search)
{
    const struct sb_catalogue *catalogue = &search->catalogue;
    const struct sb_entry *main = sb_find_entry(catalogue, catalogue->main);
    if (catalogue->count < 2 || (main && !catalogue->is_own))
        return NULL;
    char *group = main ? sb_group_of(main) : sb_format("%s", "");
    if (is_table(search, group))
        return group;
    free(group);
    if (main && search->tables == 0)
        return NULL;
    if (search->tables == 1 && (main || search->choice_count == 1))
        return sb_format("%s", search->first_table.text);
    return sb_format("%s", "");
}

/* The files behind a column are behind the table too. */
static void add_sources(struct sb_index *index, const char *input)
{
    static const enum sb_index_part parts[] = {SB_FILES, SB_FOLDERS};
    struct sb_index own = {0};
    sb_index_array_file(input, SB_NO_SERIES, &own);
    for (int i = 0; i < SB_LENGTH(parts); i++) {
        for (struct sb_cursor paths = sb_cursor_of(&own.parts[parts[i]]); sb_has_more(&paths);)
            sb_pack_text(&index->parts[parts[i]], sb_unpack_text(&paths));
    }
    sb_free_index(&own);
}

static void pack_plan(struct sb_table_plan plan, struct sb_index *index)
{
    struct sb_pack *pack = &index->parts[SB_TABLE_PLAN];
    sb_pack(pack, &plan, sizeof plan);
    for (int i = 0; i < plan.count; i++) {
        const struct sb_planned_column *column = &plan.columns[i];
        sb_pack(pack, column, sizeof *column);
        sb_pack_text(pack, column->title);
        sb_pack_text(pack, column->input);
        if (*column->input && !column->text_bytes)
            add_sources(index, column->input);
    }
}

static void index_group(const struct search *search, const char *group, struct sb_index *index)
{
    struct sb_group_table table = sb_tabulate_group(search->path, &search->catalogue, group);
    const char *name = table.plan.name.text;
    if (*table.obstacle.text)
        sb_refuse("%s: is not one table, since %s%s%s", name, table.obstacle.text,
                  search->choice_count ? "; name one of " : "", search->choices.text);
    if (*table.left_out.text)
        sb_add_warning(index, "%s: these datasets cannot be columns, and are left out: %s", name,
                       table.left_out.text);
    if (search->tables > (*group ? 1 : 0))
        table.plan.choices = search->table_names;
    pack_plan(table.plan, index);
    sb_free_group_table(&table);
    index->is_made = true;
}

/* Without the slashes at either end. To be freed. */
static char *bare_name(const char *dataset)
{
    char *name = sb_format("%s", dataset ? dataset + strspn(dataset, "/") : "");
    for (size_t length = strlen(name); length > 0 && name[length - 1] == '/';)
        name[--length] = '\0';
    return name;
}

void sb_index_table(const char *input, int series, struct sb_index *index)
{
    struct sb_location location = sb_locate(input);
    struct search search = {location.path};
    char *named = bare_name(location.dataset), *group = NULL;
    sb_list_array_file(location, &search.catalogue);
    if (search.catalogue.count > 0)
        find_choices(&search);
    if (!*named)
        group = default_group(&search);
    else if (has_group(&search.catalogue, named))
        group = sb_format("%s", named);

    if (group) {
        index_group(&search, group, index);
    } else {
        sb_index_array_file(input, series, index);
        pack_plan((struct sb_table_plan){.choices = search.choices}, index);
    }
    for (int64_t i = 0; i < search.catalogue.count; i++)
        free(search.catalogue.entries[i].name);
    free(search.catalogue.entries);
    free(search.catalogue.main);
    free(group);
    free(named);
    free(location.path);
    free(location.dataset);
}

bool sb_is_table(const struct sb_index *index)
{
    struct sb_table_plan plan = sb_table_plan_of(index);
    free(plan.columns);
    return plan.count > 0;
}

struct sb_table_plan sb_table_plan_of(const struct sb_index *index)
{
    struct sb_table_plan plan = {0};
    struct sb_cursor cursor = sb_cursor_of(&index->parts[SB_TABLE_PLAN]);
    if (sb_has_more(&cursor))
        plan = *(const struct sb_table_plan *)sb_unpack(&cursor, sizeof plan);
    if (plan.count == 0)
        return plan;
    plan.columns = sb_allocate(plan.count * (int64_t)sizeof *plan.columns);
    for (int i = 0; i < plan.count; i++) {
        struct sb_planned_column *column = &plan.columns[i];
        *column = *(const struct sb_planned_column *)sb_unpack(&cursor, sizeof *column);
        column->title = sb_unpack_text(&cursor);
        column->input = sb_unpack_text(&cursor);
    }
    return plan;
}

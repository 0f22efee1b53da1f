#include "src/io/columns/group.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/io/columns/conventions.h"

struct builder {
    const char *path;
    const struct sb_catalogue *catalogue;
    const struct sb_entry **members;
    int64_t count;
    const struct sb_entry *main; /* In the root of an output of splitbox; else NULL. */
    const struct sb_row_convention *convention;
    struct sb_group_table table;
};

const struct sb_entry *sb_find_entry(const struct sb_catalogue *catalogue, const char *name)
{
    for (int64_t i = 0; name && i < catalogue->count; i++) {
        if (strcmp(catalogue->entries[i].name, name) == 0)
            return &catalogue->entries[i];
    }
    return NULL;
}

static const char *title_of(const struct sb_entry *entry)
{
    return basename(entry->name);
}

char *sb_group_of(const struct sb_entry *entry)
{
    return sb_format("%.*s", (int)sb_max(0, title_of(entry) - entry->name - 1), entry->name);
}

static bool is_called(const struct sb_entry *entry, const char *title)
{
    return title && strcmp(title_of(entry), title) == 0;
}

static int compare_members(const void *a, const void *b)
{
    return sb_compare_column_names(title_of(*(const struct sb_entry *const *)a),
                                   title_of(*(const struct sb_entry *const *)b));
}

static void gather_members(struct builder *builder, const char *group)
{
    const struct sb_catalogue *catalogue = builder->catalogue;
    builder->members = sb_allocate(catalogue->count * (int64_t)sizeof(struct sb_entry *));
    for (int64_t i = 0; i < catalogue->count; i++) {
        const struct sb_entry *entry = &catalogue->entries[i];
        char *home = sb_group_of(entry);
        if (strcmp(home, group) == 0 && !(builder->main && sb_stands_apart(entry->name)))
            builder->members[builder->count++] = entry;
        free(home);
    }
    qsort(builder->members, builder->count, sizeof(struct sb_entry *), compare_members);
}

static bool can_be_column(const struct sb_entry *entry)
{
    return entry->shape.axes > 0 && (entry->element != SB_ELEMENTS || entry->text_bytes);
}

static bool is_offsets(const struct builder *builder, const struct sb_entry *entry)
{
    return builder->convention && is_called(entry, builder->convention->offsets) &&
           entry->shape.axes == 1 && entry->element == SB_INT64;
}

/* The axis of a grid along which an entry gives the places, or a negative number. */
static int axis_under(const struct builder *builder, const struct sb_entry *entry,
                      const struct sb_shape *grid)
{
    int from_end = sb_coordinate_axis(title_of(entry)), axis = grid->axes + from_end;
    bool fits = builder->catalogue->is_own && grid->axes > 1 && from_end < 0 && axis >= 0 &&
                entry->shape.axes == 1 && can_be_column(entry) &&
                entry->shape.length[0] == grid->length[axis];
    return fits ? axis : -1;
}

/* The member whose first axes are the rows: one with the fewest axes, and if possible no list of
 * places. */
static const struct sb_entry *find_model(const struct builder *builder)
{
    const struct sb_entry *model = NULL;
    int least = 0;
    for (int64_t i = 0; i < builder->count; i++) {
        const struct sb_entry *entry = builder->members[i];
        bool gives_places = builder->catalogue->is_own && sb_coordinate_axis(title_of(entry));
        int cost = entry->shape.axes + (gives_places ? SB_MAX_AXES : 0);
        if (can_be_column(entry) && !is_offsets(builder, entry) && (!model || cost < least)) {
            model = entry;
            least = cost;
        }
    }
    return builder->main ? builder->main : model;
}

static struct sb_shape find_rows(const struct builder *builder, const struct sb_entry *model)
{
    const struct sb_row_convention *convention = builder->convention;
    struct sb_shape rows = model->shape;
    int axes = 1;
    while (convention && axes < sb_min(rows.axes, SB_MOST_ROW_AXES) && convention->axes[axes])
        axes++;
    for (int64_t i = 0; i < builder->count; i++) {
        if (axis_under(builder, builder->members[i], &model->shape) >= 0)
            axes = rows.axes;
    }
    rows.axes = axes;
    return rows;
}

/* `entry` may be NULL. Returns the column's index. */
static int add_column(struct builder *builder, enum sb_column_kind kind, int key, const char *title,
                      const struct sb_entry *entry)
{
    struct sb_table_plan *plan = &builder->table.plan;
    plan->columns = sb_grow(plan->columns, plan->count, sizeof *plan->columns);
    plan->columns[plan->count] = (struct sb_planned_column){
        .kind = kind,
        .key = key,
        .length = entry ? entry->shape.length[0] : 0,
        .text_bytes = entry ? entry->text_bytes : 0,
        .width = kind == SB_STORED && entry->shape.axes > plan->rows.axes
                     ? entry->shape.length[plan->rows.axes]
                     : 1,
        .is_hidden = !*title,
        .title = sb_format("%s", title),
        .input = entry ? sb_format("%s:/%s", builder->path, entry->name) : sb_format("%s", ""),
    };
    plan->is_unsized |= entry && entry->is_unsized;
    return plan->count++;
}

/* Follows a column of indices on `axis` with their names, if the file has those. A `length` that is
 * not negative is the number of names that there must be. */
static void add_names(struct builder *builder, int key, const char *axis, int64_t length)
{
    char *name = sb_format("%s_names", axis), *title = sb_format("%s_name", axis);
    const struct sb_entry *names = sb_find_entry(builder->catalogue, name);
    if (names && names->text_bytes && (length < 0 || names->shape.length[0] == length))
        add_column(builder, SB_LOOKED_UP, key, title, names);
    free(title);
    free(name);
}

/* Adds the columns that say where a row lies on one axis. */
static void add_axis(struct builder *builder, int axis)
{
    const struct sb_shape *rows = &builder->table.plan.rows;
    const char *name =
        builder->convention && axis < SB_MOST_ROW_AXES ? builder->convention->axes[axis] : NULL;
    for (int64_t i = 0; i < builder->count; i++) {
        const struct sb_entry *entry = builder->members[i];
        if (is_offsets(builder, entry) && name) {
            add_names(builder, add_column(builder, SB_OWNER, 0, name, entry), name, -1);
            return;
        }
        if (axis_under(builder, entry, rows) == axis) {
            add_column(builder, SB_LOOKED_UP, add_column(builder, SB_PLACE, axis, "", NULL),
                       title_of(entry), entry);
            builder->table.datasets++;
            return;
        }
    }
    struct sb_text title = {""};
    sb_append(&title, "axis_%d", axis);
    if (name && !builder->convention->offsets)
        add_names(builder, add_column(builder, SB_PLACE, axis, name, NULL), name,
                  rows->length[axis]);
    else if (rows->axes > 1)
        add_column(builder, SB_PLACE, axis, title.text, NULL);
}

static void add_member(struct builder *builder, const struct sb_entry *entry,
                       const struct sb_entry *model)
{
    struct sb_group_table *table = &builder->table;
    const struct sb_shape *rows = &table->plan.rows, *shape = &entry->shape;
    if (is_offsets(builder, entry) || axis_under(builder, entry, rows) >= 0)
        return;
    bool has_rows = shape->axes >= rows->axes &&
                    memcmp(shape->length, rows->length, rows->axes * sizeof *rows->length) == 0;
    if (can_be_column(entry) && has_rows && shape->axes <= rows->axes + 1) {
        int key = entry->text_bytes ? add_column(builder, SB_PLACE, 0, "", NULL) : 0;
        int column = add_column(builder, entry->text_bytes ? SB_LOOKED_UP : SB_STORED, key,
                                title_of(entry), entry);
        table->datasets++;
        if (builder->convention && is_called(entry, builder->convention->pointer) &&
            entry->element == SB_INT64 && shape->axes == rows->axes)
            add_names(builder, column, builder->convention->target, -1);
    } else if (builder->main) {
        /* The root of an output holds images beside its table. */
    } else if (has_rows || !can_be_column(entry)) {
        sb_append(&table->left_out, "%s/%s", *table->left_out.text ? ", " : "", entry->name);
    } else if (!*table->obstacle.text) {
        sb_append(&table->obstacle, "/%s is %s and /%s is %s", model->name,
                  sb_shape_text(&model->shape).text, entry->name, sb_shape_text(shape).text);
    }
}

struct sb_group_table sb_tabulate_group(const char *path, const struct sb_catalogue *catalogue,
                                        const char *group)
{
    struct builder builder = {path, catalogue};
    struct sb_group_table *table = &builder.table;
    if (catalogue->is_own) {
        builder.main = *group ? NULL : sb_find_entry(catalogue, catalogue->main);
        builder.convention = sb_row_convention(builder.main ? builder.main->name : group);
    }
    sb_append(&table->plan.name, "%s%s%s", path, *group ? ":/" : "", group);
    gather_members(&builder, group);
    const struct sb_entry *model = find_model(&builder);
    if (model && can_be_column(model)) {
        table->plan.rows = find_rows(&builder, model);
        for (int axis = 0; axis < table->plan.rows.axes; axis++)
            add_axis(&builder, axis);
        for (int64_t i = 0; i < builder.count; i++)
            add_member(&builder, builder.members[i], model);
    }
    /* Images that happen to lie side by side are no columns. */
    bool is_images = builder.main && !builder.convention &&
                     (builder.main->shape.axes > table->plan.rows.axes || table->datasets < 2);
    if ((table->datasets == 0 || is_images) && !*table->obstacle.text)
        sb_append(&table->obstacle, "it has no columns");
    free(builder.members);
    return builder.table;
}

void sb_free_group_table(struct sb_group_table *table)
{
    for (int i = 0; i < table->plan.count; i++) {
        free((char *)table->plan.columns[i].title);
        free((char *)table->plan.columns[i].input);
    }
    free(table->plan.columns);
}

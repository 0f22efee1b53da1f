/* Plans a table whose columns are the datasets in one group of a file. Nothing here refuses. */
#ifndef SB_COLUMNS_GROUP_H
#define SB_COLUMNS_GROUP_H

#include "src/io/columns/plan.h"

struct sb_group_table {
    struct sb_table_plan plan; /* Its columns and their texts are on the heap. */
    int datasets;              /* How many of the group's datasets the table includes. */
    struct sb_text left_out;   /* The names of omitted datasets that a user would miss. */
    struct sb_text obstacle;   /* If not empty, why the group cannot be a table. */
};

/* `group` is a name such as "regions", or "" for the root. */
struct sb_group_table sb_tabulate_group(const char *path, const struct sb_catalogue *catalogue,
                                        const char *group);
void sb_free_group_table(struct sb_group_table *table);

/* Returns the catalogue's entry of this name, or NULL if there is none. */
const struct sb_entry *sb_find_entry(const struct sb_catalogue *catalogue, const char *name);

/* Returns the name of the entry's group, to be freed. */
char *sb_group_of(const struct sb_entry *entry);

#endif

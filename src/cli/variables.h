/* The variables of --set, which replace ${NAME} in the values of a parameter file. */
#ifndef SB_VARIABLES_H
#define SB_VARIABLES_H

#include "src/cli/arguments.h"

/* A table of one option, --set. */
extern const struct sb_option sb_variable_options[];

struct sb_variable {
    char *name;
    const char *value; /* NULL if the file names it and no --set does. */
    bool is_used;
};

struct sb_variables {
    struct sb_variable *list;
    int count;
};

/* The values point into the arguments. The last of a repeated name counts. */
struct sb_variables sb_read_variables(const struct sb_arguments *arguments);

/* Whether the text has a ${NAME} to which no --set gives a value. */
bool sb_has_unset_variable(const struct sb_variables *variables, const char *text);

/* The text with its variables replaced, to be freed. A value is not searched for further ones. The
 * first name that is not set is added to `unset`. Once the result is longer than `most` bytes, the
 * rest is left out. */
char *sb_replace_variables(struct sb_variables *variables, const char *text, int64_t most,
                           struct sb_text *unset);

/* Warns of variables that are not set or not used in the file `path`, and releases all. */
void sb_end_variables(struct sb_variables *variables, const char *path);

#endif

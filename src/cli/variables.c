#include "src/cli/variables.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"

/* So many names that are not set get a warning. */
enum { MOST_UNSET = 20 };

const struct sb_option sb_variable_options[] = {
    {"set", SB_TEXT, 0, "NAME=VALUE",
     .help = "Replace ${NAME} in the file's values. It may be given several times."},
    {0},
};

/* Of the name at the start of `text`; 0 if there is none. */
static int name_length(const char *text)
{
    int length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
        length++;
    return length;
}

static struct sb_variable *find(const struct sb_variables *variables, const char *name, int length)
{
    for (int i = 0; i < variables->count; i++) {
        const char *other = variables->list[i].name;
        if (strncmp(other, name, length) == 0 && !other[length])
            return &variables->list[i];
    }
    return NULL;
}

static struct sb_variable *add(struct sb_variables *variables, const char *name, int length)
{
    variables->list = sb_grow(variables->list, variables->count, sizeof *variables->list);
    variables->list[variables->count] = (struct sb_variable){sb_format("%.*s", length, name)};
    return &variables->list[variables->count++];
}

struct sb_variables sb_read_variables(const struct sb_arguments *arguments)
{
    struct sb_variables variables = {0};
    for (int i = 0; i < arguments->count; i++) {
        if (arguments->list[i].option != sb_variable_options)
            continue;
        const char *text = arguments->list[i].value;
        int length = name_length(text);
        if (length == 0 || text[length] != '=')
            sb_refuse("--set: '%s' is not NAME=VALUE, with a name of letters, digits, _ and -",
                      text);
        struct sb_variable *variable = find(&variables, text, length);
        (variable ? variable : add(&variables, text, length))->value = text + length + 1;
    }
    return variables;
}

static void note_unset(struct sb_variables *variables, const char *name, int length)
{
    int unset = 0;
    for (int i = 0; i < variables->count; i++)
        unset += !variables->list[i].value;
    if (unset < MOST_UNSET && !find(variables, name, length))
        add(variables, name, length);
}

/* The length of NAME if `text` starts with ${NAME}, and otherwise 0. */
static int reference_length(const char *text)
{
    int length = strncmp(text, "${", 2) == 0 ? name_length(text + 2) : 0;
    return length > 0 && text[2 + length] == '}' ? length : 0;
}

bool sb_has_unset_variable(const struct sb_variables *variables, const char *text)
{
    for (; *text; text++) {
        int length = reference_length(text);
        const struct sb_variable *variable = length > 0 ? find(variables, text + 2, length) : NULL;
        if (length > 0 && !(variable && variable->value))
            return true;
    }
    return false;
}

char *sb_replace_variables(struct sb_variables *variables, const char *text, int64_t most,
                           struct sb_text *unset)
{
    char *result = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&result, &bytes);
    if (!out)
        sb_fault("out of host memory");
    for (int64_t written = 0; *text && written <= most;) {
        int length = reference_length(text);
        bool is_named = length > 0;
        struct sb_variable *variable = is_named ? find(variables, text + 2, length) : NULL;
        if (variable && variable->value) {
            variable->is_used = true;
            written += fprintf(out, "%s", variable->value);
            text += length + strlen("${}");
            continue;
        }
        if (is_named)
            note_unset(variables, text + 2, length);
        if (is_named && !*unset->text)
            sb_append(unset, "%.*s", length, text + 2);
        written += fprintf(out, "%c", *text++);
    }
    fclose(out);
    return result;
}

void sb_end_variables(struct sb_variables *variables, const char *path)
{
    for (int i = 0; i < variables->count; i++) {
        const struct sb_variable *it = &variables->list[i];
        if (sb_world()->rank == 0 && !it->value)
            fprintf(stderr,
                    "splitbox: warning: %s: ${%s} is not set, and stays as it is; give --set "
                    "%s=VALUE\n",
                    path, it->name, it->name);
        else if (sb_world()->rank == 0 && !it->is_used)
            fprintf(stderr, "splitbox: warning: --set %s: has no effect, since %s has no ${%s}\n",
                    it->name, path, it->name);
        free(it->name);
    }
    free(variables->list);
}

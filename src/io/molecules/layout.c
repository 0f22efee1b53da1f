/* The layout is never judged from one line alone. A column counts as SMILES if it has them in most
 * rows of a sample. */
#include "src/io/molecules/layout.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/base/allocation.h"
#include "src/base/error.h"

enum { SAMPLE_LINES = 50, MOST_COMMENTS = 50, MOST_COLUMNS = 1000 };

struct sample {
    const char *path;
    int count;
    char *lines[SAMPLE_LINES + MOST_COMMENTS];
    int64_t numbers[SAMPLE_LINES + MOST_COMMENTS];
    struct sb_fields fields; /* Of the line that was last split. */
};

bool sb_is_comment(const char *line)
{
    return line[strspn(line, " \t")] == '#';
}

/* pandas writes "" for a missing value in a table of one column. */
bool sb_is_empty(const char *line)
{
    return line[strspn(line, " \t,;\"")] == '\0' && strcmp(line, "\"\"") != 0;
}

static void take_sample(struct sample *sample, struct sb_lines *lines)
{
    for (int records = 0; records < SAMPLE_LINES && sb_next_line(lines);) {
        bool is_comment = sb_is_comment(lines->text);
        if (sb_is_empty(lines->text) || (is_comment && sample->count - records == MOST_COMMENTS))
            continue;
        records += !is_comment;
        sample->numbers[sample->count] = lines->number;
        sample->lines[sample->count++] = sb_format("%s", lines->text);
    }
}

static enum sb_likeness likeness_at(struct sample *sample, int line, char separator, int column)
{
    sb_split_record(&sample->fields, sample->lines[line], separator);
    const char *field = sb_field_at(&sample->fields, column);
    return field && !sb_is_comment(sample->lines[line]) ? sb_smiles_likeness(field) : SB_NO_SMILES;
}

/* Whether half of the records from line `first` on are that like SMILES in a column. */
static bool holds_smiles(struct sample *sample, int first, char separator, int column,
                         enum sb_likeness least)
{
    int records = 0, alike = 0;
    for (int line = first; line < sample->count; line++) {
        records += !sb_is_comment(sample->lines[line]);
        alike += likeness_at(sample, line, separator, column) >= least;
    }
    return alike > 0 && 2 * alike >= records;
}

/* -1 if there is none, or `name` is NULL. */
static int find_column(const struct sample *sample, const char *name)
{
    int found = -1;
    const char *field = sample->fields.text;
    for (int i = 0; name && i < sample->fields.count; i++, field += strlen(field) + 1) {
        if (strcasecmp(field, name) == 0 && found >= 0)
            sb_refuse("%s: has two columns called '%s'", sample->path, name);
        found = strcasecmp(field, name) == 0 ? i : found;
    }
    return found;
}

/* R's write.table() has no name above its row names, so its rows have a field more. */
static void allow_for_row_names(struct sample *sample, int line, struct sb_molecule_layout *layout)
{
    char separator = layout->separator;
    if (line + 1 == sample->count ||
        holds_smiles(sample, line + 1, separator, layout->smiles_column, SB_SMILES_LETTERS) ||
        !holds_smiles(sample, line + 1, separator, layout->smiles_column + 1, SB_WELL_FORMED))
        return;
    sb_split_record(&sample->fields, sample->lines[line + 1], separator);
    if (sample->fields.count == layout->columns + 1) {
        layout->columns++;
        layout->smiles_column++;
        layout->name_column += layout->name_column >= 0;
    }
}

/* Whether a line, which may be a comment, has a column called `name`. */
static bool read_header(struct sample *sample, int line, const char *name, const char *name_column,
                        struct sb_molecule_layout *layout)
{
    const char *text = sample->lines[line] + (sample->lines[line][0] == '#');
    if (!name || !strcasestr(text, name))
        return false;
    for (const char *separator = strpbrk(text, "\t,;") ? "\t,;" : " "; *separator; separator++) {
        sb_split_record(&sample->fields, text, *separator);
        int column = find_column(sample, name);
        if (column >= 0) {
            *layout =
                (struct sb_molecule_layout){sample->numbers[line], *separator, sample->fields.count,
                                            column, find_column(sample, name_column)};
            allow_for_row_names(sample, line, layout);
            sb_split_record(&sample->fields, text, *separator);
            return true;
        }
    }
    return false;
}

/* A title may have the word too, and so may a molecule's name. But a header has no SMILES before
 * or above it, and has them below it unless it is the first line of a table. It has just been
 * split. */
static bool is_header(struct sample *sample, int line, const struct sb_molecule_layout *layout)
{
    const char *first = sample->fields.text;
    if (strlen(first) > strlen("NSC") && sb_smiles_likeness(first) == SB_WELL_FORMED)
        return false;
    for (int title = 0; title < line; title++) {
        if (likeness_at(sample, title, layout->separator, layout->smiles_column) != SB_NO_SMILES)
            return false;
    }
    bool is_plain = line == 0 && !sb_is_comment(sample->lines[0]) &&
                    (layout->smiles_column == 0 ? layout->columns == 1 || layout->separator != ' '
                                                : strchr(",;", layout->separator) != NULL);
    return is_plain || holds_smiles(sample, line + 1, layout->separator, layout->smiles_column,
                                    SB_SMILES_LETTERS);
}

static bool find_header(struct sample *sample, struct sb_molecule_columns wanted,
                        struct sb_molecule_layout *layout)
{
    for (int line = sample->count - 1; line >= 0; line--) {
        bool is_users = read_header(sample, line, wanted.smiles, wanted.name, layout);
        if ((is_users || read_header(sample, line, "smiles", wanted.name, layout)) &&
            is_header(sample, line, layout)) {
            layout->found.smiles = is_users ? wanted.smiles : NULL;
            return true;
        }
    }
    return false;
}

/* The columns with "smiles" in their name and SMILES below it. Returns how many there are, and
 * describes the last. */
static int find_like_smiles(struct sample *sample, int line, char separator,
                            struct sb_molecule_layout *layout)
{
    struct sb_fields names = {0};
    sb_split_record(&names, sample->lines[line] + (sample->lines[line][0] == '#'), separator);
    int found = 0;
    const char *name = names.text;
    for (int column = 0; column < sb_min(names.count, MOST_COLUMNS);
         column++, name += strlen(name) + 1) {
        if (strcasestr(name, "smiles") &&
            holds_smiles(sample, line + 1, separator, column, SB_SMILES_LETTERS)) {
            *layout =
                (struct sb_molecule_layout){sample->numbers[line], separator, names.count, column};
            found++;
        }
    }
    free(names.text);
    return found;
}

/* For a header such as ChEMBL's, whose column is called canonical_smiles. A comment counts only if
 * the user has named a column, for it may be prose. */
static bool find_header_like_smiles(struct sample *sample, struct sb_molecule_columns wanted,
                                    struct sb_molecule_layout *layout)
{
    for (int line = sample->count - 1; line >= 0; line--) {
        const char *text = sample->lines[line];
        if (!strcasestr(text, "smiles") || (sb_is_comment(text) && !wanted.name))
            continue;
        for (const char *separator = strpbrk(text, "\t,;") ? "\t,;" : " "; *separator;
             separator++) {
            int found = *separator == ' ' || strchr(text, *separator)
                            ? find_like_smiles(sample, line, *separator, layout)
                            : 0;
            if (found > 1)
                sb_refuse("%s: has %d columns of SMILES in '%.200s'; choose one with --column",
                          sample->path, found, text);
            if (found == 0)
                continue;
            sb_split_record(&sample->fields, text + (*text == '#'), *separator);
            layout->name_column = find_column(sample, wanted.name);
            if (is_header(sample, line, layout))
                return true;
        }
    }
    return false;
}

static bool is_named_as_a_table(const char *path)
{
    return strcasestr(basename(path), ".csv") || strcasestr(basename(path), ".tsv");
}

/* The first column of well-formed SMILES, since "NSC123" too is made of their letters; or -1. */
static int best_column(struct sample *sample, int first, char separator)
{
    sb_split_record(&sample->fields, sample->lines[first], separator);
    int columns = (int)sb_min(sample->fields.count, 100);
    for (enum sb_likeness least = SB_WELL_FORMED; least != SB_NO_SMILES; least--) {
        for (int column = 0; column < columns; column++) {
            if (holds_smiles(sample, first, separator, column, least))
                return column;
        }
    }
    return -1;
}

/* Whether a column has a branch, a bond, a bracket or an aromatic ring, as no name like CCCP has.
 */
static bool shows_structure(struct sample *sample, int first, char separator, int column)
{
    for (int line = first; line < sample->count; line++) {
        if (likeness_at(sample, line, separator, column) != SB_WELL_FORMED)
            continue;
        const char *field = sb_field_at(&sample->fields, column);
        if (strpbrk(field, "([=#") || strstr(field, "c1"))
            return true;
    }
    return false;
}

/* A later column may hold well-formed SMILES too. It wins if it alone shows structure, except in a
 * .smi file, whose format puts the SMILES first. */
static struct sb_smiles_doubt weigh_rivals(struct sample *sample, int first, char separator,
                                           int column)
{
    struct sb_smiles_doubt doubt = {0};
    bool is_sure = shows_structure(sample, first, separator, column);
    bool may_move = !is_sure && !strcasestr(basename(sample->path), ".smi");
    sb_split_record(&sample->fields, sample->lines[first], separator);
    int columns = (int)sb_min(sample->fields.count, 100);
    for (int rival = column + 1; rival < columns; rival++) {
        if (!holds_smiles(sample, first, separator, rival, SB_WELL_FORMED))
            continue;
        bool has_structure = shows_structure(sample, first, separator, rival);
        if (has_structure && may_move)
            return (struct sb_smiles_doubt){rival + 1, column + 1};
        if (!doubt.taken && (has_structure || !is_sure))
            doubt = (struct sb_smiles_doubt){column + 1, rival + 1};
    }
    return doubt;
}

/* A name, or a CXSMILES suffix, may have commas; so a blank before any of them wins. */
static char separator_of(const char *line, bool is_table)
{
    const char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
    const char *found =
        strpbrk(closing ? closing : line + strspn(line, " "), is_table ? "\t,;" : "\t,; ");
    return (char)(found && (is_table || *found != '\t') ? *found : ' ');
}

static bool all_have_tabs(const struct sample *sample)
{
    for (int line = 0; line < sample->count; line++) {
        if (!sb_is_comment(sample->lines[line]) && !strchr(sample->lines[line], '\t'))
            return false;
    }
    return true;
}

/* The name follows the SMILES. If nothing does, or only a measurement such as 180.16, it is the
 * first field. The first row has just been split. */
static int name_column_beside(const struct sb_fields *fields, int smiles_column)
{
    const char *next = sb_field_at(fields, smiles_column + 1);
    if (smiles_column == 0)
        return next ? 1 : -1;
    bool is_measured = next && strchr(next, '.') && !next[strspn(next, "0123456789+-.eE")];
    return next && *next && !is_measured ? smiles_column + 1 : 0;
}

static struct sb_molecule_layout without_a_header(struct sample *sample)
{
    int first = 0;
    while (first < sample->count && sb_is_comment(sample->lines[first]))
        first++;
    if (first == sample->count)
        sb_refuse("%s: has no molecules", sample->path);
    const char *line = sample->lines[first];
    char separator = separator_of(line, is_named_as_a_table(sample->path));
    int column = best_column(sample, first, separator);
    /* Between tabs, a name before the SMILES may have blanks and commas. */
    if (column != 0 && all_have_tabs(sample) && best_column(sample, first, '\t') > 0) {
        separator = '\t';
        column = best_column(sample, first, separator);
    }
    struct sb_smiles_doubt doubt = weigh_rivals(sample, first, separator, column);
    column = doubt.taken ? doubt.taken - 1 : column;

    if (separator == ' ' && column <= 0) {
        bool is_title =
            likeness_at(sample, first, ' ', 0) == SB_NO_SMILES && strcasestr(line, "smiles");
        return (struct sb_molecule_layout){.header_line = is_title ? sample->numbers[first] : 0,
                                           .doubt = doubt};
    }
    if (likeness_at(sample, first, separator, column) == SB_NO_SMILES)
        sb_refuse(
            "%s: has no column called 'smiles' in its first line, '%.200s'; name the one with "
            "the SMILES with --column",
            sample->path, line);
    return (struct sb_molecule_layout){0,
                                       separator,
                                       sample->fields.count,
                                       column,
                                       name_column_beside(&sample->fields, column),
                                       .doubt = doubt};
}

struct sb_molecule_layout sb_find_layout(struct sb_lines *lines, struct sb_molecule_columns wanted)
{
    struct sample sample = {lines->path};
    take_sample(&sample, lines);
    struct sb_molecule_layout layout = {0};
    if (find_header(&sample, wanted, &layout) ||
        find_header_like_smiles(&sample, wanted, &layout)) {
        layout.found.name = layout.name_column >= 0 ? wanted.name : NULL;
        if (layout.smiles_column == 0 && layout.name_column < 0 &&
            strchr(" \t", layout.separator) && !is_named_as_a_table(lines->path))
            layout.separator = 0;
    } else {
        layout = without_a_header(&sample);
    }
    for (int line = 0; line < sample.count; line++)
        free(sample.lines[line]);
    free(sample.fields.text);
    return layout;
}

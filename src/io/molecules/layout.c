#include "src/io/molecules/layout.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "kernels/base/error.h"

static const char SEPARATORS[] = "\t,; ";

/* Above a header. */
enum { MOST_TITLES = 20 };

bool sb_looks_like_smiles(const char *text)
{
    bool has_atom = false;
    for (; *text && *text != ' ' && *text != '\t'; text++) {
        bool is_pair = (text[0] == 'C' && text[1] == 'l') || (text[0] == 'B' && text[1] == 'r');
        bool is_atom = strchr("[BCNOPSFIbcnops*", *text) != NULL;
        if (!is_atom && !strchr("0123456789%()=#$:/\\.-+~@<>", *text))
            return false;
        has_atom |= is_atom;
        text += *text == '[' ? strcspn(text, "] \t") : is_pair;
        if (!*text || *text == ' ' || *text == '\t')
            return false;
    }
    return has_atom;
}

bool sb_holds_a_record(const char *line)
{
    return line[strspn(line, " \t")] != '#' && line[strspn(line, " \t,;\"")] != '\0';
}

enum sb_quoting sb_split_record(struct sb_fields *fields, const char *record, char separator,
                                const char *path)
{
    if (separator != ' ')
        return sb_split_csv(fields, record, separator, path);
    sb_split_words(fields, record);
    return SB_WELL_QUOTED;
}

/* -1 if there is none, or `name` is NULL. */
static int find_column(const struct sb_fields *header, const char *name, const char *path)
{
    int found = -1;
    const char *field = header->text;
    for (int i = 0; name && i < header->count; i++, field += strlen(field) + 1) {
        if (strcasecmp(field, name) == 0 && found >= 0)
            sb_refuse("%s: has two columns called '%s'", path, name);
        found = strcasecmp(field, name) == 0 ? i : found;
    }
    return found;
}

static int first_smiles(const struct sb_fields *fields)
{
    const char *field = fields->text;
    for (int i = 0; i < fields->count; i++, field += strlen(field) + 1) {
        if (sb_looks_like_smiles(field))
            return i;
    }
    return -1;
}

static bool is_named_as_a_table(const char *path)
{
    return strcasestr(basename(path), ".csv") || strcasestr(basename(path), ".tsv");
}

/* Whether the line is a header that has the column `name`. */
static bool read_header(const struct sb_lines *lines, const char *name, const char *name_column,
                        struct sb_fields *fields, struct sb_molecule_layout *layout)
{
    for (const char *separator = SEPARATORS; name && *separator; separator++) {
        bool has_words = *separator == ' ';
        if (!strcasestr(lines->text, name) || !(has_words || strchr(lines->text, *separator)))
            continue;
        sb_split_record(fields, lines->text, *separator, lines->path);
        int column = find_column(fields, name, lines->path);
        /* "CCO smiles" is a molecule with a name, and "My smiles, 2024" a title. */
        bool is_other = column > 0 && strchr(" \t", *separator) &&
                        sb_looks_like_smiles(fields->text) && !is_named_as_a_table(lines->path);
        if (column < 0 || is_other || (has_words && strpbrk(lines->text, ",;")))
            continue;
        *layout = (struct sb_molecule_layout){lines->number, *separator, fields->count, column,
                                              find_column(fields, name_column, lines->path)};
        return true;
    }
    return false;
}

/* The character after the first field; a blank if there is none. */
static char first_separator(const char *line)
{
    line += strspn(line, " ");
    const char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
    const char *separator = strpbrk(closing ? closing : line, SEPARATORS);
    return (char)(separator ? *separator : ' ');
}

static bool has_a_molecule(const struct sb_lines *lines, struct sb_fields *fields)
{
    char separator = first_separator(lines->text);
    sb_split_record(fields, lines->text, (char)(separator == '\t' ? ' ' : separator), lines->path);
    return first_smiles(fields) >= 0;
}

static bool find_header(struct sb_lines *lines, struct sb_molecule_columns wanted,
                        struct sb_fields *fields, struct sb_molecule_layout *layout)
{
    for (int titles = 0; titles <= MOST_TITLES && sb_next_line(lines);) {
        if (!sb_holds_a_record(lines->text))
            continue;
        bool is_users = read_header(lines, wanted.smiles, wanted.name, fields, layout);
        if (is_users || read_header(lines, "smiles", wanted.name, fields, layout)) {
            layout->found.smiles = is_users ? wanted.smiles : NULL;
            layout->found.name = layout->name_column >= 0 ? wanted.name : NULL;
            return true;
        }
        if (has_a_molecule(lines, fields))
            return false;
        titles++;
    }
    return false;
}

/* From the first record. */
static struct sb_molecule_layout without_a_header(struct sb_lines *lines, struct sb_fields *fields)
{
    do {
        if (!sb_next_line(lines))
            sb_refuse("%s: has no molecules", lines->path);
    } while (!sb_holds_a_record(lines->text));
    char separator = first_separator(lines->text);
    bool is_table = separator == ',' || separator == ';' || is_named_as_a_table(lines->path);

    sb_split_words(fields, lines->text);
    if (!is_table && first_smiles(fields) <= 0) {
        bool is_header = first_smiles(fields) < 0 && strcasestr(fields->text, "smiles");
        return (struct sb_molecule_layout){.header_line = is_header ? lines->number : 0};
    }
    sb_split_record(fields, lines->text, separator, lines->path);
    int column = first_smiles(fields);
    if (column < 0)
        sb_refuse(
            "%s: has no column called 'smiles' in its first line, '%.200s'; name the one with "
            "the SMILES with --column",
            lines->path, lines->text);
    int name_column = column + 1 < fields->count ? column + 1 : -1;
    return (struct sb_molecule_layout){0, separator, fields->count, column, name_column};
}

struct sb_molecule_layout sb_find_layout(struct sb_lines *lines, struct sb_molecule_columns wanted)
{
    struct sb_fields fields = {0};
    struct sb_molecule_layout layout = {0};
    if (!find_header(lines, wanted, &fields, &layout)) {
        sb_lines_rewind(lines);
        layout = without_a_header(lines, &fields);
    } else if (layout.smiles_column == 0 && layout.name_column < 0 &&
               strchr(" \t", layout.separator) && !is_named_as_a_table(lines->path)) {
        layout.separator = 0;
    }
    free(fields.text);
    return layout;
}

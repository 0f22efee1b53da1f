#include "src/io/molecules/molecules.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/raw.h"
#include "src/io/molecules/layout.h"

/* Of one record. An open quote would otherwise swallow the rest of the file. */
enum { MOST_LINES = 1000 };

struct sb_molecules {
    struct sb_lines lines;
    struct sb_molecule_layout layout;
    struct sb_fields fields;
    struct sb_range commented;
    char line_number[24];
};

struct sb_molecules *sb_molecules_open(const char *path, struct sb_molecule_columns columns)
{
    struct sb_molecules *file = sb_allocate(sizeof *file);
    file->lines = sb_lines_open(path);
    file->layout = sb_find_layout(&file->lines, columns);
    sb_lines_seek(&file->lines, (struct sb_text_place){0});
    while (file->lines.number < file->layout.header_line) {
        if (!sb_next_line(&file->lines))
            sb_refuse_changed(path);
    }
    return file;
}

void sb_molecules_close(struct sb_molecules *file)
{
    sb_lines_close(&file->lines);
    free(file->fields.text);
    free(file);
}

struct sb_text_place sb_molecules_place(const struct sb_molecules *file)
{
    return sb_lines_place(&file->lines);
}

void sb_molecules_seek(struct sb_molecules *file, struct sb_text_place place)
{
    sb_lines_seek(&file->lines, place);
}

bool sb_has_unused_columns(const struct sb_molecules *file)
{
    return file->layout.separator && file->layout.name_column < 0 && file->layout.columns > 1;
}

struct sb_smiles_doubt sb_doubt_about_smiles(const struct sb_molecules *file)
{
    return file->layout.doubt;
}

struct sb_molecule_columns sb_columns_found(const struct sb_molecules *file)
{
    return file->layout.found;
}

struct sb_range sb_rows_commented_out(const struct sb_molecules *file)
{
    return file->commented;
}

/* A SMILES, perhaps a CXSMILES suffix between bars, and a name up to the next tab. */
static void split_line(struct sb_molecules *file, struct sb_molecule *molecule)
{
    const char *at = file->lines.text;
    sb_clear_fields(&file->fields);
    at = sb_take_field(&file->fields, at + strspn(at, " \t"), " \t");
    at += strspn(at, " \t");
    if (*at == '|' && strchr(at + 1, '|')) {
        at = strchr(at + 1, '|') + 1;
        at += strspn(at, " \t");
    }
    sb_take_field(&file->fields, at, "\t");
    molecule->smiles = sb_field_at(&file->fields, 0);
    molecule->name = sb_field_at(&file->fields, 1);
}

/* A quoted field may go on in the next lines, unless blanks separate the fields. */
static void split_record(struct sb_molecules *file, int64_t first_line)
{
    struct sb_lines *lines = &file->lines;
    struct sb_fields *fields = &file->fields;
    char separator = file->layout.separator;
    sb_split_record(fields, lines->text, separator);
    if (!fields->has_open_quote || separator == ' ')
        return;

    char *record = sb_format("%s", lines->text);
    while (fields->has_open_quote && lines->number - first_line < MOST_LINES &&
           strlen(record) < SB_LONGEST_LINE && sb_next_line(lines)) {
        char *longer = sb_format("%s\n%s", record, lines->text);
        free(record);
        record = longer;
        sb_split_record(fields, record, separator);
    }
    free(record);
    if (fields->has_open_quote || fields->has_stray_quote)
        sb_refuse("%s, line %" PRId64 ": has a quote that is not closed", lines->path, first_line);
}

/* Columns that are not read may be missing at the end, but more fields mean that some have moved.
 */
static void check_width(const struct sb_molecules *file, int64_t line)
{
    const struct sb_molecule_layout *layout = &file->layout;
    const struct sb_fields *fields = &file->fields;
    const char *extra = sb_field_at(fields, layout->columns);
    int extras = fields->count - layout->columns;
    bool has_more = extra && fields->text + fields->length - extra > extras;
    if (has_more || fields->count <= layout->smiles_column)
        sb_refuse("%s, line %" PRId64 ": has %s, and the table has %d%s", file->lines.path, line,
                  sb_count_text(fields->count, "field").text, layout->columns,
                  has_more ? "; put a field that holds the separator in quotes" : "");
}

static void split_row(struct sb_molecules *file, struct sb_molecule *molecule)
{
    const struct sb_molecule_layout *layout = &file->layout;
    split_record(file, molecule->line);
    check_width(file, molecule->line);
    molecule->smiles = sb_field_at(&file->fields, layout->smiles_column);
    molecule->name = sb_field_at(&file->fields, layout->name_column);
    if (!layout->header_line && *molecule->smiles &&
        sb_smiles_likeness(molecule->smiles) == SB_NO_SMILES)
        sb_refuse("%s: has no column called 'smiles', and '%.100s' in line %" PRId64
                  " is not a SMILES; name the column with --column",
                  file->lines.path, molecule->smiles, molecule->line);
}

/* Its first field may be a spreadsheet's #N/A. */
static bool is_passed_over(struct sb_molecules *file)
{
    const struct sb_lines *lines = &file->lines;
    if (!sb_is_comment(lines->text))
        return sb_is_empty(lines->text);
    if (file->layout.smiles_column > 0) {
        sb_split_record(&file->fields, lines->text, file->layout.separator);
        const char *field = sb_field_at(&file->fields, file->layout.smiles_column);
        if (field && sb_smiles_likeness(field) != SB_NO_SMILES && file->commented.count++ == 0)
            file->commented.first = lines->number;
    }
    return true;
}

bool sb_next_molecule(struct sb_molecules *file, struct sb_molecule *molecule)
{
    do {
        if (!sb_next_line(&file->lines))
            return false;
    } while (is_passed_over(file));

    molecule->line = file->lines.number;
    if (file->layout.separator)
        split_row(file, molecule);
    else
        split_line(file, molecule);
    /* In quotes, it may have blanks before it and a suffix behind. The buffer is the file's. */
    char *smiles = (char *)molecule->smiles + strspn(molecule->smiles, " \t");
    smiles[strcspn(smiles, " \t\n")] = '\0';
    molecule->smiles = smiles;

    if (!molecule->name || !*molecule->name) {
        snprintf(file->line_number, sizeof file->line_number, "%" PRId64, molecule->line);
        molecule->name = file->line_number;
    }
    return true;
}

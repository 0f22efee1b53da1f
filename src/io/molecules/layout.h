/* Works out the layout of a file of molecules from its first lines. */
#ifndef SB_MOLECULE_LAYOUT_H
#define SB_MOLECULE_LAYOUT_H

#include "src/io/molecules/molecules.h"
#include "src/io/text/fields.h"

struct sb_molecule_layout {
    int64_t header_line; /* 0 if there is none. */
    /* A table's separator: a tab, a comma, a semicolon or a blank. It is 0 if the file is no table,
     * and each line has a SMILES followed by a name. */
    char separator;
    int columns, smiles_column, name_column; /* `name_column` is -1 if there are no names. */
    struct sb_molecule_columns found;        /* See sb_columns_found(). */
    struct sb_smiles_doubt doubt;
};

struct sb_molecule_layout sb_find_layout(struct sb_lines *lines, struct sb_molecule_columns wanted);

/* These recognise lines that the reader skips. A line with only separators counts as empty. */
bool sb_is_comment(const char *line);
bool sb_is_empty(const char *line);

#endif

/* How a file of molecules is laid out, as told from its first lines. */
#ifndef SB_MOLECULE_LAYOUT_H
#define SB_MOLECULE_LAYOUT_H

#include "src/io/molecules/molecules.h"
#include "src/io/text/fields.h"

struct sb_molecule_layout {
    int64_t header_line; /* 0 if there is none. */
    /* 0 for a SMILES and then its name; else a table's: a tab, a comma, a semicolon or a blank. */
    char separator;
    int columns, smiles_column, name_column; /* The last may be -1. */
    struct sb_molecule_columns found;        /* See sb_columns_found(). */
    struct sb_smiles_doubt doubt;
};

struct sb_molecule_layout sb_find_layout(struct sb_lines *lines, struct sb_molecule_columns wanted);

/* Lines that are passed over. An empty one may have separators. */
bool sb_is_comment(const char *line);
bool sb_is_empty(const char *line);

#endif

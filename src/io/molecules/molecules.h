/* A file of SMILES: .smi, CSV or TSV, gzipped or not. Nothing here
 * is collective, and any call may refuse. */
#ifndef SB_MOLECULES_H
#define SB_MOLECULES_H

#include "src/io/text/lines.h"

/* The user's names for the columns of a table. Either may be NULL. */
struct sb_molecule_columns {
    const char *smiles, *name;
};

/* Valid until the next is read. A table's row with an empty field has an empty `smiles`. */
struct sb_molecule {
    const char *smiles, *name;
    int64_t line;
};

struct sb_molecules;

struct sb_molecules *sb_molecules_open(const char *path, struct sb_molecule_columns columns);
void sb_molecules_close(struct sb_molecules *file);

/* False at the end. */
bool sb_next_molecule(struct sb_molecules *file, struct sb_molecule *molecule);

/* Where the next molecule is, and going back or forward to such a place. */
struct sb_text_place sb_molecules_place(const struct sb_molecules *file);
void sb_molecules_seek(struct sb_molecules *file, struct sb_text_place place);

/* Whether it is a table that has other columns, and yet names its molecules by their lines. */
bool sb_has_unused_columns(const struct sb_molecules *file);

/* Two columns of a file without a header that could both be its SMILES, counted from 1. Both are 0
 * if there is no doubt. */
struct sb_smiles_doubt {
    int taken, other;
};

struct sb_smiles_doubt sb_doubt_about_smiles(const struct sb_molecules *file);

/* Those of the user's columns that the file has. */
struct sb_molecule_columns sb_columns_found(const struct sb_molecules *file);

/* The rows of a table that were passed over for starting with #, though they have a SMILES: how
 * many so far, and the line of the first. */
struct sb_range sb_rows_commented_out(const struct sb_molecules *file);

/* Of the text up to its first blank. The second has an atom, and nothing but what SMILES are made
 * of; the third also closes its rings and branches. */
enum sb_likeness { SB_NO_SMILES, SB_SMILES_LETTERS, SB_WELL_FORMED };
enum sb_likeness sb_smiles_likeness(const char *text);

#endif

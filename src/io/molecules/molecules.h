/* A file of SMILES, read from its start to its end: .smi, CSV or TSV, gzipped or not. Nothing here
 * is collective, and any call may refuse. */
#ifndef SB_MOLECULES_H
#define SB_MOLECULES_H

#include "kernels/base/types.h"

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
void sb_molecules_rewind(struct sb_molecules *file);

/* Those of the user's columns that the file has. */
struct sb_molecule_columns sb_columns_found(const struct sb_molecules *file);

/* The rows of a table that were passed over for starting with #, though they have a SMILES: since
 * the last rewind, and the line of the first. */
struct sb_range sb_rows_commented_out(const struct sb_molecules *file);

/* Of the text up to its first blank. The second has an atom, and nothing but what SMILES are made
 * of; the third also closes its rings and branches. */
enum sb_likeness { SB_NO_SMILES, SB_SMILES_LETTERS, SB_WELL_FORMED };
enum sb_likeness sb_smiles_likeness(const char *text);

#endif

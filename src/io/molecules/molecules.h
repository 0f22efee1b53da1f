/* Reads molecules as SMILES strings from a .smi, CSV or TSV file, which may be gzipped. Nothing
 * here is collective, and any call may refuse. */
#ifndef SB_MOLECULES_H
#define SB_MOLECULES_H

#include "src/io/text/lines.h"

/* The user's names for the columns of a table. Either may be NULL. */
struct sb_molecule_columns {
    const char *smiles, *name;
};

/* The texts are valid until the next molecule is read. If a table's row has an empty field for the
 * SMILES, `smiles` is empty. */
struct sb_molecule {
    const char *smiles, *name;
    int64_t line;
};

struct sb_molecules;

struct sb_molecules *sb_molecules_open(const char *path, struct sb_molecule_columns columns);
void sb_molecules_close(struct sb_molecules *file);

/* Reads the next molecule. Returns false at the end of the file. */
bool sb_next_molecule(struct sb_molecules *file, struct sb_molecule *molecule);

/* These return the position of the next molecule, and go back or forward to such a position. */
struct sb_text_place sb_molecules_place(const struct sb_molecules *file);
void sb_molecules_seek(struct sb_molecules *file, struct sb_text_place place);

/* Whether the file is a table of several columns, of which none was found to hold names. The
 * molecules are then named by their lines. */
bool sb_has_unused_columns(const struct sb_molecules *file);

/* In a file without a header, two columns may both look like SMILES. These are the column that is
 * read and the other one, counted from 1. Both are 0 if there is no such doubt. */
struct sb_smiles_doubt {
    int taken, other;
};

struct sb_smiles_doubt sb_doubt_about_smiles(const struct sb_molecules *file);

/* Returns those of the user's names of columns that the file has. */
struct sb_molecule_columns sb_columns_found(const struct sb_molecules *file);

/* A table's row that starts with # is skipped, even if it has a SMILES. `count` is the number of
 * such rows so far, and `first` is the line of the first. */
struct sb_range sb_rows_commented_out(const struct sb_molecules *file);

/* How much a text, up to its first blank, looks like a SMILES. With SB_SMILES_LETTERS, it has an
 * atom, and only characters that a SMILES may have. With SB_WELL_FORMED, it also closes all its
 * rings and branches. */
enum sb_likeness { SB_NO_SMILES, SB_SMILES_LETTERS, SB_WELL_FORMED };
enum sb_likeness sb_smiles_likeness(const char *text);

#endif

/* A file of molecules. Rank 0 goes through it and sends the others an index, with which
 * each of them parses only its own blocks. */
#ifndef SB_LIBRARY_H
#define SB_LIBRARY_H

#include "src/io/molecules/molecules.h"
#include "src/methods/lingo/features.h"

/* Every name takes the room of the longest. */
enum { LONGEST_NAME = 4095 };
enum { SB_MOLECULES_FOR_A_MARK = 1024 };

struct sb_library {
    const char *path;
    struct sb_molecules *file;
    int64_t count, name_bytes, pieces;
    int64_t *with_size;          /* How many molecules have each number of pieces. */
    struct sb_text_place *marks; /* Where the molecules are, at even intervals. */

    int64_t place; /* Of the next molecule that will be read. */
    char *normal;  /* Room for sb_normalise_smiles(). */
};

/* The features of all queries, one after the other. */
struct sb_queries {
    struct sb_dictionary dictionary;
    int64_t count;
    int64_t *ends; /* From 0. */
    int32_t *features;
};

/* Not collective. Reads molecule `index`, which is quick if it is the next one. */
struct sb_molecule sb_molecule_at(struct sb_library *library, int64_t index);

#endif

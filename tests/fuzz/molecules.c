/* Files of SMILES. A second reading must find the same molecules. */
#include <stdlib.h>

#include "src/io/molecules/molecules.h"
#include "tests/fuzz/fuzz.h"

static size_t total_length(struct sb_molecules *file)
{
    size_t length = 0;
    for (struct sb_molecule molecule; sb_next_molecule(file, &molecule);)
        length +=
            strlen(molecule.smiles) + strlen(molecule.name) + sb_smiles_likeness(molecule.smiles);
    return length;
}

void fuzz(const struct fuzz_input *input)
{
    struct sb_molecules *file =
        sb_molecules_open(input->path, (struct sb_molecule_columns){NULL, "name"});
    struct sb_text_place start = sb_molecules_place(file);
    size_t length = total_length(file);
    sb_molecules_seek(file, start);
    if (total_length(file) != length)
        abort();
    sb_molecules_close(file);
}

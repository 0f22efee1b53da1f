#include "src/methods/lingo/library.h"

#include <string.h>

#include "kernels/lingo/lingo.h"
#include "src/io/base/raw.h"

struct sb_molecule sb_molecule_at(struct sb_library *library, int64_t index)
{
    int64_t mark = index / SB_MOLECULES_FOR_A_MARK;
    if (library->place > index || library->place < mark * SB_MOLECULES_FOR_A_MARK) {
        sb_molecules_seek(library->file, library->marks[mark]);
        library->place = mark * SB_MOLECULES_FOR_A_MARK;
    }
    struct sb_molecule molecule = {0};
    for (; library->place <= index; library->place++) {
        if (!sb_next_molecule(library->file, &molecule) ||
            strlen(molecule.smiles) > SB_MOST_FEATURES)
            sb_refuse_changed(library->path);
    }
    return molecule;
}

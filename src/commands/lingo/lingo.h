/* The parts of the command `lingo` that its benchmark also uses. */
#ifndef SB_COMMANDS_LINGO_LINGO_H
#define SB_COMMANDS_LINGO_LINGO_H

#include "src/cli/step.h"
#include "src/methods/lingo/search.h"

struct sb_lingo_options {
    int64_t top;
    double min_similarity;
    bool histogram, full_matrix;
    struct sb_molecule_columns columns;
};

/* Describes the search that the step asks for. The caller must still add the molecules. */
struct sb_lingo sb_describe_lingo(const struct sb_step *step);

#endif

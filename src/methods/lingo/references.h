/* The operand that brings in a block's references: their heads, and then their features. */
#ifndef SB_LINGO_REFERENCES_H
#define SB_LINGO_REFERENCES_H

#include "src/methods/lingo/search.h"

/* A block gets at most `most_spare` words beyond what each reference has. The stream's context must
 * be `lingo`. */
struct sb_operand sb_references_operand(struct sb_lingo *lingo, int64_t most_spare);

#endif

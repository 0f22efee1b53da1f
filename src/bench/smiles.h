#ifndef SB_BENCH_SMILES_H
#define SB_BENCH_SMILES_H

#include <stdio.h>

#include "kernels/base/types.h"

/* Writes random SMILES strings of drug-like molecules, one to a line. `molecules` selects a range
 * of one endless, fixed list. */
void sb_write_random_smiles(FILE *file, struct sb_range molecules);

#endif

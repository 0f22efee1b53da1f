#ifndef SB_BENCH_SMILES_H
#define SB_BENCH_SMILES_H

#include <stdio.h>

#include "kernels/base/types.h"

/* Writes these of an endless list of random, drug-like SMILES, one to a line. */
void sb_write_random_smiles(FILE *file, struct sb_range molecules);

#endif

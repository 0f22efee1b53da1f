/* splitbox bench --dry-run: sizes a command on an input that does not exist yet. */
#ifndef SB_BENCH_SIZING_H
#define SB_BENCH_SIZING_H

#include "src/bench/bench.h"

/* Collective. Prints the dry run of `step`. That is a whole step of the command, with the user's
 * options but with no inputs and no output. The step is given placeholders of inputs like those
 * that the benchmark makes. A placeholder has a shape and a type, but no data. */
void sb_size_bench(struct sb_step *step, const struct sb_bench *bench);

#endif

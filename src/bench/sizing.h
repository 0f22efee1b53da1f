/* splitbox bench --dry-run: sizes a command on an input that does not exist yet. */
#ifndef SB_BENCH_SIZING_H
#define SB_BENCH_SIZING_H

#include "src/bench/bench.h"

/* Collective. `step` is a whole step of the command, with the user's options but with no inputs and
 * no output. It gets placeholders of inputs such as the benchmark makes, and prints its dry run. */
void sb_size_bench(struct sb_step *step, const struct sb_bench *bench);

#endif

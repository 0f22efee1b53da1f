#ifndef SB_TASKS_H
#define SB_TASKS_H

#include "kernels/base/types.h"

/* Runs `count` independent tasks on a team of threads. A task may refuse: the first one that does
 * so, by index, is then the caller's own refusal, and later ones may not have run. */
void sb_run_tasks(int64_t count, void (*task)(void *context, int64_t index), void *context);

#endif

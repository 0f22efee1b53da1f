#include "src/base/tasks.h"

#include <stdatomic.h>

#include "src/base/failure.h"

struct call {
    void (*task)(void *context, int64_t index);
    void *context;
    int64_t index;
};

static void make_call(void *context)
{
    const struct call *call = context;
    call->task(call->context, call->index);
}

void sb_run_tasks(int64_t count, void (*task)(void *context, int64_t index), void *context)
{
    struct sb_failure first;
    _Atomic int64_t failed = count;
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (int64_t index = 0; index < count; index++) {
        struct sb_failure failure;
        if (index > failed || sb_try(make_call, &(struct call){task, context, index}, &failure))
            continue;
#pragma omp critical(sb_first_failure)
        if (index < failed) {
            failed = index;
            first = failure;
        }
    }
    if (failed < count)
        sb_fail(&first);
}

#include "src/base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/failure.h"

static struct sb_error_handlers installed;

/* The innermost sb_try() of a thread. */
static _Thread_local struct trap {
    jmp_buf place;
    struct sb_failure *failure;
} * trap;

void sb_set_error_handlers(struct sb_error_handlers handlers)
{
    installed = handlers;
}

bool sb_try(void (*work)(void *context), void *context, struct sb_failure *failure)
{
    struct trap inner = {.failure = failure}, *outer = trap;
    trap = &inner;
    if (setjmp(inner.place) != 0) {
        trap = outer;
        return false;
    }
    work(context);
    trap = outer;
    return true;
}

void sb_fail(const struct sb_failure *failure)
{
    if (trap) {
        *trap->failure = *failure;
        longjmp(trap->place, 1);
    }
    if (failure->is_fault && installed.local)
        installed.local(failure->message);
    if (!failure->is_fault && installed.agreed)
        installed.agreed(failure->status, failure->message);
    fprintf(stderr, "splitbox: %s\n", failure->message);
    exit(failure->status);
}

void sb_fail_with(enum sb_exit_status status, bool is_fault, const char *format, ...)
{
    struct sb_failure failure = {is_fault, status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);
    sb_fail(&failure);
}

static void fault_unless_asked_wrongly(enum sb_status status, const char *message)
{
    if (status == SB_NO_MEMORY)
        sb_fault("%s; if other programs use that memory too, lower --memory or --host-memory",
                 message);
    if (status != SB_BAD_ARGUMENT && status != SB_UNAVAILABLE)
        sb_fault("%s", message);
}

struct sb_error sb_library_error = {.handler = fault_unless_asked_wrongly};

const char *sb_take_library_error(void)
{
    sb_library_error.status = SB_OK;
    return sb_library_error.message;
}

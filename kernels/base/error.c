#include "kernels/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/base/text.h"

static struct sb_error_handlers installed;

/* Not on the heap, which may be what has failed. */
static _Thread_local char message[SB_MESSAGE_BYTES];

void sb_set_error_handlers(struct sb_error_handlers handlers)
{
    installed = handlers;
}

static SB_NORETURN void print_and_exit(enum sb_exit_status status)
{
    fprintf(stderr, "splitbox: %s\n", message);
    exit(status);
}

static SB_NORETURN void end_by_agreement(enum sb_exit_status status)
{
    if (installed.agreed)
        installed.agreed(status, message);
    print_and_exit(status);
}

void sb_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    end_by_agreement(SB_EXIT_BAD_INPUT);
}

void sb_give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    end_by_agreement(SB_EXIT_FAILED);
}

void sb_fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (installed.local)
        installed.local(message);
    print_and_exit(SB_EXIT_FAILED);
}

static void *require_memory(void *memory, int64_t bytes)
{
    if (!memory)
        sb_fault("out of host memory, asking for %s", sb_bytes_text(bytes).text);
    return memory;
}

void *sb_allocate(int64_t bytes)
{
    return require_memory(calloc(sb_max(bytes, 1), 1), bytes);
}

void *sb_reallocate(void *memory, int64_t bytes)
{
    return require_memory(realloc(memory, sb_max(bytes, 1)), bytes);
}

char *sb_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        sb_fault("out of host memory");
    return text;
}

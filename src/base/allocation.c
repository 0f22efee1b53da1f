#include "src/base/allocation.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/error.h"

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

void *sb_grow(void *list, int64_t count, int64_t bytes_each)
{
    bool is_full = (count & (count - 1)) == 0;
    return list && !is_full ? list : sb_reallocate(list, sb_max(1, 2 * count) * bytes_each);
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

void sb_extend_list(char **list, const char *part)
{
    char *longer = *list ? sb_format("%s,%s", *list, part) : sb_format("%s", part);
    free(*list);
    *list = longer;
}

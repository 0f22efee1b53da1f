#include "kernels/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum sb_status sb_set_error(struct sb_error *error, enum sb_status status, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (error->handler)
        error->handler(status, message);
    if (error->status == SB_OK) {
        error->status = status;
        memcpy(error->message, message, sizeof message);
    }
    return error->status;
}

void *sb_calloc(struct sb_error *error, int64_t count, int64_t bytes_each)
{
    void *memory = calloc(sb_max(count, 1), bytes_each);
    if (!memory)
        sb_set_error(error, SB_NO_MEMORY, "out of host memory, asking for %s",
                     sb_bytes_text(count * bytes_each).text);
    return memory;
}

#include "kernels/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void sb_append(struct sb_text *text, const char *format, ...)
{
    size_t used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

struct sb_text sb_bytes_text(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    int unit = 0;
    for (; value >= 1024 && unit + 1 < SB_LENGTH(units); unit++)
        value /= 1024;

    int decimals = unit == 0 ? 0 : (value < 100) + (value < 10);
    struct sb_text result = {""};
    sb_append(&result, "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct sb_text sb_shape_text(const struct sb_shape *shape)
{
    struct sb_text result = {""};
    if (shape->axes == 0)
        sb_append(&result, "scalar");
    for (int axis = 0; axis < shape->axes; axis++)
        sb_append(&result, "%s%" PRId64, axis ? " x " : "", shape->length[axis]);
    return result;
}

struct sb_text sb_position_text(const struct sb_shape *shape, int64_t flat_index)
{
    struct sb_subarray element = sb_leading_subarray(shape, (struct sb_range){flat_index, 1});
    struct sb_text result = {"["};
    for (int axis = 0; axis < shape->axes; axis++)
        sb_append(&result, "%s%" PRId64, axis ? ", " : "", element.start[axis]);
    sb_append(&result, "]");
    return result;
}

struct sb_text sb_count_text(int64_t count, const char *noun)
{
    struct sb_text result = {""};
    sb_append(&result, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
    return result;
}

struct sb_text sb_real_text(double value, enum sb_precision precision)
{
    struct sb_text result;
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        double back = strtod(result.text, NULL);
        if (precision == SB_SINGLE ? (float)back == (float)value : back == value)
            break;
    }
    return result;
}

bool sb_read_unsigned(const char *text, uint64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return end != text && !*end && !errno && !strchr(text, '-');
}

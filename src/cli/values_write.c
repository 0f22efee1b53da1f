/* The values of options, as text. */
#include <inttypes.h>

#include "src/base/allocation.h"
#include "src/cli/options.h"

static char *size_text(int64_t bytes)
{
    if (bytes == 0)
        return sb_format("auto");
    int units = 0;
    for (; bytes % 1024 == 0 && SB_SIZE_UNITS[units]; units++)
        bytes /= 1024;
    return sb_format("%" PRId64 "%.*s", bytes, units > 0, &SB_SIZE_UNITS[sb_max(0, units - 1)]);
}

static char *shape_text(const struct sb_shape *shape)
{
    char *list = NULL;
    for (int axis = 0; axis < shape->axes; axis++) {
        struct sb_text length = {""};
        sb_append(&length, "%" PRId64, shape->length[axis]);
        sb_extend_list(&list, length.text);
    }
    return list;
}

static char *reals_text(const struct sb_option *option, const struct sb_reals *reals)
{
    if (reals->word)
        return sb_format("%s", option->choices[reals->word - 1]);
    char *list = NULL;
    for (int i = 0; i < reals->count; i++)
        sb_extend_list(&list, sb_real_text(reals->values[i], SB_DOUBLE).text);
    return list;
}

static char *subset_text(const struct sb_option *option, unsigned subset)
{
    char *list = NULL;
    for (int i = 0; option->choices[i]; i++) {
        if (subset >> i & 1)
            sb_extend_list(&list, option->choices[i]);
    }
    return list;
}

static char *sequence_text(const struct sb_option *option, const struct sb_sequence *sequence)
{
    char *list = NULL;
    for (int i = 0; i < sequence->count; i++)
        sb_extend_list(&list, option->choices[sequence->choices[i]]);
    return list;
}

static char *either_text(const struct sb_option *option, const struct sb_either *either)
{
    if (either->word)
        return sb_format("%s", option->choices[either->word - 1]);
    return sb_format("%s", sb_real_text(either->number, SB_DOUBLE).text);
}

char *sb_setting_text(const struct sb_setting *setting)
{
    const struct sb_option *option = setting->option;
    const void *field = setting->field;
    switch (option->type) {
    case SB_FLAG:
        return sb_format("%s", *(const bool *)field ? "true" : "false");
    case SB_INTEGER:
        return *(const int64_t *)field < option->least
                   ? NULL
                   : sb_format("%" PRId64, *(const int64_t *)field);
    case SB_SIZE:
        return size_text(*(const int64_t *)field);
    case SB_CHOICE:
        return sb_format("%s", option->choices[*(const int *)field]);
    case SB_TEXT:
    case SB_SLICES:
    case SB_ARRAY:
        return *(char *const *)field ? sb_format("%s", *(char *const *)field) : NULL;
    case SB_SHAPE:
        return shape_text(field);
    case SB_SEED:
        return sb_format("%" PRIu64, *(const uint64_t *)field);
    case SB_REAL:
        return setting->given || option->fallback
                   ? sb_format("%s", sb_real_text(*(const double *)field, SB_DOUBLE).text)
                   : NULL;
    case SB_REALS:
        return reals_text(option, field);
    case SB_SUBSET:
        return subset_text(option, *(const unsigned *)field);
    case SB_SEQUENCE:
        return sequence_text(option, field);
    case SB_EITHER:
        return setting->given ? either_text(option, field) : NULL;
    }
    return NULL;
}

#include "src/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/io/selection.h"

static const char SIZE_UNITS[] = "KMGTP";

void sb_settings_add(struct sb_settings *settings, const struct sb_option *table, void *fields)
{
    for (const struct sb_option *option = table; option->name; option++) {
        if (sb_settings_find(settings, option->name))
            continue;
        if (settings->count == SB_MOST_OPTIONS)
            sb_fault("more than %d options are defined", SB_MOST_OPTIONS);
        settings->entries[settings->count++] = (struct sb_setting){
            .option = option, .field = fields ? (char *)fields + option->offset : NULL};
    }
}

static bool holds_text(const struct sb_setting *setting)
{
    return setting->option->type == SB_TEXT || setting->option->type == SB_SLICES;
}

void sb_settings_clear(struct sb_settings *settings)
{
    for (int i = 0; i < settings->count; i++) {
        if (settings->entries[i].given && holds_text(&settings->entries[i]))
            free(*(char **)settings->entries[i].field);
    }
    settings->count = 0;
}

struct sb_setting *sb_settings_find(struct sb_settings *settings, const char *name)
{
    for (int i = 0; i < settings->count; i++) {
        if (strcmp(settings->entries[i].option->name, name) == 0)
            return &settings->entries[i];
    }
    return NULL;
}

bool sb_given(const struct sb_settings *settings, const void *field)
{
    for (int i = 0; i < settings->count; i++) {
        if (settings->entries[i].field == field)
            return settings->entries[i].given;
    }
    return false;
}

struct sb_text sb_choices_text(const struct sb_option *option)
{
    struct sb_text list = {""};
    for (int i = 0; option->choices[i]; i++)
        sb_append(&list, "%s%s", i ? "|" : "", option->choices[i]);
    return list;
}

static bool parse_flag(const char *text, const char *origin)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (int i = 0; i < SB_LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0)
            return i % 2;
    }
    sb_refuse("%s: '%s' is neither true nor false", origin, text);
}

static int64_t parse_integer(const struct sb_option *option, const char *text, const char *origin)
{
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || errno || value < option->least || value > option->most)
        sb_refuse("%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, origin, text,
                  option->least, option->most);
    return value;
}

/* As in Slurm, K, M, G and T are powers of 1024, however they are spelt. */
static int64_t parse_size(const char *text, const char *origin)
{
    if (strcasecmp(text, "auto") == 0)
        return 0;
    char *end = NULL;
    double bytes = strtod(text, &end);
    bool has_number = end != text;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(SIZE_UNITS, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - SIZE_UNITS + 1));
        end += 1 + (tolower((unsigned char)end[1]) == 'i');
    }
    end += tolower((unsigned char)*end) == 'b';
    if (!has_number || *end || !(bytes >= 1 && bytes < 0x1p60))
        sb_refuse("%s: '%s' is not a size such as 512M or 40G", origin, text);
    return (int64_t)bytes;
}

static int parse_choice(const struct sb_option *option, const char *text, const char *origin)
{
    for (int i = 0; option->choices[i]; i++) {
        if (strcasecmp(text, option->choices[i]) == 0)
            return i;
    }
    sb_refuse("%s: '%s' is not one of %s", origin, text, sb_choices_text(option).text);
}

static struct sb_shape parse_shape(const char *text, const char *origin)
{
    struct sb_shape shape = {0};
    for (const char *at = text;; at++) {
        char *end = NULL;
        int64_t length = strtoll(at, &end, 10);
        at = end + strspn(end, " ");
        if (length < 1 || shape.axes == SB_MAX_AXES || (*at && *at != ','))
            sb_refuse("%s: '%s' is not a list of lengths such as 512,512,256", origin, text);
        shape.length[shape.axes++] = length;
        if (!*at)
            break;
    }
    if (sb_shape_size(&shape) > SB_MAX_ELEMENTS)
        sb_refuse("%s: '%s' is beyond the limit of 2^48 elements", origin, text);
    return shape;
}

static void parse_text(struct sb_setting *setting, const char *text, const char *origin)
{
    const char *error = setting->option->type == SB_SLICES ? sb_selection_syntax_error(text) : NULL;
    if (error)
        sb_refuse("%s: '%s' %s", origin, text, error);
    char **field = setting->field;
    free(*field);
    *field = sb_format("%s", text);
}

void sb_setting_parse(struct sb_setting *setting, const char *text, const char *origin)
{
    const struct sb_option *option = setting->option;
    if (!*text)
        sb_refuse("%s: needs a value", origin);
    switch (option->type) {
    case SB_FLAG:
        *(bool *)setting->field = parse_flag(text, origin);
        break;
    case SB_INTEGER:
        *(int64_t *)setting->field = parse_integer(option, text, origin);
        break;
    case SB_SIZE:
        *(int64_t *)setting->field = parse_size(text, origin);
        break;
    case SB_CHOICE:
        *(int *)setting->field = parse_choice(option, text, origin);
        break;
    case SB_TEXT:
    case SB_SLICES:
        parse_text(setting, text, origin);
        break;
    case SB_SHAPE:
        *(struct sb_shape *)setting->field = parse_shape(text, origin);
        break;
    }
    setting->given = true;
}

static char *size_text(int64_t bytes)
{
    if (bytes == 0)
        return sb_format("auto");
    int units = 0;
    for (; bytes % 1024 == 0 && SIZE_UNITS[units]; units++)
        bytes /= 1024;
    return sb_format("%" PRId64 "%.*s", bytes, units > 0, SIZE_UNITS + sb_max(0, units - 1));
}

static char *list_text(const struct sb_shape *shape)
{
    struct sb_text list = {""};
    for (int axis = 0; axis < shape->axes; axis++)
        sb_append(&list, "%s%" PRId64, axis ? "," : "", shape->length[axis]);
    return shape->axes ? sb_format("%s", list.text) : NULL;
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
        return *(char *const *)field ? sb_format("%s", *(char *const *)field) : NULL;
    case SB_SHAPE:
        return list_text(field);
    }
    return NULL;
}

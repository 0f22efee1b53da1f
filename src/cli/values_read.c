/* The values of options, from text. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/cli/options.h"
#include "src/io/base/selection.h"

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
    const char *units = SB_SIZE_UNITS,
               *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end += 1 + (tolower((unsigned char)end[1]) == 'i');
    }
    end += tolower((unsigned char)*end) == 'b';
    if (!has_number || *end || !(bytes >= 1 && bytes < 0x1p60))
        sb_refuse("%s: '%s' is not a size such as 512M or 40G", origin, text);
    return (int64_t)bytes;
}

static int parse_choice(const struct sb_option *option, const char *text, const char *origin)
{
    int word = sb_find_word(option, text);
    if (!word)
        sb_refuse("%s: '%s' is not one of %s", origin, text, sb_choices_text(option).text);
    return word - 1;
}

static struct sb_shape parse_shape(const char *text, const char *origin)
{
    struct sb_shape shape = {0};
    for (const char *at = text;; at++) {
        char *end = NULL;
        int64_t length = strtoll(at, &end, 10);
        at = end + strspn(end, " ");
        if (length < 1 || shape.axes == SB_MAX_AXES || (*at && *at != ','))
            sb_refuse("%s: '%s' is not a list of lengths with commas between them", origin, text);
        shape.length[shape.axes++] = length;
        if (!*at)
            break;
    }
    if (sb_shape_size(&shape) > SB_MAX_ELEMENTS)
        sb_refuse("%s: '%s' is beyond the limit of 2^48 elements", origin, text);
    return shape;
}

static uint64_t parse_seed(const char *text, const char *origin)
{
    uint64_t seed = 0;
    if (!sb_read_unsigned(text, &seed))
        sb_refuse("%s: '%s' is not a whole number from 0 to 2^64 - 1", origin, text);
    return seed;
}

static double parse_real(const struct sb_option *option, const char *text, const char *origin)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= option->low && value <= option->high) ||
        (option->whole && value != floor(value)))
        sb_refuse("%s: '%s' is not a%s number from %g to %g%s%s", origin, text,
                  option->whole ? " whole" : "", option->low, option->high,
                  option->choices ? ", nor " : "",
                  option->choices ? sb_choices_text(option).text : "");
    return value;
}

static struct sb_either parse_either(const struct sb_option *option, const char *text,
                                     const char *origin)
{
    int word = sb_find_word(option, text);
    return (struct sb_either){word, word ? 0 : parse_real(option, text, origin)};
}

/* Takes the part up to the next comma, without blanks round it. After the last, `*rest` is NULL. */
static struct sb_text next_part(const char **rest)
{
    const char *start = *rest + strspn(*rest, " ");
    int length = (int)strcspn(start, ",");
    *rest = start[length] ? start + length + 1 : NULL;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    struct sb_text part = {""};
    sb_append(&part, "%.*s", length, start);
    return part;
}

static void parse_reals(const struct sb_option *option, const char *text, const char *origin,
                        struct sb_reals *reals)
{
    reals->word = sb_find_word(option, text);
    for (reals->count = 0; text && !reals->word; reals->count++) {
        if (reals->count == SB_MOST_REALS)
            sb_refuse("%s: has more than %d values", origin, SB_MOST_REALS);
        reals->values[reals->count] = parse_real(option, next_part(&text).text, origin);
    }
}

static unsigned parse_subset(const struct sb_option *option, const char *text, const char *origin)
{
    unsigned subset = 0;
    while (text)
        subset |= 1U << parse_choice(option, next_part(&text).text, origin);
    return subset;
}

static struct sb_sequence parse_sequence(const struct sb_option *option, const char *text,
                                         const char *origin)
{
    struct sb_sequence sequence = {0};
    while (text) {
        if (sequence.count == SB_LONGEST_SEQUENCE)
            sb_refuse("%s: has more than %d values", origin, SB_LONGEST_SEQUENCE);
        sequence.choices[sequence.count++] = parse_choice(option, next_part(&text).text, origin);
    }
    return sequence;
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
    case SB_ARRAY:
        parse_text(setting, text, origin);
        break;
    case SB_SHAPE:
        *(struct sb_shape *)setting->field = parse_shape(text, origin);
        break;
    case SB_SEED:
        *(uint64_t *)setting->field = parse_seed(text, origin);
        break;
    case SB_REAL:
        *(double *)setting->field = parse_real(option, text, origin);
        break;
    case SB_REALS:
        parse_reals(option, text, origin, setting->field);
        break;
    case SB_SUBSET:
        *(unsigned *)setting->field = parse_subset(option, text, origin);
        break;
    case SB_SEQUENCE:
        *(struct sb_sequence *)setting->field = parse_sequence(option, text, origin);
        break;
    case SB_EITHER:
        *(struct sb_either *)setting->field = parse_either(option, text, origin);
        break;
    }
    setting->given = true;
}

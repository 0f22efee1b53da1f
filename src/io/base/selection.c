#include "src/io/base/selection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/error.h"

enum { START, STOP, STEP, PARTS };

/* What stands between two commas. */
struct term {
    int colons;
    bool given[PARTS];
    int64_t value[PARTS];
};

struct terms {
    int count;
    int ellipsis; /* The number of terms before "...", or -1. */
    struct term term[SB_MAX_AXES];
};

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

static const char *parse_term(const char *at, struct term *term)
{
    for (;; term->colons++, at++) {
        char *end = NULL;
        int64_t value = strtoll(at, &end, 10);
        term->given[term->colons] = end != at;
        /* No axis is longer, and so no sum or product of these overflows. */
        term->value[term->colons] = sb_clamp(value, -2 * SB_MAX_ELEMENTS, 2 * SB_MAX_ELEMENTS);
        at = skip_blanks(end);
        if (*at != ':' || term->colons == STEP)
            return at;
    }
}

static const char *parse(const char *text, struct terms *terms)
{
    static const char bad_syntax[] = "is not in NumPy's slice syntax, such as 10:200,:,::2";
    *terms = (struct terms){.ellipsis = -1};
    const char *at = skip_blanks(text);
    bool bracketed = *at == '[';
    at += bracketed;
    char closer = bracketed ? ']' : '\0';

    do {
        at = skip_blanks(at);
        if (strncmp(at, "...", 3) == 0 && terms->ellipsis < 0) {
            terms->ellipsis = terms->count;
            at = skip_blanks(at + 3);
        } else {
            if (terms->count == SB_MAX_AXES)
                return "has more indices than any array has axes";
            struct term *term = &terms->term[terms->count++];
            at = parse_term(at, term);
            if (term->colons == 0 && !term->given[START])
                return bad_syntax;
            if (term->given[STEP] && term->value[STEP] == 0)
                return "has a step of 0";
        }
        if (*at != ',' && *at != closer)
            return bad_syntax;
        at = skip_blanks(at + (*at == ','));
    } while (*at != closer);
    return *skip_blanks(at + bracketed) ? bad_syntax : NULL;
}

const char *sb_selection_syntax_error(const char *text)
{
    struct terms terms;
    return parse(text, &terms);
}

static int64_t bound(const struct term *term, int part, int64_t length, bool backward)
{
    int64_t low = backward ? -1 : 0, high = low + length;
    if (!term->given[part])
        return (part == START) == backward ? high : low;
    int64_t value = term->value[part];
    return sb_clamp(value < 0 ? value + length : value, low, high);
}

static void apply_slice(const struct term *term, struct sb_subarray *region, int axis)
{
    int64_t length = region->count[axis], step = term->given[STEP] ? term->value[STEP] : 1;
    int64_t start = bound(term, START, length, step < 0),
            stop = bound(term, STOP, length, step < 0);
    int64_t reach = step < 0 ? start - stop : stop - start;
    region->start[axis] = start;
    region->count[axis] = reach > 0 ? sb_ceil_div(reach, llabs(step)) : 0;
    region->step[axis] = region->count[axis] > 1 ? step : 1;
}

struct sb_selection sb_select(const char *text, const struct sb_shape *shape, const char *name)
{
    struct sb_selection selection = {.region.axes = shape->axes};
    struct sb_subarray *region = &selection.region;
    for (int axis = 0; axis < shape->axes; axis++) {
        region->step[axis] = 1;
        region->count[axis] = shape->length[axis];
    }
    struct terms terms;
    if (!text || parse(text, &terms))
        return selection;
    if (terms.count > shape->axes)
        sb_refuse("--select %s: has too many indices for %s, which is %s", text, name,
                  sb_shape_text(shape).text);

    for (int i = 0; i < terms.count; i++) {
        const struct term *term = &terms.term[i];
        int axis = terms.ellipsis >= 0 && i >= terms.ellipsis ? shape->axes - terms.count + i : i;
        int64_t length = shape->length[axis], index = term->value[START];
        if (term->colons > 0) {
            apply_slice(term, region, axis);
        } else if (index >= -length && index < length) {
            region->start[axis] = index < 0 ? index + length : index;
            region->count[axis] = 1;
            selection.dropped[axis] = true;
        } else {
            sb_refuse("--select %s: index %" PRId64
                      " is out of range on axis %d of %s, which is %s",
                      text, index, axis, name, sb_shape_text(shape).text);
        }
        if (region->count[axis] == 0)
            sb_refuse("--select %s: selects nothing on axis %d of %s, which is %s", text, axis,
                      name, sb_shape_text(shape).text);
    }
    return selection;
}

struct sb_shape sb_selected_shape(const struct sb_selection *selection)
{
    struct sb_shape shape = {0};
    for (int axis = 0; axis < selection->region.axes; axis++) {
        if (!selection->dropped[axis])
            shape.length[shape.axes++] = selection->region.count[axis];
    }
    return shape;
}

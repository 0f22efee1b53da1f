#include "src/io/base/units.h"

#include <string.h>
#include <strings.h>

/* The names are those of OME-Zarr. Whole numbers of picometers make exact factors. */
static const struct unit {
    const char *name, *symbol;
    double picometers;
    const char *spellings[4];
} units[] = {
    {"picometer", "pm", 1, {"picometre"}},
    {"angstrom", "\u00c5", 100, {"A", "\u212b", "\u00c5ngstr\u00f6m", "ang"}},
    {"nanometer", "nm", 1e3, {"nanometre"}},
    {"micrometer", "\u00b5m", 1e6, {"micrometre", "micron", "um", "\u03bcm"}},
    {"millimeter", "mm", 1e9, {"millimetre"}},
    {"centimeter", "cm", 1e10, {"centimetre"}},
    {"inch", "in", 2.54e10, {"inches"}},
    {"meter", "m", 1e12, {"metre"}},
    {"kilometer", "km", 1e15, {"kilometre"}},
};

/* A word may be a plural, and in any case. A symbol may not: Mm is not mm. */
static bool spells(const char *text, const char *spelling)
{
    size_t length = strlen(spelling);
    if (length <= 3)
        return strcmp(text, spelling) == 0;
    return strncasecmp(text, spelling, length) == 0 &&
           (!text[length] || strcasecmp(text + length, "s") == 0);
}

static const struct unit *find_unit(const char *text)
{
    for (const struct unit *unit = units; unit < units + SB_LENGTH(units); unit++) {
        bool is_it = spells(text, unit->name) || spells(text, unit->symbol);
        for (int i = 0; i < SB_LENGTH(unit->spellings) && unit->spellings[i]; i++)
            is_it |= spells(text, unit->spellings[i]);
        if (is_it)
            return unit;
    }
    return NULL;
}

/* Characters of four bytes do not count, since ImageJ could not be told of them. */
static bool is_one_line_of_utf8(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int more = *at >= 0xe0 ? 2 : *at >= 0xc2;
        if (*at < ' ' || (*at >= 0x7f && !more) || *at >= 0xf0 || (*at == 0xe0 && at[1] < 0xa0) ||
            (*at == 0xed && at[1] >= 0xa0))
            return false;
        for (at++; more > 0; more--, at++) {
            if (*at >> 6 != 2)
                return false;
        }
    }
    return true;
}

bool sb_name_unit(char unit[SB_UNIT_BYTES], const char *text)
{
    const struct unit *known = find_unit(text);
    bool is_fit = known || (strlen(text) < SB_UNIT_BYTES && is_one_line_of_utf8(text));
    snprintf(unit, SB_UNIT_BYTES, "%s", known ? known->name : is_fit ? text : "");
    return is_fit;
}

bool sb_is_no_length(const char *unit)
{
    return spells(unit, "pixel") || spells(unit, "px") || spells(unit, "reference frame");
}

double sb_unit_factor(const char *from, const char *to)
{
    const struct unit *before = find_unit(from), *after = find_unit(to);
    if (before && after)
        return before->picometers / after->picometers;
    return strcmp(from, to) == 0;
}

double sb_seconds_in(const char *unit)
{
    static const struct {
        double seconds;
        const char *spellings[5];
    } times[] = {
        {1e-15, {"femtosecond", "fs"}},
        {1e-12, {"picosecond", "ps"}},
        {1e-9, {"nanosecond", "ns", "nsec"}},
        {1e-6, {"microsecond", "us", "usec", "\u00b5s", "\u03bcs"}},
        {1e-3, {"millisecond", "ms", "msec"}},
        {1, {"second", "s", "sec", "secs"}},
        {60, {"minute", "min", "mins"}},
        {3600, {"hour", "h", "hr", "hrs"}},
        {86400, {"days", "day", "d"}},
    };
    for (int i = 0; i < SB_LENGTH(times); i++) {
        for (int j = 0; j < SB_LENGTH(times[i].spellings) && times[i].spellings[j]; j++) {
            if (spells(unit, times[i].spellings[j]))
                return times[i].seconds;
        }
    }
    return 0;
}

const char *sb_unit_symbol(const char *unit)
{
    const struct unit *known = find_unit(unit);
    return known ? known->symbol : NULL;
}

bool sb_change_unit(struct sb_geometry *geometry, const char *unit)
{
    double factor = sb_unit_factor(geometry->unit, unit);
    if (factor == 0)
        return false;
    for (int axis = 0; geometry->axes[axis]; axis++)
        geometry->voxel_size[axis] *= factor;
    for (int i = 0; i < SB_SPATIAL_AXES * 4; i++)
        geometry->affine[i / 4][i % 4] *= factor;
    sb_name_unit(geometry->unit, unit);
    return true;
}

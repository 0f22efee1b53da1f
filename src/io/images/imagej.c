/* ImageJ describes a stack in lines of "key=value". */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/units.h"
#include "src/io/images/description.h"

/* `key` starts with the line break before it. */
static const char *value_of(const struct sb_page_run *file, const char *key)
{
    const char *line = strstr(file->description, key);
    return line ? line + strlen(key) : NULL;
}

static int64_t count_of(const struct sb_page_run *file, const char *key, int64_t fallback)
{
    const char *value = value_of(file, key);
    int64_t count = value ? strtoll(value, NULL, 10) : fallback;
    if (count < 1 || count > INT32_MAX)
        sb_refuse("%s: its ImageJ description is damaged at '%s'", file->path, key + 1);
    return count;
}

static struct sb_hyperstack arrange(const struct sb_page_run *file)
{
    struct sb_hyperstack stack = {"ImageJ TIFF", "CZT"};
    int64_t *length = stack.length, channels = count_of(file, "\nchannels=", 1);
    length[1] = count_of(file, "\nslices=", 1);
    length[2] = count_of(file, "\nframes=", 1);
    int64_t images = count_of(file, "\nimages=", file->pages);
    /* The channels of a composite of 16-bit colours are the samples of its pages. */
    bool are_samples = channels == file->page.samples &&
                       (images == length[1] * length[2] || images % channels != 0);
    length[0] = are_samples ? 1 : channels;

    /* Programs that split or join a recording keep the description of the whole, or of the first
     * part. */
    int64_t planes = file->pages > 1 ? file->pages : images;
    stack.declared_planes = images > planes ? images : 0;
    stack.names_frames = sb_product(length, 3) == planes;
    if (stack.names_frames)
        return stack;
    if (planes % length[0] != 0)
        sb_refuse("%s: has %s, and its ImageJ description has channels=%" PRId64 ", slices=%" PRId64
                  " and frames=%" PRId64,
                  file->path, sb_count_text(planes, "image").text, channels, length[1], length[2]);
    int64_t frames = planes / length[0];
    length[1] = length[2] > 1 && frames % length[1] == 0 ? length[1] : frames;
    length[2] = frames / length[1];
    return stack;
}

static char *describe_calibration(const struct sb_page_run *file)
{
    enum { STRAIGHT_LINE = 0, NO_FUNCTION = 20 };
    const char *function = value_of(file, "\ncf=");
    const char *c0 = value_of(file, "\nc0="), *c1 = value_of(file, "\nc1=");
    if (!function || strtol(function, NULL, 10) == NO_FUNCTION)
        return NULL;
    struct sb_text shown = {"a function of the stored value"};
    if (strtol(function, NULL, 10) == STRAIGHT_LINE && c0 && c1) {
        double intercept = strtod(c0, NULL), slope = strtod(c1, NULL);
        if (intercept == 0 && slope == 1)
            return NULL;
        snprintf(shown.text, sizeof shown.text, "%g + %g times the stored value", intercept, slope);
    }
    return sb_format("has a calibration, by which ImageJ shows %s; the stored values are read",
                     shown.text);
}

/* ImageJ writes a character beyond ASCII as \u and four digits, and its earlier versions as one
 * byte of Latin-1. Other programs write UTF-8. */
static struct sb_text unit_of(const struct sb_page_run *file, const char *key, const char *fallback)
{
    const char *at = value_of(file, key);
    struct sb_text unit = {""};
    sb_append(&unit, "%s", at ? "" : fallback);
    at = at ? at + strspn(at, " ") : "";
    for (const char *start = at; *at && !strchr("\r\n", *at) && at - start < 256; at++) {
        long code = (unsigned char)*at;
        bool is_latin = at == start && (code == 0xb5 || code == 0xc5) && isascii(at[1]);
        bool is_escaped =
            at[0] == '\\' && at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4;
        if (is_escaped) {
            code = strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
            at += 5;
        }
        if (code < 0x80 || !(is_latin || is_escaped))
            sb_append(&unit, "%c", (int)code);
        else if (code < 0x800)
            sb_append(&unit, "%c%c", (int)(0xc0 | code >> 6), (int)(0x80 | (code & 63)));
        else
            sb_append(&unit, "%c%c%c", (int)(0xe0 | code >> 12), (int)(0x80 | (code >> 6 & 63)),
                      (int)(0x80 | (code & 63)));
    }
    return unit;
}

/* With a unit, ImageJ leaves out a spacing of 1. Without one, a resolution of 1 is a default. */
static struct sb_voxel find_voxel(const struct sb_page_run *file)
{
    struct sb_resolution resolution = file->resolution;
    struct sb_text unit = unit_of(file, "\nunit=", "");
    const char *spacing = value_of(file, "\nspacing=");
    bool has_unit = *unit.text;
    if (!has_unit && resolution.unit != SB_NO_TIFF_UNIT && resolution.x > 0)
        return sb_specimen_voxel(resolution);
    struct sb_voxel voxel = {0};
    if (has_unit || spacing || resolution.x != 1 || resolution.y != 1) {
        sb_set_side(&voxel, SB_ALONG_X, sb_pixel_size(resolution.x), unit.text);
        sb_set_side(&voxel, SB_ALONG_Y, sb_pixel_size(resolution.y),
                    unit_of(file, "\nyunit=", unit.text).text);
    }
    sb_set_side(&voxel, SB_ALONG_Z, spacing ? strtod(spacing, NULL) : has_unit,
                unit_of(file, "\nzunit=", unit.text).text);
    return voxel;
}

struct sb_hyperstack sb_parse_imagej(const struct sb_page_run *file)
{
    struct sb_hyperstack stack = arrange(file);
    stack.warning = describe_calibration(file);
    stack.voxel = find_voxel(file);
    const char *interval = value_of(file, "\nfinterval=");
    if (interval)
        stack.voxel.seconds =
            strtod(interval, NULL) * sb_seconds_in(unit_of(file, "\ntunit=", "sec").text);
    return stack;
}

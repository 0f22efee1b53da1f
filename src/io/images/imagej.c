/* ImageJ describes a stack in lines of "key=value". */
#include <inttypes.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/io/images/description.h"

/* `key` starts with the line break before it. */
static const char *value_of(const struct sb_described *file, const char *key)
{
    const char *line = strstr(file->description, key);
    return line ? line + strlen(key) : NULL;
}

static int64_t count_of(const struct sb_described *file, const char *key, int64_t fallback)
{
    const char *value = value_of(file, key);
    int64_t count = value ? strtoll(value, NULL, 10) : fallback;
    if (count < 1 || count > INT32_MAX)
        sb_refuse("%s: its ImageJ description is damaged at '%s'", file->path, key + 1);
    return count;
}

static struct sb_hyperstack arrange(const struct sb_described *file)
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
    stack.promised = images > planes ? images : 0;
    if (sb_product(length, 3) == planes)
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

static char *describe_calibration(const struct sb_described *file)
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

struct sb_hyperstack sb_parse_imagej(const struct sb_described *file)
{
    struct sb_hyperstack stack = arrange(file);
    stack.warning = describe_calibration(file);
    return stack;
}

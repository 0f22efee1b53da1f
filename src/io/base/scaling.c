#include "src/io/base/scaling.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"

enum { BATCH = 1024 };

struct scaled {
    struct sb_array_file file, *stored;
    struct sb_scaling scaling;
};

/* In double precision, and with the intercept on the real part only, as in nibabel. */
static void scale(const struct scaled *scaled, const char *from, char *to, int64_t count)
{
    const struct sb_scaling *scaling = &scaled->scaling;
    struct sb_number number = sb_number_of(scaled->file.element);
    struct sb_number wide = {SB_DOUBLE, number.is_complex};
    int parts = number.is_complex ? 2 : 1;
    double values[2 * BATCH];
    sb_convert(scaled->stored->element, from, wide, values, count);
    for (int mark = 0; mark < scaling->mark_count; mark++) {
        for (int64_t i = 0; i < count * parts; i++)
            values[i] = values[i] == scaling->marks[mark] ? NAN : values[i];
    }
    for (int64_t i = 0; scaling->has_range && i < count * parts; i++)
        values[i] = values[i] < scaling->least || values[i] > scaling->most ? NAN : values[i];
    for (int64_t i = 0; i < count * parts; i++)
        values[i] *= scaling->slope;
    for (int64_t i = 0; i < count; i++)
        values[i * parts] += scaling->intercept;
    sb_convert(sb_element_of(wide), values, number, to, count);
}

/* Most of netCDF's data is float32 that has only marks, and needs no detour through double. */
static void blank_marks(const struct sb_scaling *scaling, float *values, int64_t count)
{
    for (int mark = 0; mark < scaling->mark_count; mark++) {
        float absent = (float)scaling->marks[mark];
        for (int64_t i = 0; i < count; i++)
            values[i] = values[i] == absent ? NAN : values[i];
    }
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    const struct scaled *scaled = (struct scaled *)file;
    int64_t count = sb_subarray_size(region), bytes = sb_elements[file->element].bytes;
    int64_t stored_bytes = sb_elements[scaled->stored->element].bytes;
    /* Narrower elements wait at the end, where the scaled ones never overtake them. */
    char *stored = (char *)elements + count * (bytes - stored_bytes);
    scaled->stored->decoders = file->decoders;
    scaled->stored->read(scaled->stored, region, stored);
    const struct sb_scaling *scaling = &scaled->scaling;
    if (file->element == SB_FLOAT32 && scaled->stored->element == SB_FLOAT32 &&
        scaling->slope == 1 && scaling->intercept == 0 && !scaling->has_range) {
        blank_marks(scaling, elements, count);
        return;
    }
    for (int64_t first = 0; first < count; first += BATCH)
        scale(scaled, stored + first * stored_bytes, (char *)elements + first * bytes,
              sb_min(BATCH, count - first));
}

static void check(struct sb_array_file *file)
{
    struct sb_array_file *stored = ((struct scaled *)file)->stored;
    stored->check(stored);
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    struct sb_array_file *stored = ((struct scaled *)file)->stored;
    return stored->attribute(stored, name);
}

static void close_file(struct sb_array_file *file)
{
    struct sb_array_file *stored = ((struct scaled *)file)->stored;
    stored->close(stored);
    free(file);
}

struct sb_array_file *sb_scale_file(struct sb_array_file *stored, struct sb_scaling scaling)
{
    if (scaling.slope == 1 && scaling.intercept == 0 && scaling.mark_count == 0)
        return stored;
    struct scaled *scaled = sb_allocate(sizeof *scaled);
    *scaled = (struct scaled){*stored, stored, scaling};
    struct sb_array_file *file = &scaled->file;
    file->element = sb_element_of(
        (struct sb_number){scaling.precision, sb_number_of(stored->element).is_complex});
    file->read = read_region;
    file->check = stored->check ? check : NULL;
    file->attribute = stored->attribute ? attribute : NULL;
    file->close = close_file;
    return file;
}

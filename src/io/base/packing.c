#include "src/io/base/packing.h"

#include <math.h>
#include <stdlib.h>

/* Scales in the conventions of NeXus, of weather radars and of satellite products. */
static const char *const OTHER_SCALES[] = {"scaling_factor", "gain", "Slope", "ScaleFactor"};

static struct sb_few_numbers read_numbers(const struct sb_packed_array *array, const char *name)
{
    return array->read_numbers(array->context, name);
}

static bool is_integer(enum sb_element element)
{
    return sb_elements[element].kind == 'i' || sb_elements[element].kind == 'u';
}

static void read_scale(const struct sb_packed_array *array, enum sb_element stored,
                       const char *title, struct sb_scaling *scaling, struct sb_index *index)
{
    struct sb_few_numbers slope = read_numbers(array, "scale_factor");
    struct sb_few_numbers intercept = read_numbers(array, "add_offset");
    if (abs(slope.count) + abs(intercept.count) == 0)
        return;
    if (slope.count < 0 || slope.count > 1 || intercept.count < 0 || intercept.count > 1) {
        sb_add_warning(
            index, "%s: its scale_factor or add_offset is not one number, and neither is applied",
            title);
        return;
    }
    /* To a cosmologist, the scale factor is the size of the universe. */
    if (!is_integer(stored) && intercept.count == 0 && !array->is_netcdf) {
        if (slope.values[0] != 1)
            sb_add_warning(
                index,
                "%s: its scale_factor of %g is not applied, since this is not packed netCDF data",
                title, slope.values[0]);
        return;
    }
    scaling->slope = slope.count ? slope.values[0] : 1;
    scaling->intercept = intercept.values[0];
    if (is_integer(stored) && (slope.is_double || intercept.is_double))
        scaling->precision = SB_DOUBLE;
}

/* A mark or a limit has to be compared as the stored type holds it. */
static double as_stored(double number, enum sb_element stored, const struct sb_packing *packing)
{
    if (packing->is_unsigned && number < 0)
        return number + ldexp(1, 8 * sb_elements[stored].bytes);
    return stored == SB_FLOAT32 ? (float)number : number;
}

static void add_marks(const struct sb_packed_array *array, const char *name, enum sb_element stored,
                      struct sb_packing *packing)
{
    struct sb_few_numbers marks = read_numbers(array, name);
    struct sb_scaling *scaling = &packing->scaling;
    for (int i = 0; i < marks.count && scaling->mark_count < SB_MOST_MARKS; i++) {
        if (!isnan(marks.values[i]))
            scaling->marks[scaling->mark_count++] = as_stored(marks.values[i], stored, packing);
    }
}

/* Of packed integers. Limits that are floats are passed over, for they mean the unpacked values in
 * some archives. */
static void add_range(const struct sb_packed_array *array, enum sb_element stored,
                      struct sb_packing *packing)
{
    struct sb_few_numbers both = read_numbers(array, "valid_range");
    struct sb_few_numbers least = both.count == 2 ? both : read_numbers(array, "valid_min");
    struct sb_few_numbers most = both.count == 2 ? both : read_numbers(array, "valid_max");
    bool has_least = least.count > 0 && least.is_whole, has_most = most.count > 0 && most.is_whole;
    struct sb_scaling *scaling = &packing->scaling;
    scaling->least = has_least ? as_stored(least.values[0], stored, packing) : -INFINITY;
    scaling->most = has_most ? as_stored(most.values[most.count - 1], stored, packing) : INFINITY;
    scaling->has_range = (has_least || has_most) && scaling->least <= scaling->most;
}

/* netCDF's readers take its default mark for data only in bytes. */
static void add_default_mark(const struct sb_packed_array *array, struct sb_packing *packing)
{
    if (fabs(array->default_mark) > 0 && !packing->is_unsigned &&
        sb_elements[array->stored].bytes > 1)
        packing->scaling.marks[packing->scaling.mark_count++] = array->default_mark;
}

struct sb_packing sb_find_packing(const struct sb_packed_array *array, struct sb_index *index)
{
    const char *title = array->title;
    enum sb_element stored = array->stored;
    struct sb_packing packing = {{1, 0, sb_elements[stored].precision},
                                 sb_elements[stored].kind == 'i' && array->says_unsigned};
    struct sb_scaling *scaling = &packing.scaling;
    read_scale(array, stored, title, scaling, index);
    bool has_nan = !is_integer(stored) || scaling->slope != 1 || scaling->intercept != 0;
    if (has_nan)
        add_default_mark(array, &packing);
    if (has_nan && is_integer(stored))
        add_range(array, stored, &packing);
    add_marks(array, "_FillValue", stored, &packing);
    add_marks(array, "missing_value", stored, &packing);
    if (scaling->mark_count > 0 && !has_nan) {
        sb_add_warning(index,
                       "%s: declares that %.0f means no data, but integers have no NaN, so it is "
                       "read as a number",
                       title, scaling->marks[0]);
        scaling->mark_count = 0;
    }
    for (int i = 0; i < SB_LENGTH(OTHER_SCALES); i++) {
        struct sb_few_numbers scale = read_numbers(array, OTHER_SCALES[i]);
        if (scale.count > 0 && scale.values[0] != 1)
            sb_add_warning(index, "%s: its %s of %g is not applied; the stored values are read",
                           title, OTHER_SCALES[i], scale.values[0]);
    }
    return packing;
}

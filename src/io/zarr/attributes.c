#include "src/io/zarr/attributes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/allocation.h"

/* An object counts as one value. */
/* NOLINTNEXTLINE(misc-no-recursion): json.c bounds the depth. */
static int64_t count_values(const json_t *value)
{
    int64_t count = !json_is_array(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        count += count_values(json_array_get(value, i));
    return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): json.c bounds the depth. */
static void print_values(FILE *out, const json_t *value, int64_t *printed)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        print_values(out, json_array_get(value, i), printed);
    if (json_is_array(value))
        return;
    fputs((*printed)++ ? ", " : "", out);
    if (json_is_string(value))
        fputs(json_string_value(value), out);
    else if (json_is_real(value))
        fputs(sb_real_text(json_real_value(value), SB_DOUBLE).text, out);
    else
        fputs(sb_zarr_quote(value).text, out);
}

char *sb_zarr_attribute_text(const json_t *value, int64_t most)
{
    if (count_values(value) > most)
        return sb_format("(%" PRId64 " values)", count_values(value));
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        sb_fault("out of host memory");
    print_values(out, value, &(int64_t){0});
    fclose(out);
    return text;
}

/* In version 3, xarray writes a real _FillValue as the base64 of a little-endian double. */
static bool decode_base64(const char *text, double *real)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum { DIGITS = 11 };
    if (strspn(text, digits) != DIGITS || strcmp(text + DIGITS, "=") != 0)
        return false;
    uint64_t bits = 0;
    for (int i = 0; i < DIGITS; i++) {
        uint64_t digit = strchr(digits, text[i]) - digits;
        bits = i < DIGITS - 1 ? bits << 6 | digit : bits << 4 | digit >> 2;
    }
    bits = __builtin_bswap64(bits);
    memcpy(real, &bits, sizeof bits);
    return true;
}

static const json_t *xarray_dimensions(const struct sb_zarr_node *array)
{
    return json_object_get(array->attributes, "_ARRAY_DIMENSIONS");
}

/* In version 2, xarray keeps the _FillValue as the array's fill value. Programs for images name
 * their axes in xarray's way too, but their fill value of 0 is an ordinary number. */
static const json_t *find_attribute(const struct sb_zarr_node *array, const char *name)
{
    const json_t *value = json_object_get(array->attributes, name);
    if (value || strcmp(name, "_FillValue") != 0 || array->version != 2 ||
        !xarray_dimensions(array))
        return value;
    const json_t *fill = json_object_get(array->metadata, "fill_value");
    bool is_packed = json_object_get(array->attributes, "scale_factor") ||
                     json_object_get(array->attributes, "add_offset");
    return is_packed || json_number_value(fill) != 0 ? fill : NULL;
}

static struct sb_few_numbers read_numbers(const void *array, const char *name)
{
    const json_t *value = find_attribute(array, name);
    struct sb_few_numbers numbers = {.is_whole = true};
    size_t count = json_is_array(value) ? json_array_size(value) : !sb_zarr_is_unset(value);
    if (count > (size_t)SB_LENGTH(numbers.values))
        return (struct sb_few_numbers){-1};
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        double *number = &numbers.values[numbers.count++];
        if (!sb_zarr_real(item, number) && !decode_base64(sb_zarr_string(item), number))
            return (struct sb_few_numbers){-1};
        numbers.is_whole &= json_is_integer(item);
    }
    numbers.is_double = !numbers.is_whole;
    return numbers;
}

struct sb_packing sb_zarr_packing(const struct sb_zarr_node *array,
                                  const struct sb_zarr_layout *layout, struct sb_index *index)
{
    const json_t *is_unsigned = json_object_get(array->attributes, "_Unsigned");
    struct sb_packed_array packed = {
        .title = array->title,
        .stored = layout->element,
        .is_netcdf = xarray_dimensions(array) || find_attribute(array, "_FillValue"),
        .says_unsigned =
            json_is_true(is_unsigned) || strcasecmp(sb_zarr_string(is_unsigned), "true") == 0,
        .read_numbers = read_numbers,
        .context = array,
    };
    return sb_find_packing(&packed, index);
}

void sb_zarr_name_axes(const struct sb_zarr_node *array, int axes, struct sb_geometry *geometry)
{
    const json_t *names = json_object_get(array->metadata, "dimension_names");
    names = json_is_array(names) ? names : xarray_dimensions(array);
    if (json_array_size(names) != (size_t)axes)
        return;
    char letters[sizeof geometry->axes] = "";
    for (int axis = 0; axis < axes; axis++) {
        const char *name = sb_zarr_string(json_array_get(names, axis));
        const char *found = strlen(name) == 1 ? strcasestr("tczyx", name) : NULL;
        letters[axis] = *(found && !strchr(letters, *found) ? found : "q");
    }
    if (strspn(letters, "q") < (size_t)axes)
        memcpy(geometry->axes, letters, sizeof letters);
}

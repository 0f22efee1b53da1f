#include "src/io/zarr/fill.h"

#include <math.h>

/* Stores the low `bytes` of a word as a number of that size. */
static void store_bits(uint64_t bits, int bytes, void *to)
{
    memcpy(to, (const char *)&bits + (SB_BIG_ENDIAN ? sizeof bits - bytes : 0), bytes);
}

static bool parse_integer(const json_t *value, const struct sb_element_info *type, void *fill)
{
    double real = json_real_value(value);
    int64_t whole = json_is_true(value) ? 1 : json_integer_value(value);
    if (json_is_real(value) && real == floor(real) && fabs(real) < 0x1p63)
        whole = (int64_t)real;
    else if (json_is_real(value) || json_is_array(value) || json_is_object(value))
        return false;
    uint64_t bits = (uint64_t)whole;
    if (json_is_string(value) && !sb_read_unsigned(json_string_value(value), &bits))
        return false;

    bool is_signed = type->kind == 'i';
    uint64_t most = type->kind == 'b' ? 1 : UINT64_MAX >> (64 - 8 * type->bytes + is_signed);
    store_bits(bits, type->bytes, fill);
    return whole < 0 ? is_signed && ~bits <= most : bits <= most;
}

/* A string of hexadecimal digits gives the number's bits. */
static bool parse_real(const json_t *value, int bytes, void *fill)
{
    const char *text = json_string_value(value);
    if (text && strncasecmp(text, "0x", 2) == 0) {
        size_t digits = strspn(text + 2, "0123456789abcdefABCDEF");
        store_bits(strtoull(text, NULL, 16), bytes, fill);
        return digits == 2 * (size_t)bytes && !text[2 + digits];
    }
    double real = 0;
    bool is_number = sb_zarr_real(value, &real);
    sb_cast(SB_FLOAT64, &real, sb_find_element('f', bytes), fill, 1);
    return is_number;
}

bool sb_zarr_parse_fill(const json_t *value, enum sb_element element, void *fill)
{
    const struct sb_element_info *type = &sb_elements[element];
    if (json_is_null(value))
        return true;
    if (type->kind == 'f')
        return parse_real(value, type->bytes, fill);
    if (type->kind != 'c')
        return value && parse_integer(value, type, fill);
    int half = type->bytes / 2;
    if (json_array_size(value) != 2)
        return parse_real(value, half, fill);
    return parse_real(json_array_get(value, 0), half, fill) &&
           parse_real(json_array_get(value, 1), half, (char *)fill + half);
}

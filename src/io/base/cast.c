/* From one element type to another. */
#include <math.h>
#include <string.h>

#include "src/base/host.h"
#include "src/io/base/element.h"

/* Numbers go by way of double, this many at a time, in the first-level cache. */
enum { BATCH = 1024 };

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude =
        exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * 0x1p-25 * (double)(1U << exponent);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static uint16_t to_half(double value)
{
    int sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (!(magnitude < 65520))
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    /* The leading bit, and a carry from rounding, add themselves to the exponent. */
    return (uint16_t)(sign |
                      (((exponent + 14) << 10) + (int)rint(ldexp(magnitude, 10 - exponent))));
}

static inline double value_at(enum sb_element element, const void *data, int64_t i)
{
    switch (element) {
    case SB_BOOL:
        return ((const uint8_t *)data)[i] != 0;
    case SB_INT8:
        return ((const int8_t *)data)[i];
    case SB_UINT8:
        return ((const uint8_t *)data)[i];
    case SB_INT16:
        return ((const int16_t *)data)[i];
    case SB_UINT16:
        return ((const uint16_t *)data)[i];
    case SB_INT32:
        return ((const int32_t *)data)[i];
    case SB_UINT32:
        return ((const uint32_t *)data)[i];
    case SB_INT64:
        return (double)((const int64_t *)data)[i];
    case SB_UINT64:
        return (double)((const uint64_t *)data)[i];
    case SB_FLOAT16:
        return from_half(((const uint16_t *)data)[i]);
    case SB_FLOAT32:
    case SB_COMPLEX64:
        return ((const float *)data)[i];
    default:
        return ((const double *)data)[i];
    }
}

static inline void widen_as(enum sb_element element, const void *from, double *to, int64_t reals)
{
    for (int64_t i = 0; i < reals; i++)
        to[i] = value_at(element, from, i);
}

/* The types that large files come in get a vector loop each. */
static void widen(enum sb_element element, const void *from, double *to, int64_t reals)
{
    if (element == SB_UINT8)
        widen_as(SB_UINT8, from, to, reals);
    else if (element == SB_INT16)
        widen_as(SB_INT16, from, to, reals);
    else if (element == SB_UINT16)
        widen_as(SB_UINT16, from, to, reals);
    else if (element == SB_FLOAT32 || element == SB_COMPLEX64)
        widen_as(SB_FLOAT32, from, to, reals);
    else if (element == SB_FLOAT64 || element == SB_COMPLEX128)
        widen_as(SB_FLOAT64, from, to, reals);
    else
        widen_as(element, from, to, reals);
}

static inline double rounded(double value, double low, double high)
{
    return isnan(value) ? 0 : rint(value < low ? low : value > high ? high : value);
}

static inline void set_value(enum sb_element element, void *data, int64_t i, double value)
{
    switch (element) {
    case SB_BOOL:
        ((uint8_t *)data)[i] = value != 0;
        break;
    case SB_INT8:
        ((int8_t *)data)[i] = (int8_t)rounded(value, INT8_MIN, INT8_MAX);
        break;
    case SB_UINT8:
        ((uint8_t *)data)[i] = (uint8_t)rounded(value, 0, UINT8_MAX);
        break;
    case SB_INT16:
        ((int16_t *)data)[i] = (int16_t)rounded(value, INT16_MIN, INT16_MAX);
        break;
    case SB_UINT16:
        ((uint16_t *)data)[i] = (uint16_t)rounded(value, 0, UINT16_MAX);
        break;
    case SB_INT32:
        ((int32_t *)data)[i] = (int32_t)rounded(value, INT32_MIN, INT32_MAX);
        break;
    case SB_UINT32:
        ((uint32_t *)data)[i] = (uint32_t)rounded(value, 0, UINT32_MAX);
        break;
    case SB_INT64:
        ((int64_t *)data)[i] =
            value >= 0x1p63 ? INT64_MAX : (int64_t)rounded(value, -0x1p63, 0x1p63);
        break;
    case SB_UINT64:
        ((uint64_t *)data)[i] = value >= 0x1p64 ? UINT64_MAX : (uint64_t)rounded(value, 0, 0x1p64);
        break;
    case SB_FLOAT16:
        ((uint16_t *)data)[i] = to_half(value);
        break;
    case SB_FLOAT32:
    case SB_COMPLEX64:
        ((float *)data)[i] = (float)value;
        break;
    default:
        ((double *)data)[i] = value;
    }
}

static inline void narrow_as(enum sb_element element, const double *from, void *to, int64_t reals)
{
    for (int64_t i = 0; i < reals; i++)
        set_value(element, to, i, from[i]);
}

static void narrow(enum sb_element element, const double *from, void *to, int64_t reals)
{
    if (element == SB_FLOAT32 || element == SB_COMPLEX64)
        narrow_as(SB_FLOAT32, from, to, reals);
    else if (element == SB_FLOAT64 || element == SB_COMPLEX128)
        narrow_as(SB_FLOAT64, from, to, reals);
    else
        narrow_as(element, from, to, reals);
}

static void cast_batch(enum sb_element element, const void *from, enum sb_element target, void *to,
                       int64_t count)
{
    bool is_complex = sb_elements[element].kind == 'c',
         to_complex = sb_elements[target].kind == 'c';
    double reals[2 * BATCH];
    int64_t parts = is_complex ? 2 * count : count;
    widen(element, from, reals, parts);
    if (is_complex || !to_complex) {
        narrow(target, reals, to, parts);
        return;
    }
    double pairs[2 * BATCH] = {0};
    for (int64_t i = 0; i < parts; i++)
        pairs[2 * i] = reals[i];
    narrow(target, pairs, to, 2 * parts);
}

/* Between int64 and uint64, which a double would round. */
static void change_sign(enum sb_element target, const int64_t *from, int64_t *to, int64_t count)
{
    int64_t beyond = target == SB_INT64 ? INT64_MAX : 0;
    for (int64_t i = 0; i < count; i++)
        to[i] = from[i] < 0 ? beyond : from[i];
}

static bool is_long(enum sb_element element)
{
    return element == SB_INT64 || element == SB_UINT64;
}

void sb_cast(enum sb_element element, const void *from, enum sb_element target, void *to,
             int64_t count)
{
    int64_t from_bytes = sb_elements[element].bytes, to_bytes = sb_elements[target].bytes;
#pragma omp parallel for if (count * to_bytes >= SB_PARALLEL_BYTES)
    for (int64_t first = 0; first < count; first += BATCH) {
        const void *source = (const char *)from + first * from_bytes;
        void *result = (char *)to + first * to_bytes;
        int64_t batch = sb_min(BATCH, count - first);
        if (element == target && element != SB_BOOL)
            memcpy(result, source, batch * to_bytes);
        else if (is_long(element) && is_long(target))
            change_sign(target, source, result, batch);
        else
            cast_batch(element, source, target, result, batch);
    }
}

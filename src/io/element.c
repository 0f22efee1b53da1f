#include "src/io/element.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/cpu/cpu.h"

/* Numbers are converted by way of double, this many at a time, in the first-level cache. */
enum { BATCH = 1024 };

const struct sb_element_info sb_elements[SB_ELEMENTS] = {
    [SB_BOOL] = {"bool", 'b', 1, SB_SINGLE},
    [SB_INT8] = {"int8", 'i', 1, SB_SINGLE},
    [SB_UINT8] = {"uint8", 'u', 1, SB_SINGLE},
    [SB_INT16] = {"int16", 'i', 2, SB_SINGLE},
    [SB_UINT16] = {"uint16", 'u', 2, SB_SINGLE},
    [SB_INT32] = {"int32", 'i', 4, SB_DOUBLE},
    [SB_UINT32] = {"uint32", 'u', 4, SB_DOUBLE},
    [SB_INT64] = {"int64", 'i', 8, SB_DOUBLE},
    [SB_UINT64] = {"uint64", 'u', 8, SB_DOUBLE},
    [SB_FLOAT16] = {"float16", 'f', 2, SB_SINGLE},
    [SB_FLOAT32] = {"float32", 'f', 4, SB_SINGLE},
    [SB_FLOAT64] = {"float64", 'f', 8, SB_DOUBLE},
    [SB_COMPLEX64] = {"complex64", 'c', 8, SB_SINGLE},
    [SB_COMPLEX128] = {"complex128", 'c', 16, SB_DOUBLE},
};

enum sb_element sb_find_element(char kind, int64_t bytes)
{
    enum sb_element element = 0;
    while (element < SB_ELEMENTS &&
           (sb_elements[element].kind != kind || sb_elements[element].bytes != bytes))
        element++;
    return element;
}

enum sb_element sb_element_of(struct sb_number number)
{
    return sb_find_element(number.is_complex ? 'c' : 'f', sb_number_bytes(number));
}

static int parts(enum sb_element element)
{
    return sb_elements[element].kind == 'c' ? 2 : 1;
}

void sb_swap_bytes(enum sb_element element, void *data, int64_t count)
{
    int bytes = sb_elements[element].bytes / parts(element);
    count *= parts(element);
    uint16_t *shorts = data;
    uint32_t *words = data;
    uint64_t *longs = data;
    if (bytes == 2) {
        for (int64_t i = 0; i < count; i++)
            shorts[i] = __builtin_bswap16(shorts[i]);
    } else if (bytes == 4) {
        for (int64_t i = 0; i < count; i++)
            words[i] = __builtin_bswap32(words[i]);
    } else if (bytes == 8) {
        for (int64_t i = 0; i < count; i++)
            longs[i] = __builtin_bswap64(longs[i]);
    }
}

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude =
        exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * 0x1p-25 * (double)(1U << exponent);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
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

static void narrow(const double *from, enum sb_precision precision, void *to, int64_t reals,
                   bool add_imaginary)
{
    float *singles = to;
    double *doubles = to;
    if (!add_imaginary && precision == SB_DOUBLE) {
        memcpy(to, from, reals * sizeof(double));
    } else if (!add_imaginary) {
        for (int64_t i = 0; i < reals; i++)
            singles[i] = (float)from[i];
    } else if (precision == SB_DOUBLE) {
        for (int64_t i = 0; i < reals; i++) {
            doubles[2 * i] = from[i];
            doubles[2 * i + 1] = 0;
        }
    } else {
        for (int64_t i = 0; i < reals; i++) {
            singles[2 * i] = (float)from[i];
            singles[2 * i + 1] = 0;
        }
    }
}

void sb_convert(enum sb_element element, const void *from, struct sb_number number, void *to,
                int64_t count)
{
    int64_t from_bytes = sb_elements[element].bytes, to_bytes = sb_number_bytes(number);
#pragma omp parallel for if (count * to_bytes >= SB_PARALLEL_BYTES)
    for (int64_t first = 0; first < count; first += BATCH) {
        double wide[2 * BATCH];
        int64_t reals = sb_min(BATCH, count - first) * parts(element);
        widen(element, (const char *)from + first * from_bytes, wide, reals);
        narrow(wide, number.precision, (char *)to + first * to_bytes, reals,
               number.is_complex && parts(element) == 1);
    }
}

static bool all_finite(enum sb_precision precision, const void *data, struct sb_range reals)
{
    int64_t bad = 0;
    if (precision == SB_SINGLE) {
        const float *values = (const float *)data + reals.first;
        int seen = 0;
#pragma omp simd reduction(| : seen)
        for (int64_t i = 0; i < reals.count; i++)
            seen |= !(fabsf(values[i]) <= FLT_MAX);
        bad = seen;
    } else {
        const double *values = (const double *)data + reals.first;
#pragma omp simd reduction(| : bad)
        for (int64_t i = 0; i < reals.count; i++)
            bad |= !(fabs(values[i]) <= DBL_MAX);
    }
    return !bad;
}

int64_t sb_find_not_finite(struct sb_number number, const void *data, int64_t count)
{
    int64_t each = number.is_complex ? 2 : 1, reals = count * each, found = reals;
    bool worth_a_team = count * sb_number_bytes(number) >= SB_PARALLEL_BYTES;
#pragma omp parallel for reduction(min : found) if (worth_a_team)
    for (int64_t first = 0; first < reals; first += BATCH) {
        struct sb_range batch = {first, sb_min(BATCH, reals - first)};
        if (first < found && !all_finite(number.precision, data, batch))
            found = first;
    }
    while (found < reals && all_finite(number.precision, data, (struct sb_range){found, 1}))
        found++;
    return found < reals ? found / each : -1;
}

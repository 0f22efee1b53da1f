#include "src/io/base/element.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/host.h"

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

struct sb_number sb_number_of(enum sb_element element)
{
    return (struct sb_number){sb_elements[element].precision, sb_elements[element].kind == 'c'};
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

void sb_print_numbers(FILE *out, enum sb_element element, const void *numbers, int64_t count)
{
    const struct sb_element_info *info = &sb_elements[element];
    for (int64_t i = 0; i < count; i++) {
        const char *number = (const char *)numbers + i * info->bytes;
        double value[2];
        sb_cast(element, number, SB_COMPLEX128, value, 1);
        uint64_t bits = 0;
        memcpy(&bits, number, sb_min(info->bytes, sizeof bits));
        fputs(i ? ", " : "", out);
        if (element == SB_BOOL)
            fputs(value[0] != 0 ? "true" : "false", out);
        else if (element == SB_INT64)
            fprintf(out, "%" PRId64, (int64_t)bits);
        else if (element == SB_UINT64)
            fprintf(out, "%" PRIu64, bits);
        else if (info->kind == 'i' || info->kind == 'u')
            fprintf(out, "%.0f", value[0]);
        else
            fputs(sb_real_text(value[0], info->precision).text, out);
        if (info->kind == 'c')
            fprintf(out, "%+gj", value[1]);
    }
}

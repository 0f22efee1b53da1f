/* The kernels of line.h. Included once for each precision. */
#ifndef SB_LINE_ARGUMENTS
#define SB_LINE_ARGUMENTS

#include <stdalign.h>

/* A GPU thread loads from this many rows before it computes, which keeps the memory busy. */
enum { GPU_ROWS_AT_ONCE = 4 };

/* One call of the kernel takes the rows `plane`, `plane + grid.count[0]` and so on. */
struct twiddle {
    struct sb_grid grid;
    int rows;
    double first_column, turns_each, scale;
};

/* `sign` is the sign of the transform's exponent. */
struct segment {
    const void *from, *operand;
    void *to;
    int64_t first, count, length, period;
    double sign, per_length;
};

/* Returns n^2 / (2 length) in turns, with the whole turns taken out in integers. The quotient may
 * be off by one, which only changes the result by a whole turn. The products may overflow, since
 * their difference is still right. */
SB_POINT double chirp_turns(struct segment a, int64_t n)
{
    uint64_t quotient = (uint64_t)(int64_t)((double)n * (double)n * (a.per_length / 2));
    int64_t rest = (int64_t)((uint64_t)n * (uint64_t)n - quotient * 2 * (uint64_t)a.length);
    return (double)rest * (a.per_length / 2);
}

#endif

#define number struct SB_NAME(line_number)

/* Aligned so that a GPU moves both parts at once. */
struct SB_NAME(line_number) {
    alignas(SB_ON_GPU ? 2 * sizeof(sb_real) : sizeof(sb_real)) sb_real re;
    sb_real im;
};

SB_POINT number SB_NAME(number_of)(sb_real re, sb_real im)
{
    number value = {re, im};
    return value;
}

SB_POINT number SB_NAME(load)(const void *data, int64_t i)
{
    const number *place = (const number *)data + i;
    return SB_ON_GPU ? *place : SB_NAME(number_of)(place->re, place->im);
}

/* GCC does not vectorise a loop that assigns whole structs. */
SB_POINT void SB_NAME(store)(void *data, int64_t i, number value)
{
    number *place = (number *)data + i;
    if (SB_ON_GPU) {
        *place = value;
    } else {
        place->re = value.re;
        place->im = value.im;
    }
}

SB_POINT number SB_NAME(times)(number a, number b)
{
    return SB_NAME(number_of)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Returns exp(2 pi i turns) for turns from -4 to 4, by a Taylor series around the nearest quarter
 * turn. */
SB_POINT number SB_NAME(root)(double turns)
{
    int quarters = (int)(4 * turns + 16.5) - 16;
    sb_real angle = (sb_real)((4 * turns - quarters) * 1.57079632679489661923);
    sb_real square = -angle * angle, sine = 0, cosine = 0;
    /* The last power of the cosine is the 8th or the 16th. The compiler works out the factors. */
    bool is_double = sizeof(sb_real) > 4;
    double factorial = is_double ? 20922789888000 : 40320;
    SB_UNROLLED
    for (int power = is_double ? 16 : 8; power > 0; power -= 2) {
        sine = (sine + (sb_real)(1 / (factorial * (power + 1)))) * square;
        cosine = (cosine + (sb_real)(1 / factorial)) * square;
        factorial /= power * (power - 1);
    }
    /* The quarter turns are applied by a product, because branches on a chirp's phase cannot be
     * predicted. */
    int sign = 1 - (quarters & 2), odd = quarters & 1;
    return SB_NAME(times)(SB_NAME(number_of)(1 + cosine, angle + sine * angle),
                          SB_NAME(number_of)((sb_real)(sign - sign * odd), (sb_real)(sign * odd)));
}

SB_POINT number SB_NAME(twiddled)(const struct twiddle *a, number value, int row, int z)
{
    number factor = SB_NAME(root)(row * (a->first_column + z) * a->turns_each);
    sb_real scale = (sb_real)a->scale;
    return SB_NAME(times)(value, SB_NAME(number_of)(scale * factor.re, scale * factor.im));
}

SB_POINT void SB_NAME(twiddle_at)(const struct twiddle *a, int64_t plane, int y, int z)
{
    (void)y;
#ifdef __CUDACC__
    number held[GPU_ROWS_AT_ONCE];
    SB_UNROLLED
    for (int i = 0; i < GPU_ROWS_AT_ONCE; i++) {
        int row = (int)plane + i * a->grid.count[0];
        held[i] = row < a->rows ? SB_NAME(load)(a->grid.data, row * a->grid.pitch + z)
                                : SB_NAME(number_of)(0, 0);
    }
    SB_UNROLLED
    for (int i = 0; i < GPU_ROWS_AT_ONCE; i++) {
        int row = (int)plane + i * a->grid.count[0];
        int64_t place = row * a->grid.pitch + z;
        if (row < a->rows)
            SB_NAME(store)(a->grid.data, place, SB_NAME(twiddled)(a, held[i], row, z));
    }
#else
    int64_t place = plane * a->grid.pitch + z;
    number value = SB_NAME(load)(a->grid.data, place);
    SB_NAME(store)(a->grid.data, place, SB_NAME(twiddled)(a, value, (int)plane, z));
#endif
}
SB_GRID_KERNEL(twiddle)

SB_POINT void SB_NAME(chirp_at)(struct segment a, int64_t i)
{
    number value = SB_NAME(number_of)(0, 0);
    if (a.first + i < a.length)
        value = SB_NAME(times)(SB_NAME(load)(a.from, i),
                               SB_NAME(root)(a.sign * chirp_turns(a, a.first + i)));
    SB_NAME(store)(a.to, i, value);
}
SB_KERNEL_OF(segment, chirp)

SB_POINT void SB_NAME(chirp_filter_at)(struct segment a, int64_t i)
{
    int64_t n = a.first + i, distance = n < a.period - n ? n : a.period - n;
    number value = SB_NAME(root)(chirp_turns(a, distance));
    sb_real size = distance < a.length ? (sb_real)(1 / (double)a.period) : 0;
    SB_NAME(store)(a.to, i, SB_NAME(number_of)(size * value.re, size * value.im));
}
SB_KERNEL_OF(segment, chirp_filter)

SB_POINT void SB_NAME(multiply_at)(struct segment a, int64_t i)
{
    number factor = SB_NAME(load)(a.operand, i);
    factor.im *= (sb_real)-a.sign;
    SB_NAME(store)(a.to, i, SB_NAME(times)(SB_NAME(load)(a.from, i), factor));
}
SB_KERNEL_OF(segment, multiply)

SB_POINT void SB_NAME(widen_at)(struct segment a, int64_t i)
{
    if (a.sign < 0)
        SB_NAME(store)(a.to, i, SB_NAME(number_of)(((const sb_real *)a.from)[i], 0));
    else
        ((sb_real *)a.to)[i] = SB_NAME(load)(a.from, i).re;
}
SB_KERNEL_OF(segment, widen)

SB_POINT void SB_NAME(drop_negative_at)(struct segment a, int64_t i)
{
    int64_t k = a.first + i;
    number mode = 2 * k < a.length ? SB_NAME(load)(a.from, i) : SB_NAME(number_of)(0, 0);
    SB_NAME(store)(a.to, i, SB_NAME(number_of)(k ? 2 * mode.re : mode.re, k ? 2 * mode.im : 0));
}
SB_KERNEL_OF(segment, drop_negative)

SB_POINT void SB_NAME(untangle_at)(struct segment a, int64_t i)
{
    int64_t k = a.first + i;
    number own = SB_NAME(load)(a.from, i), mirror = SB_NAME(load)(a.operand, a.count - 1 - i);
    /* The complex spectrum is periodic, and a real one has real numbers at both ends. */
    if (a.sign < 0 && k == 0)
        mirror = own;
    if (a.sign < 0 && k == a.length)
        own = mirror;
    if (a.sign > 0 && k == 0)
        own.im = mirror.im = 0;

    sb_real sign = (sb_real)a.sign, size = a.sign < 0 ? (sb_real)0.5 : 1;
    number odd = SB_NAME(times)(SB_NAME(number_of)(own.re - mirror.re, own.im + mirror.im),
                                SB_NAME(root)(a.sign * (double)k * (a.per_length / 2)));
    sb_real re = own.re + mirror.re - sign * odd.im, im = own.im - mirror.im + sign * odd.re;
    SB_NAME(store)(a.to, i, SB_NAME(number_of)(size * re, size * im));
}
SB_KERNEL_OF(segment, untangle)

#undef number

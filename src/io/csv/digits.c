/* The shortest digits come from Raffaello Giulietti's Schubfach method. The C library has no such
 * function, and a search with printf() and strtod() is many times slower. */
#include "src/io/csv/digits.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

enum { LEAST_POWER = -292, MOST_POWER = 324, LIMBS = 40 };

/* The first 128 bits of each power of ten, rounded up. */
static wide powers[MOST_POWER - LEAST_POWER + 1];
static pthread_once_t powers_made = PTHREAD_ONCE_INIT;

/* Of a long number, which has its lowest 32 bits first. */
static wide leading_bits(const uint32_t *limbs)
{
    wide leading = 0;
    bool has_more = false;
    for (int bit = 32 * LIMBS - 1; bit >= 0; bit--) {
        unsigned digit = limbs[bit / 32] >> bit % 32 & 1;
        if (leading >> 127)
            has_more |= digit;
        else
            leading = leading << 1 | digit;
    }
    while (!(leading >> 127))
        leading <<= 1;
    return leading + has_more;
}

static void make_powers(void)
{
    uint32_t rising[LIMBS] = {1}, falling[LIMBS] = {[LIMBS - 1] = 1};
    for (int power = 0; power <= MOST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(rising);
        if (-power >= LEAST_POWER)
            powers[-power - LEAST_POWER] = leading_bits(falling);
        uint64_t carry = 0, rest = 0;
        for (int low = 0, high = LIMBS - 1; low < LIMBS; low++, high--) {
            carry = (carry >> 32) + UINT64_C(10) * rising[low];
            rising[low] = (uint32_t)carry;
            rest = rest % 10 << 32 | falling[high];
            falling[high] = (uint32_t)(rest / 10);
        }
    }
}

/* The product over 2^128. Its last bit is set if it is not whole, which keeps comparisons exact. */
static uint64_t scale(wide power, uint64_t factor)
{
    wide product = (power >> 64) * factor + ((wide)(uint64_t)power * factor >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

struct decimal {
    uint64_t digits;
    int exponent;
};

/* Of significand * 2^exponent. Below a power of two, the neighbouring number is half as far. */
static struct decimal shortest(uint64_t significand, int exponent, bool is_power_of_two)
{
    /* The constants are log10(2) and log10(4/3) times 2^22, and log2(10) times 2^19. */
    int tens = (exponent * 1262611 - (is_power_of_two ? 524031 : 0)) >> 22;
    int shift = exponent + (-tens * 1741647 >> 19) + 1;
    wide power = powers[-tens - LEAST_POWER];

    /* The number, and the range that rounds to it, in quarters of 10^tens. */
    uint64_t is_odd = significand & 1, value = scale(power, 4 * significand << shift);
    uint64_t least = scale(power, (4 * significand - 2 + is_power_of_two) << shift) + is_odd;
    uint64_t most = scale(power, (4 * significand + 2) << shift) - is_odd;

    /* The range holds at most one multiple of ten, and at least one whole number. */
    uint64_t below = value / 4, coarse = below / 10;
    bool has_below = least <= 40 * coarse, has_above = 40 * coarse + 40 <= most;
    if (coarse > 0 && has_below != has_above)
        return (struct decimal){coarse + has_above, tens + 1};
    has_below = least <= 4 * below;
    has_above = 4 * below + 4 <= most;
    bool is_above_nearer = value + (below & 1) > 4 * below + 2;
    return (struct decimal){below + (has_below != has_above ? has_above : is_above_nearer), tens};
}

static char *put(char *to, const char *text, int64_t count)
{
    return mempcpy(to, text, count);
}

/* Writes backwards from `end`, and returns the start. */
static char *put_digits_before(char *end, uint64_t value)
{
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + value % 10);
    if (value >= 10)
        *--end = (char)('0' + value / 10);
    return end;
}

char *sb_put_unsigned(char *to, uint64_t value)
{
    char room[SB_NUMBER_CHARACTERS], *end = room + sizeof room;
    const char *digits = put_digits_before(end, value);
    return put(to, digits, end - digits);
}

char *sb_put_signed(char *to, int64_t value)
{
    if (value < 0)
        *to++ = '-';
    return sb_put_unsigned(to, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *put_decimal(char *to, struct decimal number)
{
    static const char zeros[] = "0000000000000000";
    for (; number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    char room[SB_NUMBER_CHARACTERS];
    const char *digits = put_digits_before(room + sizeof room, number.digits);
    int count = (int)(room + sizeof room - digits), whole = count + number.exponent;
    if (whole < -3 || whole > 16) {
        *to++ = *digits;
        if (count > 1)
            to = put(put(to, ".", 1), digits + 1, count - 1);
        int power = whole > 0 ? whole - 1 : 1 - whole;
        return sb_put_unsigned(put(to, whole > 0 ? "e+0" : "e-0", power < 10 ? 3 : 2), power);
    }
    if (whole <= 0)
        return put(put(put(to, "0.", 2), zeros, -whole), digits, count);
    if (whole >= count)
        return put(put(put(to, digits, count), zeros, whole - count), ".0", 2);
    return put(put(put(to, digits, whole), ".", 1), digits + whole, count - whole);
}

/* Of an IEEE 754 number with so many bits in its two fields. */
static char *put_real(char *to, uint64_t bits, int fraction_bits, int exponent_bits)
{
    uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    int highest = (1 << exponent_bits) - 1, stored = (int)(bits >> fraction_bits) & highest;
    if (stored == highest && fraction)
        return put(to, "NaN", 3);
    if (bits >> fraction_bits >> exponent_bits)
        *to++ = '-';
    if (stored == highest || (stored == 0 && fraction == 0))
        return put(to, stored ? "inf" : "0.0", 3);
    pthread_once(&powers_made, make_powers);
    int exponent = (stored ? stored : 1) - highest / 2 - fraction_bits;
    return put_decimal(
        to, shortest(stored ? one | fraction : fraction, exponent, fraction == 0 && stored > 1));
}

char *sb_put_float(char *to, float value)
{
    /* Most programs read a double and then round it. Only this float would come back changed from
     * its shortest form, 7.038531e-26. */
    if (fabsf(value) == 7.0385307e-26F)
        return put(put(to, "-", value < 0), "7.0385307e-26", 13);
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return put_real(to, bits, 23, 8);
}

char *sb_put_double(char *to, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return put_real(to, bits, 52, 11);
}

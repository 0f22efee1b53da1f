/* Weights with the same sign and exponent share a bin, where their significands are added as
 * integers. A significand keeps 36 bits. It is added in two halves, so that 2^44 of them fit. */
#include "src/methods/deposit/weights.h"

#include <math.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"

enum { FRACTION_BITS = 52, EXPONENTS = 2048, BIAS = 1023, BINS = 2 * EXPONENTS };
enum { HALF_BITS = 18, KEPT_BITS = 2 * HALF_BITS };
enum { VALUES, SQUARES, KINDS };

struct sb_weight_tally {
    int64_t halves[BINS][KINDS][2];
    double lowest, highest;
};

struct sb_weight_tally *sb_new_weight_tally(void)
{
    struct sb_weight_tally *tally = sb_allocate(sizeof *tally);
    tally->lowest = INFINITY;
    tally->highest = -INFINITY;
    return tally;
}

static void add(int64_t halves[2], double value, int64_t times)
{
    int64_t kept = (int64_t)(value * (double)(INT64_C(1) << (KEPT_BITS - 1)) + 0.5);
    halves[0] += times * (kept & ((1 << HALF_BITS) - 1));
    halves[1] += times * (kept >> HALF_BITS);
}

static double total_of(const int64_t halves[2])
{
    return ldexp((double)halves[0] + ldexp((double)halves[1], HALF_BITS), 1 - KEPT_BITS);
}

void sb_tally_equal_weights(struct sb_weight_tally *tally, double weight, int64_t count)
{
    const int64_t one = INT64_C(1) << FRACTION_BITS;
    uint64_t bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    int bin = (int)(bits >> FRACTION_BITS);
    double fraction = (double)((int64_t)bits & (one - 1)) / (double)one;
    /* Zero and the subnormal numbers have no leading 1, and the exponent of the next bin. */
    double significand = bin % EXPONENTS ? 1 + fraction : 2 * fraction;
    add(tally->halves[bin][VALUES], significand, count);
    add(tally->halves[bin][SQUARES], significand * significand / 2, count);
    tally->lowest = weight < tally->lowest ? weight : tally->lowest;
    tally->highest = weight > tally->highest ? weight : tally->highest;
}

void sb_tally_weights(struct sb_weight_tally *tally, const double *weights, int64_t count)
{
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && weights[end] == weights[first])
            end++;
        sb_tally_equal_weights(tally, weights[first], end - first);
    }
}

struct sb_weight_sums sb_sum_weights(struct sb_weight_tally *tally)
{
    double lowest = -sb_most_of_all(-tally->lowest), highest = sb_most_of_all(tally->highest);
    sb_sum_over_all(&tally->halves[0][0][0], sizeof tally->halves / sizeof(int64_t));

    /* The sums are relative to the largest weight, so that no square overflows. */
    int top = 0;
    frexp(fmax(-lowest, highest), &top);
    double sum = 0, of_moduli = 0, of_squares = 0, least = INFINITY;
    for (int bin = 0; bin < BINS; bin++) {
        int exponent = bin % EXPONENTS - BIAS;
        double total = total_of(tally->halves[bin][VALUES]);
        if (total > 0)
            least = fmin(least, ldexp(1, exponent));
        total = ldexp(total, exponent - top);
        sum += bin < EXPONENTS ? total : -total;
        of_moduli += total;
        of_squares += ldexp(total_of(tally->halves[bin][SQUARES]), 2 * (exponent - top) + 1);
    }
    return (struct sb_weight_sums){ldexp(sum, top), ldexp(of_moduli, top), sum * sum / of_squares,
                                   least, lowest == highest};
}

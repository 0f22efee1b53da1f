#include "src/methods/switching/light.h"

#include <math.h>

/* The curve is fitted to at most so many pixels, in so many rounds. */
enum { MOST_FITTED = 16411, ROUNDS = 100 };

struct sb_light_curve sb_flat_light_curve(void)
{
    return (struct sb_light_curve){0, 1, {1, 1, 1}};
}

/* Returns the curve's value, and sets the polynomials that its weights multiply. */
static double evaluate(const struct sb_light_curve *curve, double brightness, double *terms)
{
    double u = (brightness - curve->darkest) / (curve->brightest - curve->darkest);
    u = fmin(1, fmax(0, u));
    terms[0] = (1 - u) * (1 - u);
    terms[1] = 2 * u * (1 - u);
    terms[2] = u * u;
    double value = 0;
    for (int k = 0; k < SB_LIGHT_TERMS; k++)
        value += curve->weights[k] * terms[k];
    return value;
}

double sb_variance_in_light(const struct sb_light_curve *curve, double brightness)
{
    double terms[SB_LIGHT_TERMS];
    return evaluate(curve, brightness, terms);
}

/* One round towards the greatest likelihood, for variances that scatter in proportion to their
 * size. Each weight is multiplied by a positive factor, so it stays positive. */
static void improve(struct sb_light_curve *curve, const struct sb_noise *noise, int64_t pixels)
{
    double observed[SB_LIGHT_TERMS] = {0}, expected[SB_LIGHT_TERMS] = {0};
    int64_t count = sb_min(pixels, MOST_FITTED);
    for (int64_t i = 0; i < count; i++) {
        int64_t pixel = i * pixels / count;
        if (!isnormal(noise->variances[pixel]))
            continue;
        double terms[SB_LIGHT_TERMS], value = evaluate(curve, noise->means[pixel], terms);
        for (int k = 0; k < SB_LIGHT_TERMS; k++) {
            observed[k] += terms[k] / value * (noise->variances[pixel] / value);
            expected[k] += terms[k] / value;
        }
    }
    for (int k = 0; k < SB_LIGHT_TERMS; k++)
        curve->weights[k] *= expected[k] > 0 ? observed[k] / expected[k] : 1;
}

struct sb_light_curve sb_fit_light_curve(const struct sb_noise *noise, int64_t pixels)
{
    struct sb_light_curve curve = {INFINITY, -INFINITY, {1, 1, 1}};
    int64_t count = sb_min(pixels, MOST_FITTED);
    for (int64_t i = 0; i < count; i++) {
        int64_t pixel = i * pixels / count;
        if (!isnormal(noise->variances[pixel]))
            continue;
        curve.darkest = fmin(curve.darkest, noise->means[pixel]);
        curve.brightest = fmax(curve.brightest, noise->means[pixel]);
    }
    if (curve.darkest >= curve.brightest)
        return sb_flat_light_curve();
    for (int round = 0; round < ROUNDS; round++)
        improve(&curve, noise, pixels);
    return curve;
}

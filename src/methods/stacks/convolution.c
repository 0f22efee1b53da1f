#include "src/methods/stacks/convolution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double sb_spline_response(int distance)
{
    double response = sqrt(3);
    for (int i = 0; i < abs(distance); i++)
        response *= sqrt(3) - 2;
    return response;
}

static double shift_of(const struct sb_stack_convolution *convolution, int64_t item,
                       enum sb_image_axis axis)
{
    static const int columns[] = {[SB_X_AXIS] = 0, [SB_Y_AXIS] = 1, [SB_Z_AXIS] = 2};
    return convolution->shifts ? convolution->shifts[item * convolution->shift_step + columns[axis]]
                               : 0;
}

int sb_taps_along(const struct sb_stack_convolution *convolution, enum sb_image_axis axis)
{
    if (convolution->weighting == SB_GAUSSIAN)
        return 2 * (int)lround(4 * convolution->sigma[axis]) + 1;
    double shift = shift_of(convolution, 0, axis);
    if (convolution->shift_step == 0 && shift == floor(shift))
        return 1;
    return convolution->weighting == SB_CUBIC ? 2 * SB_CUBIC_REACH : 2;
}

int sb_tap_count(const struct sb_stack_convolution *convolution)
{
    return (int)sb_max(sb_taps_along(convolution, SB_Y_AXIS),
                       sb_taps_along(convolution, SB_X_AXIS));
}

static void weigh_gaussian(double sigma, int radius, float *weights)
{
    double sum = 1;
    for (int x = 1; x <= radius; x++)
        sum += 2 * exp(-0.5 * x * x / (sigma * sigma));
    weights[radius] = (float)(1 / sum);
    for (int x = 1; x <= radius; x++)
        weights[radius - x] = weights[radius + x] =
            (float)(exp(-0.5 * x * x / (sigma * sigma)) / sum);
}

/* The four B-splines at `fraction`, spread over the pixels behind their coefficients. */
static void weigh_cubic(double fraction, float *weights)
{
    const double f = fraction, g = 1 - fraction;
    const double splines[4] = {g * g * g / 6, 2.0 / 3 - f * f * (1 - f / 2),
                               2.0 / 3 - g * g * (1 - g / 2), f * f * f / 6};
    double response[SB_CUBIC_REACH + 2] = {0};
    for (int distance = 0; distance < SB_LENGTH(response); distance++)
        response[distance] = sb_spline_response(distance);
    for (int tap = 0; tap < 2 * SB_CUBIC_REACH; tap++) {
        double weight = 0;
        for (int i = 0; i < SB_LENGTH(splines); i++)
            weight += splines[i] * response[abs(SB_CUBIC_REACH - 2 + i - tap)];
        weights[tap] = (float)weight;
    }
}

int32_t sb_weigh_taps(const struct sb_stack_convolution *convolution, int64_t item,
                      enum sb_image_axis axis, float *weights)
{
    int taps = sb_taps_along(convolution, axis), centre = (taps - 1) / 2;
    /* From further out, every tap falls on the edge just the same. */
    double limit = (double)(sb_image_length(&convolution->stack, axis) + taps);
    double place = fmax(-limit, fmin(-shift_of(convolution, item, axis), limit));
    double fraction = place - floor(place);

    if (weights && convolution->weighting == SB_GAUSSIAN) {
        weigh_gaussian(convolution->sigma[axis], centre, weights);
    } else if (weights && convolution->weighting == SB_CUBIC && fraction > 0) {
        weigh_cubic(fraction, weights);
    } else if (weights) {
        memset(weights, 0, taps * sizeof *weights);
        weights[centre] = (float)(1 - fraction);
        if (fraction > 0)
            weights[centre + 1] = (float)fraction;
    }
    return (int32_t)floor(place) - centre;
}

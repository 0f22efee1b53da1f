#include "src/methods/stacks/convolution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STARTS_LANE = SB_RESULT_LANE + 1, WEIGHTS_LANE };

/* For one pixel, along both axes. */
static const double TAP_NANOSECONDS = 0.3;

double sb_spline_response(int distance)
{
    double response = sqrt(3);
    for (int i = 0; i < abs(distance); i++)
        response *= sqrt(3) - 2;
    return response;
}

int sb_tap_count(const struct sb_convolution *convolution)
{
    if (convolution->weighting == SB_GAUSSIAN)
        return 2 * (int)lround(4 * convolution->sigma) + 1;
    return convolution->weighting == SB_CUBIC ? 2 * SB_CUBIC_REACH : 2;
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

int32_t sb_weigh_taps(const struct sb_convolution *convolution, int64_t frame, int axis,
                      float *weights)
{
    int taps = sb_tap_count(convolution), centre = (taps - 1) / 2;
    double place =
        convolution->shifts ? -convolution->shifts[frame * convolution->shift_step + 1 - axis] : 0;
    /* From further out, every tap falls on the edge just the same. */
    double limit =
        (double)((axis == 0 ? convolution->stack.rows : convolution->stack.columns) + taps);
    place = fmax(-limit, fmin(place, limit));
    double fraction = place - floor(place);

    if (weights && convolution->weighting == SB_GAUSSIAN) {
        weigh_gaussian(convolution->sigma, centre, weights);
    } else if (weights && convolution->weighting == SB_CUBIC && fraction > 0) {
        weigh_cubic(fraction, weights);
    } else if (weights) {
        memset(weights, 0, taps * sizeof *weights);
        weights[centre] = (float)(1 - fraction);
        weights[centre + 1] = (float)fraction;
    }
    return (int32_t)floor(place) - centre;
}

static struct sb_range locate_source(const void *context, struct sb_stream_piece piece)
{
    const struct sb_convolution *convolution = context;
    int64_t top = piece.rows.first + sb_weigh_taps(convolution, piece.frames.first, 0, NULL);
    return sb_stack_elements(&convolution->stack, piece, top,
                             top + piece.rows.count + sb_tap_count(convolution) - 2);
}

static void fill_starts(const void *context, struct sb_stream_piece piece, void *const *lanes,
                        void *elements)
{
    (void)lanes;
    int32_t *starts = elements;
    for (int64_t i = 0; i < 2 * piece.frames.count; i++)
        starts[i] = sb_weigh_taps(context, piece.frames.first + i / 2, (int)(i % 2), NULL);
}

static void fill_weights(const void *context, struct sb_stream_piece piece, void *const *lanes,
                         void *elements)
{
    (void)lanes;
    const struct sb_convolution *convolution = context;
    int taps = sb_tap_count(convolution);
    float *weights = elements;
    for (int64_t i = 0; i < 2 * piece.frames.count; i++) {
        if (i >= 2 && convolution->shift_step == 0)
            memcpy(weights + i * taps, weights + (i - 2) * taps, taps * sizeof *weights);
        else
            sb_weigh_taps(convolution, piece.frames.first + i / 2, (int)(i % 2),
                          weights + i * taps);
    }
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_extent block)
{
    const struct sb_convolution *convolution = context;
    bool takes_two_passes = sb_takes_two_passes(device, sb_tap_count(convolution));
    int64_t pixels = block.frames * block.rows * convolution->stack.columns;
    return (struct sb_scratch){takes_two_passes ? pixels * (int64_t)sizeof(float) : 0};
}

static void convolve_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_convolution *convolution = context;
    struct sb_taps taps = {sb_tap_count(convolution), buffers->data[STARTS_LANE],
                           buffers->data[WEIGHTS_LANE]};
    sb_convolve(buffers->device, sb_frames_of(&convolution->stack, buffers), taps,
                buffers->scratch);
}

struct sb_stream sb_convolution_stream(struct sb_convolution *convolution)
{
    int taps = sb_tap_count(convolution);
    struct sb_stream stream =
        sb_filter_stream(&convolution->stack, SB_FLOAT32, SB_FLOAT32, taps - 1);
    stream.lanes[SB_SOURCE_LANE].locate = locate_source;
    stream.lanes[STARTS_LANE] = (struct sb_lane){SB_INT32, .per_frame = 2, .fill = fill_starts};
    stream.lanes[WEIGHTS_LANE] =
        (struct sb_lane){SB_FLOAT32, .per_frame = 2 * taps, .fill = fill_weights};
    stream.row_work = TAP_NANOSECONDS * taps * (double)convolution->stack.columns;
    stream.scratch = scratch_for;
    stream.block = convolve_block;
    stream.context = convolution;
    return stream;
}

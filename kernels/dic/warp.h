/* Evaluates a warped frame and the reference at one pixel, on both devices. correlation.h defines
 * warps, fields and planes. */
#ifndef SB_WARP_H
#define SB_WARP_H

#include <math.h>

#include "kernels/dic/correlation.h"
#include "kernels/pointwise/launch.h"

struct sb_vector {
    float x, y;
};

SB_POINT const float *sb_plane(const struct sb_level *level, int plane)
{
    int64_t pixels = (int64_t)level->rows * level->columns;
    return plane < SB_WEIGHT_PLANE ? level->reference + plane * pixels
                                   : level->weights + (plane - SB_WEIGHT_PLANE) * pixels;
}

SB_POINT const float *sb_frame(const struct sb_level *level, int64_t frame)
{
    return level->frames + frame * level->rows * level->columns;
}

/* Returns the coordinates a and b of a pixel, which run from -1 to 1 across the window. */
SB_POINT struct sb_vector sb_scaled_place(const struct sb_level *level, int x, int y)
{
    struct sb_vector place = {((float)x - level->centre_x) * level->a_step,
                              ((float)y - level->centre_y) * level->b_step};
    return place;
}

SB_POINT float sb_monomial(int term, struct sb_vector at)
{
    const float monomials[SB_MOST_TERMS] = {1, at.x, at.y, at.x * at.x, at.y * at.y, at.x * at.y};
    return monomials[term];
}

SB_POINT struct sb_vector sb_polynomial_at(const struct sb_warp *warp, struct sb_vector at)
{
    const float(*p)[2] = warp->polynomial;
    struct sb_vector moved = {
        p[0][0] + at.y * (p[2][0] + at.y * p[4][0]) +
            at.x * (p[1][0] + at.y * p[5][0] + at.x * p[3][0]),
        p[0][1] + at.y * (p[2][1] + at.y * p[4][1]) +
            at.x * (p[1][1] + at.y * p[5][1] + at.x * p[3][1]),
    };
    return moved;
}

SB_POINT struct sb_vector sb_custom_field_at(const struct sb_level *level, int field, int pixel)
{
    struct sb_vector moved = {sb_plane(level, SB_CUSTOM_PLANES + 2 * field)[pixel],
                              sb_plane(level, SB_CUSTOM_PLANES + 2 * field + 1)[pixel]};
    return moved;
}

SB_POINT struct sb_vector sb_displacement_at(const struct sb_level *level,
                                             const struct sb_warp *warp, int x, int y)
{
    struct sb_vector moved = sb_polynomial_at(warp, sb_scaled_place(level, x, y));
    for (int k = 0; k < level->customs; k++) {
        struct sb_vector field = sb_custom_field_at(level, k, y * level->columns + x);
        moved.x += warp->custom[k] * field.x;
        moved.y += warp->custom[k] * field.y;
    }
    return moved;
}

/* The knots are the four neighbouring coefficients along an axis from which the spline is
 * evaluated. This struct has the index of the first, and their weights. */
struct sb_knots {
    int first;
    float weights[4];
};

/* Returns the knots for the position `index + shift`. The shift is passed separately, because the
 * sum would lose precision as a float. A position that is not between 1 and length - 2 gets knots
 * that lie inside the image, but mean nothing. */
SB_POINT struct sb_knots sb_knots_at(int index, float shift, int length)
{
    float whole = floorf(shift), low = (float)(1 - index), high = (float)(length - 3 - index);
    float f = shift - whole, g = 1 - f;
    whole = whole > low ? whole : low;
    int first = index - 1 + (int)(whole < high ? whole : high);
    first = first > 0 ? first : 0;
    struct sb_knots knots = {first < length - 4 ? first : length - 4,
                             {g * g * g * (1.0F / 6), 2.0F / 3 - f * f * (1 - 0.5F * f),
                              2.0F / 3 - g * g * (1 - 0.5F * g), f * f * f * (1.0F / 6)}};
    return knots;
}

SB_POINT float sb_spline_at(const struct sb_level *level, const float *image, int x, int y,
                            struct sb_vector moved)
{
    struct sb_knots across = sb_knots_at(x, moved.x, level->columns);
    struct sb_knots down = sb_knots_at(y, moved.y, level->rows);
    int corner = down.first * level->columns + across.first;
    float sum = 0;
    SB_UNROLLED
    for (int i = 0; i < 4; i++) {
        int at = corner + i * level->columns;
        sum += down.weights[i] *
               (across.weights[0] * image[at] + across.weights[1] * image[at + 1] +
                across.weights[2] * image[at + 2] + across.weights[3] * image[at + 3]);
    }
    return sum;
}

SB_POINT float sb_taper_at(const struct sb_level *level, int x, int y, struct sb_vector moved)
{
    return sb_taper((float)x + moved.x, level->columns, level->margin) *
           sb_taper((float)y + moved.y, level->rows, level->margin);
}

/* One pixel's entries in the columns of a Gram matrix. Each has been multiplied by the weight. */
struct sb_pixel_match {
    float weight, dx, dy, reference, frame;
};

SB_POINT struct sb_pixel_match sb_match_at(const struct sb_level *level, const float *image, int x,
                                           int y, struct sb_vector moved, float offset)
{
    int pixel = y * level->columns + x;
    float weight = sb_plane(level, SB_WEIGHT_PLANE)[pixel] * sb_taper_at(level, x, y, moved);
    float value = weight * level->scale * (sb_spline_at(level, image, x, y, moved) - offset);
    struct sb_pixel_match match = {weight, weight * sb_plane(level, SB_DX_PLANE)[pixel],
                                   weight * sb_plane(level, SB_DY_PLANE)[pixel],
                                   weight * sb_plane(level, SB_VALUE_PLANE)[pixel],
                                   weight > 0 ? value : 0};
    return match;
}

#endif

/* Matching deformed frames with a reference. The kernels run in SB_COMPUTE.
 *
 * An image here holds the coefficients of a cubic B-spline, and has fewer than 2^31 pixels. */
#ifndef SB_CORRELATION_H
#define SB_CORRELATION_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* A displacement is a sum of fields: each of 1, a, b, a^2, b^2 and ab in u and then in v, and the
 * user's own after those. a and b run from -1 to 1 across the window. */
enum { SB_MOST_TERMS = 6, SB_MOST_CUSTOM_FIELDS = 48 };
enum { SB_MOST_FIELDS = 2 * SB_MOST_TERMS + SB_MOST_CUSTOM_FIELDS };

/* The planes of a reference. The weight is the square root of a pixel's. Each custom field adds
 * two, u and v. */
enum { SB_VALUE_PLANE, SB_DX_PLANE, SB_DY_PLANE, SB_WEIGHT_PLANE, SB_CUSTOM_PLANES };

struct sb_window {
    int top, left, rows, columns;
};

/* The reference and a block's frames, at one level of their pyramids. */
struct sb_level {
    int rows, columns;
    struct sb_window window;  /* What a fit of the whole image looks at. */
    float margin;             /* Nearer to an edge, pixels have no weight. At least 1. */
    float a_step, b_step;     /* From one pixel to the next. */
    float centre_x, centre_y; /* Where a and b are 0. */
    float scale;              /* Takes differences in a frame to the reference's units. */
    int terms, customs;
    float *reference; /* [planes][rows][columns], for those before the weight. */
    float *weights;   /* The same for the others, which all versions of a reference share. */
    float *frames;    /* [frames][rows][columns] */
};

/* A guess at the displacement of a frame, in the level's pixels. */
struct sb_warp {
    int64_t frame;
    float offset;     /* Near the frame's mean, so that sums of squares keep their digits. */
    float turn[2][2]; /* Takes the reference's gradient to the frame's. */
    float polynomial[SB_MOST_TERMS][2], custom[SB_MOST_CUSTOM_FIELDS];
};

/* The weight of a pixel at `place`. It fades over one pixel, so that sums over the pixels that stay
 * inside are continuous in the displacement, and a fit cannot flip between two answers. */
SB_POINT float sb_taper(float place, int length, float margin)
{
    float beyond = (float)(length - 1) - place;
    float inside = (place < beyond ? place : beyond) - margin;
    return inside > 0 ? (inside < 1 ? inside : 1) : 0;
}

/* Smooths images and keeps every other row and column, from the first. */
void sb_halve(const struct sb_device *device, const float *images, int64_t count, int rows,
              int columns, float *halves);

/* Sets the value and the gradient of a reference from the level's first frame, less `offset`. */
void sb_differentiate(const struct sb_device *device, const struct sb_level *level, float offset);

/* A Gram matrix holds the weighted sums of the products of these columns: 1; the change of the
 * image with each field; the reference; the warped frame. Its lower triangle is stored by rows. */
SB_POINT int sb_gram_columns(int fields)
{
    return fields + 3;
}

SB_POINT int sb_gram_index(int row, int column)
{
    return row * (row + 1) / 2 + column;
}

SB_POINT int sb_gram_size(int fields)
{
    return sb_gram_index(sb_gram_columns(fields), 0);
}

SB_POINT int sb_field_count(const struct sb_level *level)
{
    return 2 * level->terms + level->customs;
}

/* For each warp. */
int64_t sb_gram_work_bytes(const struct sb_level *level);

/* One matrix for each warp, which does not depend on the others. */
void sb_find_grams(const struct sb_device *device, const struct sb_level *level,
                   const struct sb_warp *warps, int64_t count, float *work, double *grams);

/* reference = gain x frame + bias, in the units of the level. */
struct sb_lighting {
    float gain, bias;
};

/* The reference less each warped and relit frame, in the input's units; 0 outside the frame. */
void sb_find_residuals(const struct sb_device *device, const struct sb_level *level,
                       const struct sb_warp *warps, const struct sb_lighting *lightings,
                       int64_t count, float *residuals);

/* Complex images, larger than the level's so that their correlation does not wrap round. */
struct sb_canvas {
    float *data;
    int64_t count;
    int rows, columns;
};

/* The direction of each frame's gradient, as a unit complex number, times `weights` unless that is
 * NULL. Directions do not change with the lighting, and no bright patch outweighs the rest. */
void sb_find_directions(const struct sb_device *device, const struct sb_level *level,
                        const float *weights, struct sb_canvas canvas);

/* Multiplies each image by the conjugate of `factors`. */
void sb_multiply_conjugate(const struct sb_device *device, struct sb_canvas canvas,
                           const float *factors);

/* Wraps a window of the reference round the real part of each canvas, and that of a frame's
 * residual round the imaginary part, and adds up what overlaps. A shift of an image stays a shift.
 * The pixels are weighted, and fade towards the window's edge. */
void sb_fold(const struct sb_device *device, const struct sb_level *level, struct sb_window window,
             const struct sb_warp *warps, const struct sb_lighting *lightings,
             struct sb_canvas canvas);

/* Turns the spectrum of each such pair into that of the odd part of its phase correlation. Higher
 * frequencies than `band`, in cycles a pixel, are left out. */
void sb_compare_phases(const struct sb_device *device, struct sb_canvas canvas, float band);

struct sb_peak {
    float height;
    float squares; /* The sum over the column. */
    int32_t row;
};

/* The greatest real part in each column, [count][columns]; NaN if the column starts with one. */
void sb_find_peaks(const struct sb_device *device, struct sb_canvas canvas, struct sb_peak *peaks);

#endif

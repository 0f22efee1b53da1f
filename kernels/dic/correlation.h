/* The kernels of digital image correlation (DIC), which finds the displacement that matches each
 * deformed frame with a reference image. They run in the queue SB_COMPUTE.
 *
 * An image here holds the coefficients of a cubic B-spline, and has fewer than 2^31 pixels. */
#ifndef SB_CORRELATION_H
#define SB_CORRELATION_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* A displacement has the components u along x and v along y. It is a weighted sum of fixed
 * displacements, called fields. The first fields are the polynomial terms 1, a, b, a^2, b^2 and ab,
 * each in u and then in v. The coordinates a and b run from -1 to 1 across the window. The user's
 * own fields, called custom, come after those. */
enum { SB_MOST_TERMS = 6, SB_MOST_CUSTOM_FIELDS = 48 };
enum { SB_MOST_FIELDS = 2 * SB_MOST_TERMS + SB_MOST_CUSTOM_FIELDS };

/* A reference is stored as several images, called planes. The weight plane has the square root of
 * each pixel's weight. Each custom field adds two planes, for u and v. */
enum { SB_VALUE_PLANE, SB_DX_PLANE, SB_DY_PLANE, SB_WEIGHT_PLANE, SB_CUSTOM_PLANES };

struct sb_window {
    int top, left, rows, columns;
};

/* The reference and the frames of a block, at one level of their pyramids. A pyramid is a series of
 * images, each of which has half the resolution of the one before. */
struct sb_level {
    int rows, columns;
    struct sb_window window; /* The pixels that a fit of the whole image uses. */
    float margin;         /* Pixels that are nearer to an edge have no weight. It is at least 1. */
    float a_step, b_step; /* The change of a and b from one pixel to the next. */
    float centre_x, centre_y; /* Where a and b are 0. */
    float scale;              /* It converts differences in a frame to the reference's units. */
    /* The numbers of polynomial terms and of custom fields. */
    int terms, customs;
    float *reference; /* The planes before the weight, as [planes][rows][columns]. */
    float *weights;   /* The other planes, which all versions of a reference share. */
    float *frames;    /* [frames][rows][columns] */
};

/* A warp is an estimate of one frame's displacement, in the level's pixels. It has nothing to do
 * with a warp of CUDA threads. */
struct sb_warp {
    int64_t frame;
    /* A value near the frame's mean. It is subtracted from the pixels, so that sums of squares keep
     * their precision. */
    float offset;
    float turn[2][2]; /* This matrix turns the reference's gradient into the frame's. */
    float polynomial[SB_MOST_TERMS][2], custom[SB_MOST_CUSTOM_FIELDS];
};

/* Returns the weight of a pixel at the position `place`, which is 0 within the margin of an edge.
 * The weight fades over one pixel. So sums over the pixels are continuous in the displacement, and
 * a fit cannot flip between two answers. */
SB_POINT float sb_taper(float place, int length, float margin)
{
    float beyond = (float)(length - 1) - place;
    float inside = (place < beyond ? place : beyond) - margin;
    return inside > 0 ? (inside < 1 ? inside : 1) : 0;
}

/* Smooths images and keeps every other row and column, from the first. */
void sb_halve(const struct sb_device *device, const float *images, int64_t count, int rows,
              int columns, float *halves);

/* Sets the value and the gradient planes of the reference from the level's first frame. `offset` is
 * subtracted from the values. */
void sb_differentiate(const struct sb_device *device, const struct sb_level *level, float offset);

/* A fit is a linear regression, in which each variable is a column with one entry for each pixel.
 * The columns are the constant 1, the change of the image under each field, the reference, and the
 * warped frame. The Gram matrix holds the weighted sum of the products of every two columns. Its
 * lower triangle is stored by rows. */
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

/* Returns the size of the work area that sb_find_grams() needs for each warp. */
int64_t sb_gram_work_bytes(const struct sb_level *level);

/* Finds the Gram matrix of each warp. A warp's matrix does not depend on the other warps. */
void sb_find_grams(const struct sb_device *device, const struct sb_level *level,
                   const struct sb_warp *warps, int64_t count, float *work, double *grams);

/* A change of lighting, for which reference = gain x frame + bias in the units of the level. */
struct sb_lighting {
    float gain, bias;
};

/* Finds the residual of each frame, in the input's units. The residual is the reference minus the
 * warped frame, after correction for the lighting. It is 0 where the warp leads outside the
 * frame. */
void sb_find_residuals(const struct sb_device *device, const struct sb_level *level,
                       const struct sb_warp *warps, const struct sb_lighting *lightings,
                       int64_t count, float *residuals);

/* A canvas is a batch of complex images for correlation by FFT. They are larger than the level's
 * images, so that the correlation does not wrap round. */
struct sb_canvas {
    float *data;
    int64_t count;
    int rows, columns;
};

/* Writes the direction of each frame's gradient to the canvas, as a complex number of modulus 1.
 * The directions are multiplied by `weights`, unless that is NULL. Directions do not change with
 * the lighting, and no bright patch outweighs the rest. */
void sb_find_directions(const struct sb_device *device, const struct sb_level *level,
                        const float *weights, struct sb_canvas canvas);

/* Multiplies each image by the conjugate of `factors`. */
void sb_multiply_conjugate(const struct sb_device *device, struct sb_canvas canvas,
                           const float *factors);

/* Folds a window onto the canvas: the window is wrapped round periodically, and the parts that
 * overlap are added up. A shift of an image is still a shift after folding. The real part of each
 * image gets the reference, and the imaginary part gets one frame's residual. The pixels are
 * weighted, and fade towards the window's edge. */
void sb_fold_residuals(const struct sb_device *device, const struct sb_level *level,
                       struct sb_window window, const struct sb_warp *warps,
                       const struct sb_lighting *lightings, struct sb_canvas canvas);

/* Takes the spectra of the images from sb_fold_residuals(). Replaces each by the spectrum of the
 * odd part of the phase correlation between the residual and the reference. Frequencies above
 * `band`, in cycles per pixel, are left out. */
void sb_compare_phases(const struct sb_device *device, struct sb_canvas canvas, float band);

struct sb_peak {
    float height;
    float squares; /* The sum of the squared heights in the column. */
    int32_t row;
};

/* Finds the greatest real part in each column of the canvas. `peaks` is [count][columns]. The
 * height is NaN if the column starts with a NaN. */
void sb_find_peaks(const struct sb_device *device, struct sb_canvas canvas, struct sb_peak *peaks);

#endif

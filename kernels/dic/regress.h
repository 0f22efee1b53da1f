/* Solves for one Gauss-Newton step of a fit, on both devices. The fit minimises the zero-normalised
 * sum of squared differences between the reference and the warped frame.
 *
 * The warped frame is regressed on a constant, the reference, and the reference's change under each
 * motion. The changes come from the reference's gradient, which has none of the frame's noise. That
 * noise would pull a fit towards shifts of half a pixel. */
#ifndef SB_REGRESS_H
#define SB_REGRESS_H

#include <math.h>

#include "kernels/dic/correlation.h"
#include "kernels/pointwise/launch.h"

/* A column counts as a combination of the earlier columns if eliminating them leaves less than this
 * fraction of its sum of squares. */
#define SB_LEAST_PIVOT 1e-6

/* Far from the answer, the regression finds a gain near 0, and would take a huge step. So the gain
 * counts as at least this fraction of the contrast. */
#define SB_LEAST_CONTRAST 0.1

struct sb_regression {
    bool has_step;
    /* `weight` is the sum of the pixels' weights. `zncc` is the zero-normalised cross-correlation
     * of the two images, which is 1 for a perfect match. */
    double weight, zncc;
    double reference_mean, frame_mean;
    double contrast; /* The frame's standard deviation over the reference's. */
};

/* Does one step of Gaussian elimination, which takes column `pivot` out of all later columns. */
SB_POINT void sb_eliminate(double *gram, int columns, int pivot)
{
    double inverse = 1 / gram[sb_gram_index(pivot, pivot)];
    SB_UNROLLED
    for (int i = columns - 1; i > pivot; i--) {
        double factor = gram[sb_gram_index(i, pivot)] * inverse;
        SB_UNROLLED
        for (int j = pivot + 1; j <= i; j++)
            gram[sb_gram_index(i, j)] -= factor * gram[sb_gram_index(j, pivot)];
        gram[sb_gram_index(i, pivot)] = factor;
    }
}

/* Solves the regression, and sets `step` for each of the motions. The Gram matrix is destroyed. */
SB_POINT struct sb_regression sb_regress(double *gram, int motions, double *step)
{
    int columns = sb_gram_columns(motions), f = motions + 1, g = motions + 2;
    SB_UNROLLED
    for (int i = 1; i < f; i++)
        step[i - 1] = SB_LEAST_PIVOT * gram[sb_gram_index(i, i)];

    sb_eliminate(gram, columns, 0);
    double contrast = sqrt(gram[sb_gram_index(g, g)] / gram[sb_gram_index(f, f)]);
    double zncc = gram[sb_gram_index(g, f)] / (contrast * gram[sb_gram_index(f, f)]);
    struct sb_regression found = {fabs(zncc) < 2,
                                  gram[0],
                                  zncc > 1 ? 1 : zncc,
                                  gram[sb_gram_index(f, 0)],
                                  gram[sb_gram_index(g, 0)],
                                  contrast};
    SB_UNROLLED
    for (int i = 1; i < f; i++) {
        found.has_step &= gram[sb_gram_index(i, i)] > step[i - 1];
        sb_eliminate(gram, columns, i);
    }

    found.has_step &= gram[sb_gram_index(f, f)] > 0;
    double gain = gram[sb_gram_index(g, f)] / gram[sb_gram_index(f, f)];
    double per_gain = 1 / fmax(gain, SB_LEAST_CONTRAST * contrast);
    SB_UNROLLED
    for (int i = motions; i > 0; i--) {
        step[i - 1] = (gain * gram[sb_gram_index(f, i)] - gram[sb_gram_index(g, i)]) * per_gain;
        SB_UNROLLED
        for (int j = i + 1; j < f; j++)
            step[i - 1] -= gram[sb_gram_index(j, i)] * step[j - 1];
    }
    return found;
}

#endif

/* Periodic filters, which multiply each mode of a spectrum by a factor. The kernels run in the
 * queue SB_COMPUTE. */
#ifndef SB_FILTER_H
#define SB_FILTER_H

#include "kernels/base/device.h"
#include "kernels/base/grid.h"

/* A filter is the product of the factors below. f is the frequency in cycles per cell. */
struct sb_filter {
    double scale;
    double sigma;         /* exp(-2 pi^2 sigma^2 f^2) */
    double above, upto;   /* 1 where above < |f| <= upto */
    int length[3];        /* The field's lengths. The modes may be only a band of its spectrum. */
    const void *response; /* A factor for each held mode of one item, or NULL. */

    /* In the remaining factors, k is 2 pi f. A filter with any of them uses the kernels of
     * operators_points.h. */
    double tophat; /* The transform of a ball of this radius in `dims` dimensions. */
    int dims;
    bool inverse_laplacian; /* -1 / k^2, and 0 for the mean */
    bool differentiates;    /* i k along `axis` of the grid, and 0 at its Nyquist frequency */
    int axis;
};

static inline bool sb_has_operators(const struct sb_filter *filter)
{
    return filter->tophat > 0 || filter->inverse_laplacian || filter->differentiates;
}

/* Returns the length of the smallest band of an axis that has all modes up to `filter->upto`. It
 * runs on the host. */
int64_t sb_passed_band(const struct sb_filter *filter, int64_t length);

/* Returns the step that applies the filter. It keeps a pointer to `filter`. */
struct sb_mode_step sb_filter_step(enum sb_precision precision, const struct sb_filter *filter);

/* Writes an array into the field's first item, with the array's centre at the origin. The centre is
 * element length / 2 of each axis, and the elements before it wrap round. The array has no padding,
 * and must be no larger than the field. */
void sb_place_at_origin(const struct sb_device *device, enum sb_precision precision,
                        struct sb_grid field, void *array, const int length[3]);

#endif

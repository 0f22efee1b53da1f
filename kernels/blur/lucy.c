#include "kernels/blur/lucy.h"

#include "kernels/blur/lucy_points.h"

void sb_recentre(const struct sb_device *device, struct sb_images from, struct sb_images to,
                 float scale)
{
    recentre(device, &(struct recentre){sb_image_grid(to), from, scale});
}

void sb_fill_ones(const struct sb_device *device, float *data, int64_t count)
{
    fill_ones(device, (struct fill_ones){data}, count);
}

void sb_compare_blurred(const struct sb_device *device, const float *observed, float *blurred,
                        int64_t count)
{
    compare_blurred(device, (struct compare_blurred){observed, blurred}, count);
}

void sb_invert_coverage(const struct sb_device *device, float *coverage, int64_t count, float least)
{
    invert_coverage(device, (struct invert_coverage){coverage, least}, count);
}

void sb_correct_estimate(const struct sb_device *device, struct sb_images estimate,
                         const float *excess, const float *weights)
{
    correct_estimate(device, &(struct correct_estimate){sb_image_grid(estimate), excess, weights});
}

void sb_compare_flat(const struct sb_device *device, const float *observed, float *blurred,
                     int64_t count, float least)
{
    compare_flat(device, (struct compare_flat){observed, blurred, least}, count);
}

void sb_correct_flat(const struct sb_device *device, struct sb_images estimate,
                     const float *returned, const float *weights)
{
    correct_flat(device, &(struct correct_flat){sb_image_grid(estimate), returned, weights});
}

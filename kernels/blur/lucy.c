#include "kernels/blur/lucy.h"

#include "kernels/base/arena.h"

#include "kernels/blur/lucy_points.h"

/* Each round leaves one sum for every TERMS of its terms, behind the sums of the round before. */
const struct sb_light *sb_sum_light(const struct sb_device *device, const float *observed,
                                    int64_t items, int64_t count, void *scratch)
{
    struct sum_round round = {observed, scratch, count, sb_ceil_div(count, TERMS)};
    sum_pixels(device, round, items * round.sums);
    while (round.sums > 1) {
        round = (struct sum_round){round.to, round.to + items * round.sums, round.sums,
                                   sb_ceil_div(round.sums, TERMS)};
        sum_sums(device, round, items * round.sums);
    }
    return round.to;
}

int64_t sb_light_bytes(int64_t items, int64_t count)
{
    int64_t sums = 0;
    do {
        count = sb_ceil_div(count, TERMS);
        sums += count;
    } while (count > 1);
    return sb_aligned(items * sums * (int64_t)sizeof(struct sb_light));
}

void sb_spread_light(const struct sb_device *device, const struct sb_light *light,
                     struct sb_images to, double scale)
{
    spread_light(device, &(struct spread_light){sb_image_grid(to), light, scale});
}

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
                        int64_t count, float background)
{
    compare_blurred(device, (struct compare_blurred){observed, blurred, background}, count);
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

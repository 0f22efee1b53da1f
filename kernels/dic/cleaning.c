#include "kernels/dic/cleaning.h"

#include "kernels/dic/cleaning_points.h"

static struct sb_images half_of(struct sb_images images, float *data)
{
    return (struct sb_images){data, images.count, (images.rows + 1) / 2, (images.columns + 1) / 2};
}

/* Goes on from the first halving of the frames. The later ones take turns between its memory and
 * the memory behind it. */
static struct blurred blur_further(const struct sb_device *device, struct sb_images frames,
                                   struct sb_images half, int halvings)
{
    float *spare = half.data + half.count * half.rows * half.columns;
    for (int i = 1; i < halvings; i++) {
        struct sb_images next = half_of(half, spare);
        sb_halve(device, half.data, half.count, half.rows, half.columns, next.data);
        spare = half.data;
        half = next;
    }
    return (struct blurred){sb_image_grid(frames), half, ldexpf(1, -halvings)};
}

static void remove_stripes(const struct sb_device *device, struct stripes stripes)
{
    int64_t count = stripes.grid.items * stripes.grid.count[stripes.are_rows ? 1 : 2];
    find_medians(device, (struct find_medians){stripes}, count);
    subtract_medians(device, &stripes);
}

void sb_clean_frames(const struct sb_device *device, const float *frames, struct sb_images cleaned,
                     int halvings, float *work)
{
    struct sb_grid grid = sb_image_grid(cleaned);
    struct sb_images half = half_of(cleaned, work);
    remove_spikes(device, &(struct remove_spikes){grid, frames});

    sb_halve(device, cleaned.data, cleaned.count, cleaned.rows, cleaned.columns, half.data);
    struct blurred shading = blur_further(device, cleaned, half, halvings);
    subtract_blur(device, &shading);

    remove_stripes(device, (struct stripes){grid, .are_rows = false, work});
    remove_stripes(device, (struct stripes){grid, .are_rows = true, work});

    halve_magnitudes(device, &(struct halve_magnitudes){sb_image_grid(half), cleaned});
    struct blurred magnitudes = blur_further(device, cleaned, half, halvings);
    level_contrast(device, &magnitudes);
}

void sb_fade_unchanged(const struct sb_device *device, const float *reference,
                       struct sb_images cleaned, int halvings, float *work)
{
    struct sb_images half = half_of(cleaned, work);
    halve_magnitudes(device, &(struct halve_magnitudes){sb_image_grid(half), cleaned, reference});
    /* The halvings do not reach the end of the work. */
    struct fade task = {sb_image_grid(cleaned), blur_further(device, cleaned, half, halvings),
                        work + cleaned.count * (cleaned.rows * cleaned.columns - 1)};
    find_typical(device, (struct find_typical){task}, cleaned.count);
    fade(device, &task);
}

void sb_sum_patterns(const struct sb_device *device, const struct sb_level *level,
                     const struct sb_warp *warps, const struct sb_lighting *lightings,
                     int64_t count, struct sb_pattern_sums *sums)
{
    struct sb_grid grid = {sums, count, .count = {1, 1, level->window.rows},
                           .pitch = level->window.rows};
    sum_patterns(device, &(struct sum_patterns){grid, *level, warps, lightings});
}

#include "src/methods/dic/reference.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/arena.h"
#include "kernels/dic/cleaning.h"
#include "kernels/dic/warp.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/methods/dic/weights.h"
#include "src/run/finite.h"
#include "src/run/resources.h"

/* Starts are compared on a level that is cheap, and yet shows enough to tell a false match. */
enum { LARGEST_SEARCH = 1 << 15 };

/* Shading is what remains of an image after it has been halved at least so often. */
enum { FEWEST_HALVINGS = 3 };

enum { TEXTURE_SAMPLES = 1 << 14 };

/* Over the median slope. Random texture reaches about 7. */
static const double STEEPEST_TEXTURE = 10;

/* A standard deviation below this share of the mean is the rounding of a constant. */
static const double LEAST_CONTRAST = 1e-6;

/* Random texture keeps a quarter of its variance from one level to the next. A grid that has become
 * too fine keeps far less, and that is a moire, which moves in a way of its own. */
static const double LEAST_KEPT_VARIANCE = 1.0 / 30;

static int64_t pixels_of(const struct sb_level *level)
{
    return (int64_t)level->rows * level->columns;
}

static void choose_searches(struct sb_reference *reference)
{
    int coarsest = reference->pyramid.count - 1, level = 0;
    while (level < coarsest && pixels_of(&reference->pyramid.levels[level]) > LARGEST_SEARCH)
        level++;
    reference->search_count = level < coarsest ? 2 : 1;
    reference->searches[0].level = coarsest;
    reference->searches[reference->search_count - 1].level = level;
}

static float *take_planes(struct sb_arena *arena, int planes, const struct sb_level *level)
{
    return sb_take(arena, planes, pixels_of(level) * (int64_t)sizeof(float));
}

/* Places what the plain and the cleaned version do not share. */
static void place_version(struct sb_reference *version, struct sb_arena *arena)
{
    struct sb_level *levels = version->pyramid.levels;
    for (int i = 0; i < version->pyramid.count; i++)
        levels[i].reference = take_planes(arena, SB_WEIGHT_PLANE, &levels[i]);
    version->sharper_planes = take_planes(arena, version->has_subsets * SB_WEIGHT_PLANE, levels);
    for (int i = 0; i < version->search_count; i++)
        sb_place_spectrum(&version->searches[i], &levels[version->searches[i].level], arena);
}

static void place(struct sb_reference *reference, void *memory)
{
    reference->arena = (struct sb_arena){memory};
    for (int i = 0; i < reference->pyramid.count; i++) {
        struct sb_level *level = &reference->pyramid.levels[i];
        level->weights = take_planes(&reference->arena, 1 + 2 * level->customs, level);
        reference->cleaned->pyramid.levels[i].weights = level->weights;
    }
    place_version(reference, &reference->arena);
    reference->plain_bytes = reference->arena.bytes;
    reference->cleaned_image = take_planes(&reference->arena, 1, reference->pyramid.levels);
    place_version(reference->cleaned, &reference->arena);
}

/* `pairs` has room for one field. */
static void read_customs(struct sb_report *report, struct sb_input *input,
                         const struct sb_pyramid *pyramid, float *pairs)
{
    const struct sb_level *level = pyramid->levels;
    int64_t pixels = pixels_of(level);
    for (int k = 0; k < level->customs; k++) {
        sb_read_finite(report, input, (struct sb_block){pairs, {2 * pixels * k, 2 * pixels}},
                       2 * pixels * level->customs, (struct sb_number){SB_SINGLE, false}, 1);
        float *planes = (float *)sb_plane(level, SB_CUSTOM_PLANES + 2 * k);
        for (int64_t i = 0; i < 2 * pixels; i++)
            planes[i % 2 * pixels + i / 2] = pairs[i];
    }
    sb_agree();
    for (; level + 1 < pyramid->levels + pyramid->count; level++)
        sb_halve(&sb_cpu, sb_plane(level, SB_CUSTOM_PLANES), 2 * level->customs, level->rows,
                 level->columns, (float *)sb_plane(level + 1, SB_CUSTOM_PLANES));
}

/* The weighted mean of a power of the first frame less `centre`. */
static double mean_power(const struct sb_reference *reference, double centre, bool is_squared)
{
    const struct sb_level *level = reference->pyramid.levels;
    const struct sb_window window = level->window;
    double sum = 0;
    for (int y = window.top; y < window.top + window.rows; y++) {
        for (int i = y * level->columns + window.left, end = i + window.columns; i < end; i++) {
            double root = sb_plane(level, SB_WEIGHT_PLANE)[i], value = level->frames[i] - centre;
            sum += root * root * (is_squared ? value * value : value);
        }
    }
    return sum / reference->weights[0];
}

/* Sets the mean, and returns the standard deviation. */
static double measure_image(struct sb_reference *reference)
{
    reference->mean = (float)mean_power(reference, 0, false);
    return sqrt(mean_power(reference, reference->mean, true));
}

static bool is_blank(const struct sb_reference *reference, double deviation)
{
    return deviation <= LEAST_CONTRAST * fabs(reference->mean) || !isfinite((float)(1 / deviation));
}

/* The pyramid has been built from `image`. It is left with the sharper one, if there is one. */
static void describe_image(struct sb_reference *reference, const float *image, double deviation)
{
    struct sb_pyramid *pyramid = &reference->pyramid;
    for (int i = 0; i < pyramid->count; i++) {
        pyramid->levels[i].scale = (float)(1 / deviation);
        sb_differentiate(&sb_cpu, &pyramid->levels[i], (float)reference->mean);
    }
    for (int i = 0; i < reference->search_count; i++)
        sb_find_spectrum(&reference->searches[i], &pyramid->levels[reference->searches[i].level]);
    if (reference->has_subsets) {
        struct sb_pyramid sharper = sb_sharper_pyramid(pyramid, reference->sharper_planes);
        sb_build_pyramid(&sharper, &sb_cpu, image, 1);
        sb_differentiate(&sb_cpu, sharper.levels, (float)reference->mean);
    }
}

static int compare_floats(const void *one, const void *other)
{
    return (*(const float *)one > *(const float *)other) -
           (*(const float *)one < *(const float *)other);
}

/* The median size of the slope along x, or of its change from one row to the next. */
static double median_slope(const struct sb_level *level, bool is_change)
{
    const struct sb_window window = level->window;
    const float *slopes = sb_plane(level, SB_DX_PLANE);
    int64_t pixels = (int64_t)window.rows * window.columns, count = 0;
    float *sizes = sb_allocate(TEXTURE_SAMPLES * (int64_t)sizeof *sizes);
    for (int64_t i = 0; i < pixels; i += sb_ceil_div(pixels, TEXTURE_SAMPLES)) {
        int64_t at =
            (window.top + i / window.columns) * level->columns + window.left + i % window.columns;
        if (sb_plane(level, SB_WEIGHT_PLANE)[at] > 0)
            sizes[count++] = fabsf(slopes[at] - (is_change ? slopes[at + level->columns] : 0));
    }
    qsort(sizes, count, sizeof *sizes, compare_floats);
    double median = sizes[count / 2];
    free(sizes);
    return median;
}

static double steepest_slope(const struct sb_level *level)
{
    const float *slopes = sb_plane(level, SB_DX_PLANE), *weights = sb_plane(level, SB_WEIGHT_PLANE);
    float steepest = 0;
    for (int64_t i = 0; i < pixels_of(level); i++) {
        if (fabsf(slopes[i]) > steepest && weights[i] > 0)
            steepest = fabsf(slopes[i]);
    }
    return steepest;
}

/* Cleaning must leave texture at the level of the last search, and under the smoothing. */
static int cleaning_halvings(const struct sb_pyramid *pyramid)
{
    int halvings = FEWEST_HALVINGS;
    while (pixels_of(pyramid->levels) >> 2 * (halvings - 2) > LARGEST_SEARCH ||
           ldexp(1, halvings) < 4 * pyramid->sigma)
        halvings++;
    return halvings;
}

void sb_clean_reference(struct sb_reference *reference)
{
    const float *image = reference->uncleaned_image;
    if (!image)
        return;
    reference->uncleaned_image = NULL;
    float *room = reference->cleaned_image;
    struct sb_reference *cleaned = reference->cleaned;
    const struct sb_level *level = cleaned->pyramid.levels;
    cleaned->motions = reference->motions;
    reference->cleaning_halvings = cleaning_halvings(&reference->pyramid);
    sb_clean_frames(&sb_cpu, image, (struct sb_images){room, 1, level->rows, level->columns},
                    reference->cleaning_halvings, level->frames);
    sb_build_pyramid(&cleaned->pyramid, &sb_cpu, room, 1);
    double deviation = measure_image(cleaned);
    cleaned->is_blank = is_blank(cleaned, deviation);
    if (!cleaned->is_blank)
        describe_image(cleaned, room, deviation);
}

static double require_contrast(struct sb_reference *reference, const char *name)
{
    double deviation = measure_image(reference);
    if (!isfinite(deviation))
        sb_refuse("%s: the values are so large that smoothing overflows; scale them down", name);
    if (is_blank(reference, deviation))
        sb_refuse("%s: the reference is blank, and so shows no motion; choose another with %s",
                  name, reference->option);
    return deviation;
}

static double variance_of(const struct sb_level *level)
{
    const struct sb_window window = level->window;
    const float *corner = level->frames + window.top * level->columns + window.left;
    double sum = 0, squares = 0, count = (double)window.rows * window.columns;
    for (int y = 0; y < window.rows; y++) {
        for (int x = 0; x < window.columns; x++) {
            double value = (double)corner[y * level->columns + x] - *corner;
            sum += value;
            squares += value * value;
        }
    }
    return (squares - sum * sum / count) / count;
}

static void drop_aliased_levels(struct sb_pyramid *pyramid)
{
    double finer = 0;
    for (int i = 0; i < pyramid->count; i++) {
        double variance = variance_of(&pyramid->levels[i]);
        if (variance < LEAST_KEPT_VARIANCE * finer)
            pyramid->count = i;
        finer = variance;
    }
}

static void *allocate(struct sb_resources *resources, struct sb_owner *owner, int64_t bytes)
{
    sb_claim_host_memory(resources, bytes, "the reference");
    return sb_own_memory(owner, &sb_cpu, bytes);
}

void sb_make_reference(struct sb_resources *resources, struct sb_owner *owner,
                       struct sb_report *report, const struct sb_stack *stack,
                       struct sb_reference_source source, struct sb_reference *reference)
{
    struct sb_pyramid *pyramid = &reference->pyramid;
    int64_t image_bytes = stack->rows * stack->columns * (int64_t)sizeof(float);
    int most_levels = source.most_levels ? source.most_levels : SB_MOST_LEVELS;
    sb_claim_host_memory(resources, image_bytes * 4 / 3, "the reference");
    struct sb_masks masks = sb_shape_pyramid(owner, report, stack, source.mask,
                                             reference->mask_option, most_levels, pyramid);

    struct sb_arena images = {0};
    sb_place_pyramid(pyramid, &sb_cpu, 1, &images);
    sb_place_pyramid(pyramid, &sb_cpu, 1,
                     &(struct sb_arena){allocate(resources, owner, images.bytes)});
    sb_build_pyramid(pyramid, &sb_cpu, source.image, 1);
    drop_aliased_levels(pyramid);
    choose_searches(reference);
    for (int i = 0; i < pyramid->count; i++) {
        pyramid->levels[i].terms = reference->motions.terms;
        pyramid->levels[i].customs = reference->motions.count - reference->motions.named;
    }
    *reference->cleaned = *reference;
    reference->cleaned->cleaned = NULL;

    place(reference, NULL);
    place(reference, allocate(resources, owner, reference->arena.bytes));
    for (int i = 0; i < pyramid->count; i++)
        reference->weights[i] = reference->cleaned->weights[i] = sb_weigh_level(pyramid, i, &masks);
    if (source.customs)
        read_customs(report, source.customs, pyramid, allocate(resources, owner, 2 * image_bytes));
    sb_find_modes(&reference->motions, pyramid->levels);
    describe_image(reference, source.image, require_contrast(reference, source.name));
    reference->texture = median_slope(pyramid->levels, true);
    reference->has_specks =
        steepest_slope(pyramid->levels) > STEEPEST_TEXTURE * median_slope(pyramid->levels, false);
    reference->uncleaned_image = source.image;
    if (!resources->device->is_host)
        sb_clean_reference(reference);
    sb_agree();
}

void sb_send_reference(struct sb_reference *reference, const struct sb_device *device, void *to,
                       int64_t bytes)
{
    sb_copy_now(device, to, reference->arena.memory, bytes);
    place(reference, to);
}

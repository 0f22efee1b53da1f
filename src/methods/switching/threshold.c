/* A few frames give only a rough variance, so each pixel's is blended with that of all pixels. The
 * more alike the pixels are, the more the common variance counts. This is the moderated t-test of
 * empirical Bayes statistics. In uneven light, the variances are first divided by what is usual at
 * their brightness, which makes them more alike. */
#include "src/methods/switching/threshold.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/methods/switching/light.h"

/* The share of the differences of pure noise that may be taken for jumps. */
static const double FALSE_JUMP_SHARE = 1e-3;

/* The variances start too low, and have all but settled after so many rounds of judging jumps. */
enum { JUMP_ROUNDS = 3 };

/* Pixels count as equally noisy if the logarithms of their true variances have a smaller variance
 * than this. Their standard deviations then differ by about 7%. */
static const double LEAST_SPREAD = 0.02;

/* A variance with so many degrees of freedom is as good as known. */
static const double AMPLE_FREEDOM = 1e6;

/* Where a falling function of a positive number has this value. */
static double solve(double (*function)(const void *context, double x), const void *context,
                    double value)
{
    double low = 1e-9, high = 1e9;
    while (high > low * (1 + 1e-9)) {
        double middle = sqrt(low * high);
        *(function(context, middle) > value ? &low : &high) = middle;
    }
    return high;
}

/* The mean and the variance of log(estimate / truth), for a variance that is estimated with this
 * many degrees of freedom. They are the series of the digamma and trigamma functions. */
static double log_bias(double freedom)
{
    double x = freedom / 2, y = x + 1;
    return log(y / x) - 1 / x - 1 / (2 * y) - 1 / (12 * y * y);
}

static double log_scatter(const void *context, double freedom)
{
    (void)context;
    double x = freedom / 2, y = x + 1;
    return 1 / (x * x) + 1 / y + 1 / (2 * y * y) + 1 / (6 * y * y * y);
}

/* What all pixels together say of the variance of any one. */
struct prior {
    struct sb_light_curve curve; /* The unit of a pixel's variance. */
    double variance, freedom;
    bool is_uniform;
    double noisy_share; /* Of the pixels: those whose variance is not 0. */
};

static struct prior fit_prior(const struct sb_noise *noise, int64_t pixels,
                              struct sb_light_curve curve)
{
    double noisy = 0, still = 0, sum = 0, logs = 0, squares = 0;
    for (int64_t i = 0; i < pixels; i++) {
        double variance = noise->variances[i] / sb_variance_in_light(&curve, noise->means[i]);
        still += variance == 0;
        if (!isnormal(variance))
            continue;
        noisy++;
        sum += variance;
        logs += log(variance);
        squares += log(variance) * log(variance);
    }
    if (noisy == 0)
        return (struct prior){curve, .freedom = noise->freedom, .is_uniform = true};

    double share = noisy / (noisy + still), mean = logs / noisy;
    double by_chance = log_scatter(NULL, noise->freedom);
    double spread = squares / noisy - mean * mean - by_chance;
    if (spread < LEAST_SPREAD + 5 * by_chance / sqrt(noisy))
        return (struct prior){curve, sum / noisy, noisy * noise->freedom, true, share};
    double freedom = solve(log_scatter, NULL, spread);
    return (struct prior){curve, exp(mean - log_bias(noise->freedom) + log_bias(freedom)), freedom,
                          false, share};
}

static struct prior choose_prior(const struct sb_noise *noise, int64_t pixels)
{
    struct prior flat = fit_prior(noise, pixels, sb_flat_light_curve());
    if (flat.is_uniform)
        return flat;
    struct prior lit = fit_prior(noise, pixels, sb_fit_light_curve(noise, pixels));
    return lit.freedom > flat.freedom ? lit : flat;
}

/* A pixel that is still in the sample is likely to be free of noise only if most others are too. */
static double moderated_variance(const struct prior *prior, const struct sb_noise *noise,
                                 int64_t pixel)
{
    double own = noise->variances[pixel];
    double usual = prior->variance * sb_variance_in_light(&prior->curve, noise->means[pixel]);
    if (own == 0)
        return prior->noisy_share * prior->noisy_share * usual;
    if (prior->is_uniform)
        return usual;
    return (prior->freedom * usual + noise->freedom * own) / (prior->freedom + noise->freedom);
}

/* The standard deviation of the change at each frame, for noise of variance 1. It is larger near
 * the ends, where a window holds a frame several times. */
struct deviations {
    double *listed; /* Of a short stack with the same ends. */
    int64_t count, unlisted;
    double inner;   /* Of the frames that are not listed. */
    double freedom; /* Of the variance that they are scaled by. */
};

/* Adds to the weight of a frame, and returns how much its square has grown. */
static double weigh(double *weight, int by)
{
    *weight += by;
    return by * (2 * *weight - by);
}

static struct deviations list_deviations(struct sb_step_rule rule, int64_t frames, double freedom)
{
    int64_t h = rule.half_width, count = sb_min(frames, 4 * h + 4);
    double *listed = sb_allocate(count * (int64_t)sizeof *listed);
    double *weights = sb_allocate(count * (int64_t)sizeof *weights), squares = 0;
    for (int64_t k = 0; k < h; k++) {
        squares += weigh(&weights[sb_frame_within(rule.edge, count, 1 + k)], 1);
        squares += weigh(&weights[sb_frame_within(rule.edge, count, -rule.gap - k)], -1);
    }
    for (int64_t t = 1; t <= count; t++) {
        listed[t - 1] = sqrt(squares);
        squares += weigh(&weights[sb_frame_within(rule.edge, count, t + h)], 1);
        squares += weigh(&weights[sb_frame_within(rule.edge, count, t)], -1);
        squares += weigh(&weights[sb_frame_within(rule.edge, count, t - rule.gap)], -1);
        squares += weigh(&weights[sb_frame_within(rule.edge, count, t - rule.gap - h)], 1);
    }
    free(weights);
    return (struct deviations){listed, count, frames - count, sqrt(2 * (double)h), freedom};
}

/* The chance that Student's t is above `t`, by Wallace's approximation. */
static double upper_tail(double t, double freedom)
{
    double normal = (8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * log1p(t * t / freedom));
    return erfc(normal / M_SQRT2) / 2;
}

/* At how many frames noise is expected to give a greater change. */
static double expected_passes(const void *context, double change)
{
    const struct deviations *all = context;
    double passes = (double)all->unlisted * upper_tail(change / all->inner, all->freedom);
    for (int64_t t = 0; t < all->count; t++)
        passes += all->listed[t] > 0 ? upper_tail(change / all->listed[t], all->freedom) : 0;
    return passes;
}

static double moderated_freedom(const struct prior *prior, const struct sb_noise *noise)
{
    return prior->freedom + (prior->is_uniform ? 0 : noise->freedom);
}

/* Of each pixel's largest differences, those that the noise explains go back into its variance. */
static void judge_jumps(struct sb_noise *noise)
{
    struct prior prior = choose_prior(noise, noise->sample.pixels);
    struct deviations one_difference = {
        .unlisted = 1, .inner = M_SQRT2, .freedom = moderated_freedom(&prior, noise)};
    double scale = solve(expected_passes, &one_difference, FALSE_JUMP_SHARE / 2);
#pragma omp parallel for
    for (int64_t i = 0; i < noise->sample.pixels; i++) {
        struct sb_differences *own = &noise->differences[i];
        double limit = noise->sample.one_count + scale * sqrt(moderated_variance(&prior, noise, i));
        while (own->jumps > 0 && own->largest[own->jumps - 1] <= limit)
            own->jumps--;
    }
    sb_update_variances(noise);
}

static struct sb_threshold_scales set_thresholds(const struct sb_switching *switching,
                                                 const struct sb_noise *noise, float *thresholds)
{
    struct sb_step_rule rule = switching->rule;
    int64_t pixels = switching->stack.rows * switching->stack.columns;
    struct prior prior = choose_prior(noise, pixels);
    struct deviations deviations =
        list_deviations(rule, switching->stack.frames, moderated_freedom(&prior, noise));
    int signs = rule.polarity == SB_EITHER_WAY ? 2 : 1;
    double change = solve(expected_passes, &deviations, SB_FALSE_SHARE / signs);
    deviations.freedom = AMPLE_FREEDOM;
    double known = solve(expected_passes, &deviations, SB_FALSE_SHARE / signs);
    free(deviations.listed);
    /* A drift is seldom steady, so there is room for twice the usual one. */
    double scale = change * noise->slow_factor / rule.half_width + 2 * noise->drift;
    /* Faint noise in whole numbers is rare jumps of one count, which no normal curve describes. */
    bool has_counts = prior.variance > 0 && rule.half_width > 1;
    double jump = has_counts ? noise->sample.one_count / rule.half_width : 0;
    for (int64_t i = 0; i < pixels; i++) {
        double height = jump + scale * sqrt(moderated_variance(&prior, noise, i));
        thresholds[i] = isnan(noise->variances[i]) ? NAN : fmaxf((float)height, FLT_MIN);
    }
    return (struct sb_threshold_scales){prior.variance > 0 ? change / known : 1,
                                        known / rule.half_width};
}

struct sb_threshold_scales sb_find_thresholds(const struct sb_switching *switching,
                                              struct sb_noise *noise, float *thresholds)
{
    for (int round = 0; round < JUMP_ROUNDS; round++)
        judge_jumps(noise);
    sb_measure_slow_noise(noise);
    set_thresholds(switching, noise, thresholds);
    /* Where a pixel's step turns out to be noise, leaving it out has made the variance too small.
     */
    for (int64_t i = 0; i < noise->sample.pixels; i++)
        noise->differences[i].is_step_noise = fabs(switching->map.heights[i]) < thresholds[i];
    sb_update_variances(noise);
    return set_thresholds(switching, noise, thresholds);
}

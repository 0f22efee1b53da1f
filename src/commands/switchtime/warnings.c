#include "src/commands/switchtime/warnings.h"

#include <inttypes.h>
#include <math.h>

/* Above this, what counts as slow noise may well be further steps. */
static const double SUSPECT_SLOW_FACTOR = 2;

/* A height is near a threshold if it is within the first factor, and far above it beyond the
 * second. */
static const double NEAR = 1.2, FAR = 1.5;

/* A problem gets a warning if it affects more than this share of the pixels. */
static const double WARNING_SHARE = 0.005;

/* How many heights are at least `low` times their threshold, and less than `high` times. */
static int64_t count_between(const struct sb_sample *sample, const float *thresholds, double low,
                             double high)
{
    int64_t count = 0;
    for (int64_t i = 0; i < sample->pixels; i++) {
        double height = fabs(sample->switching->map.heights[i]);
        count += height >= low * thresholds[i] && height < high * thresholds[i];
    }
    return count;
}

/* These are the steps that would pass if the thresholds had not been raised by `caution`. */
static void warn_of_few_frames(struct sb_report *report, const struct sb_sample *sample,
                               const float *thresholds, double caution)
{
    int64_t dropped = count_between(sample, thresholds, 1 / caution, 1);
    if (caution > NEAR && (double)dropped > WARNING_SHARE * (double)sample->pixels)
        sb_warn(report,
                "--min-height auto: %" PRId64
                " frames show the noise of each pixel only roughly, so the thresholds are raised "
                "%.2g times, which drops %s that may be real; give more frames, or give "
                "--min-height a number",
                sample->switching->stack.frames, caution, sb_count_text(dropped, "step").text);
}

/* The share of the probes whose step is dropped although it stands far above their rough noise.
 * That noise can be too low by chance, so it is taken to be at least the usual one. */
static double share_of_high_drops(const struct sb_sample *sample, const float *thresholds,
                                  double white)
{
    double noises[SB_MOST_PROBES];
    int noisy = 0, dropped = 0;
    for (int64_t probe = 0; probe < sample->probes; probe++) {
        if (sample->rough_noise[probe] > 0)
            noises[noisy++] = sample->rough_noise[probe];
    }
    double least = fmax(sb_median(noises, noisy), sample->one_count / 2);
    for (int64_t probe = 0; probe < sample->probes; probe++) {
        int64_t pixel = sb_probe_pixel(sample, probe);
        double height = fabs(sample->switching->map.heights[pixel]);
        dropped += height < thresholds[pixel] &&
                   height > FAR * white * fmax(least, sample->rough_noise[probe]);
    }
    return dropped / (double)sample->probes;
}

static void warn_of_raised_thresholds(struct sb_report *report, const struct sb_noise *noise,
                                      const float *thresholds, double white)
{
    double share = share_of_high_drops(&noise->sample, thresholds, white);
    if (noise->slow_factor > SUSPECT_SLOW_FACTOR)
        sb_warn(report,
                "--min-height auto: the pixels wander %.2g times as far as their noise from frame "
                "to frame explains, and the thresholds are raised to match; if they switch back "
                "and forth, give a smaller --half-width, or give --min-height a number",
                noise->slow_factor);
    else if (share > WARNING_SHARE)
        sb_warn(
            report,
            "--min-height auto: drops the steps of about %.3g%% of the pixels although they stand "
            "far above the noise from frame to frame, because drift, spikes or many jumps count as "
            "noise too; if the pixels switch back and forth, give --min-height a number",
            100 * share);
}

/* If most of the steps that pass do so barely, and they are more than noise gives, then they are
 * likely to be the highest of many that do not pass. */
static void warn_of_faint_steps(struct sb_report *report, const struct sb_sample *sample,
                                const float *thresholds)
{
    int64_t kept = count_between(sample, thresholds, 1, INFINITY);
    double by_chance = SB_FALSE_SHARE * (double)sample->pixels;
    if ((double)kept > 2 * by_chance + 5 * sqrt(by_chance) + 2 &&
        2 * count_between(sample, thresholds, 1, NEAR) > kept)
        sb_warn(report,
                "--min-height auto: most of the %" PRId64 " steps that are kept barely pass, so "
                "they are noise, or the highest of many steps that lie below the noise; smooth "
                "the frames first, as with splitbox smooth --sigma 3",
                kept);
}

static bool rises_and_falls(const struct sb_sample *sample, int64_t probe)
{
    const double *values = sample->probed[probe];
    bool rises = false, falls = false;
    for (int i = 1; i < sample->count; i++) {
        rises |= values[i] > values[i - 1];
        falls |= values[i] < values[i - 1];
    }
    return rises && falls;
}

/* Noise of less than one count is rare blips and not a bell curve, and a short window takes a blip
 * for a step. */
static void warn_of_blips(struct sb_report *report, const struct sb_sample *sample,
                          const float *thresholds)
{
    int blips = 0;
    for (int64_t probe = 0; probe < sample->probes; probe++) {
        int64_t pixel = sb_probe_pixel(sample, probe);
        double height = fabs(sample->switching->map.heights[pixel]);
        blips += height >= thresholds[pixel] && height <= 2 * sample->one_count &&
                 rises_and_falls(sample, probe);
    }
    double share = blips / (double)sample->probes;
    if (sample->switching->rule.half_width <= 2 && share > WARNING_SHARE)
        sb_warn(report,
                "--min-height auto: about %.3g%% of the pixels have a step of only one or two "
                "counts, which may be single blips of noise; give a larger --half-width, or give "
                "--min-height a number",
                100 * share);
}

/* Whether this difference reaches half the threshold in most of the probes that are not still. */
static bool is_high(const struct sb_sample *sample, const float *thresholds, int difference)
{
    int high = 0, moving = 0;
    for (int64_t probe = 0; probe < sample->probes; probe++) {
        const double *values = sample->probed[probe] + difference;
        moving += fabs(values[0] - values[-1]) > 0;
        high += fabs(values[0] - values[-1]) > thresholds[sb_probe_pixel(sample, probe)] / 2;
    }
    return 2 * high > moving;
}

/* A jump of the whole frame is no noise, but it adds to the height of every step near it. */
static void warn_of_common_jump(struct sb_report *report, const struct sb_sample *sample,
                                const float *thresholds)
{
    for (int i = 1; i < sample->count; i++) {
        if (!sample->is_common_jump[i] || !is_high(sample, thresholds, i))
            continue;
        sb_warn(report,
                "--min-height auto: the whole frame jumps in brightness after frame %" PRId64
                "; if the lamp or the camera did that, steps near that frame may be false, "
                "misplaced or missing, so correct the frames or --select others",
                sample->frames[i - 1]);
        return;
    }
}

void sb_warn_of_thresholds(struct sb_report *report, const struct sb_noise *noise,
                           const float *thresholds, struct sb_threshold_scales scales)
{
    warn_of_few_frames(report, &noise->sample, thresholds, scales.caution);
    warn_of_raised_thresholds(report, noise, thresholds, scales.white);
    warn_of_faint_steps(report, &noise->sample, thresholds);
    warn_of_blips(report, &noise->sample, thresholds);
    warn_of_common_jump(report, &noise->sample, thresholds);
}

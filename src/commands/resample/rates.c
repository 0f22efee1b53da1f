#include "src/commands/resample/rates.h"

#include <inttypes.h>
#include <math.h>

#include "kernels/base/shape.h"
#include "src/base/error.h"

enum { SERIES_GRAIN = 32768, INTERPOLATED_GRAIN = 4096, MOST_DECIMALS = 12 };

/* The rates as they were typed, in a unit that makes them whole. */
struct ticks {
    int64_t in, out, start;
};

static struct ticks count_ticks(const struct sb_sample_rates *rates)
{
    const double values[] = {rates->rate_in, rates->rate_out, rates->band_start};
    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        double scale = pow(10, decimals);
        int64_t ticks[SB_LENGTH(values)];
        bool are_whole = true;
        for (int i = 0; i < SB_LENGTH(values); i++) {
            ticks[i] = llround(fmin(values[i] * scale, 0x1p53));
            are_whole &= (double)ticks[i] / scale == values[i];
        }
        if (are_whole)
            return (struct ticks){ticks[0], ticks[1], ticks[2]};
    }
    sb_refuse("--rate-in, --rate-out and --band-start: may have %d decimals and 15 digits; only "
              "their ratios count, so multiply them all to make them whole",
              MOST_DECIMALS);
}

void sb_check_rates(const struct sb_sample_rates *rates)
{
    struct ticks ticks = count_ticks(rates);
    double end = rates->band_start + rates->rate_out / 2;
    if (ticks.start > 0 && 2 * ticks.start + ticks.out > ticks.in)
        sb_refuse("--band-start: the band from %g to %g MHz passes the input's Nyquist frequency, "
                  "%g MHz",
                  rates->band_start, end, rates->rate_in / 2);
    if (rates->method != SB_FOURIER && 2 * ticks.start > ticks.out)
        sb_refuse("--band-start: the band ends at %g MHz, and interpolating to twice --rate-out "
                  "keeps only %g MHz; use --method fourier",
                  end, rates->rate_out);
    if (rates->method != SB_FOURIER && ticks.start == 0 && rates->block)
        sb_refuse("--block: is only for --method fourier, or for a --band-start");
}

/* `ticks.in` is the rate of what is cut into blocks. */
static void choose_block(struct sb_resampling_schedule *schedule, struct ticks ticks, int64_t given,
                         int64_t grain)
{
    int64_t least =
        ticks.in / sb_common_divisor(sb_common_divisor(ticks.in, ticks.out), ticks.start);
    if (given % least != 0)
        sb_refuse("--block %" PRId64 ": gives no whole number of output samples%s at these rates; "
                  "it must be a multiple of %" PRId64,
                  given, ticks.start ? ", or of Fourier modes below --band-start," : "", least);
    schedule->n = given ? given : sb_scaled(least, grain, sb_common_divisor(least, grain));
    schedule->m = sb_scaled(schedule->n, ticks.out, ticks.in);
    schedule->k = sb_scaled(schedule->n, ticks.start, ticks.in);
    if (sb_max(schedule->n, schedule->m) <= SB_LONGEST_BLOCK)
        return;
    if (sb_max(least, sb_scaled(least, ticks.out, ticks.in)) <= SB_LONGEST_BLOCK)
        sb_refuse("--block: at these rates it would have more than 2^28 samples, in or out; give a "
                  "smaller multiple of %" PRId64,
                  least);
    sb_refuse(
        "--rate-in, --rate-out and --band-start: give no whole block, since no block of up to 2^28 "
        "samples becomes a whole number of output samples; round them, or use --method linear");
}

struct sb_resampling_schedule sb_make_schedule(const struct sb_sample_rates *rates, int64_t samples,
                                               int64_t snapshot)
{
    sb_check_rates(rates);
    struct ticks ticks = count_ticks(rates);
    bool interpolates = rates->method != SB_FOURIER;
    int64_t rate = interpolates ? ticks.out * (ticks.start ? 2 : 1) : ticks.in;
    int64_t divisor = sb_common_divisor(ticks.in, rate);
    struct sb_resampling_schedule schedule = {
        .step = ticks.in / divisor,
        .unit = rate / divisor,
        .cuts_band = !interpolates || ticks.start > 0,
        .samples = samples,
        .sampled = sb_scaled(samples, rate, ticks.in),
        .results = sb_scaled(samples, ticks.out, ticks.in),
    };
    if (sb_max(schedule.step, schedule.unit) > INT32_MAX)
        sb_refuse("--rate-in and --rate-out: their ratio, as a fraction, needs numbers above 2^31 "
                  "- 1; round them");
    if (schedule.results == 0 || schedule.results > SB_MAX_ELEMENTS)
        sb_refuse("--rate-out: %" PRId64 " samples would give %s", samples,
                  schedule.results ? "more than the limit of 2^48" : "none at this rate");

    int64_t grain = snapshot ? snapshot : SERIES_GRAIN;
    ticks.in = rate;
    if (schedule.cuts_band)
        choose_block(&schedule, ticks, rates->block, interpolates ? INTERPOLATED_GRAIN : grain);
    else
        schedule.n = schedule.m = sb_clamp(INTERPOLATED_GRAIN * schedule.unit / schedule.step, 1,
                                           sb_min(INTERPOLATED_GRAIN, schedule.results));
    return schedule;
}

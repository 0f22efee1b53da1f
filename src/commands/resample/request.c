#include "src/commands/resample/request.h"

#include <inttypes.h>

#include "src/base/error.h"

static bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

static int64_t used_channels(int64_t used, int64_t stored, const char *name)
{
    if (used > stored)
        sb_refuse("--used-channels %" PRId64 ": %s has only %" PRId64, used, name, stored);
    bool is_plain = stored > 1 && stored <= SB_LONGEST_BLOCK / 2 &&
                    (is_power_of_two(stored) || is_power_of_two(stored - 1));
    if (!used && !is_plain)
        sb_refuse("%s: has %s, which is not 2^k or 2^k + 1; say how many are not padding with "
                  "--used-channels",
                  name, sb_count_text(stored, "channel").text);
    return used ? used : stored;
}

struct sb_resampler *sb_describe_resampler(struct sb_job *job,
                                           const struct sb_resampling_request *request,
                                           const struct sb_shape *shape, bool is_complex,
                                           const char *name)
{
    int axes = is_complex ? 2 : 1;
    if (shape->axes != axes && shape->axes != axes + 1)
        sb_refuse("%s: is %s, and %s", name, sb_shape_text(shape).text,
                  is_complex ? "spectra are [snapshots, channels] or [streams, snapshots, channels]"
                             : "a time series is [samples] or [streams, samples]");
    if (!is_complex && shape->axes == 2 && shape->length[1] == 1)
        sb_refuse("%s: is %s, which would be streams of one sample; to read the column as one time "
                  "series, give --select :,0",
                  name, sb_shape_text(shape).text);
    if (!is_complex && request->used_channels)
        sb_refuse("--used-channels: %s is real, and so a time series without channels", name);

    struct sb_resampler *resampler = sb_new_resampler(&job->resources, &job->owner);
    resampler->method = request->rates.method;
    resampler->streams = sb_product(shape->length, shape->axes - axes);
    resampler->channels = resampler->snapshot = 1;
    if (is_complex) {
        resampler->channels =
            used_channels(request->used_channels, shape->length[shape->axes - 1], name);
        resampler->snapshot = 2 * (resampler->channels - resampler->channels % 2);
    }
    resampler->schedule =
        sb_make_schedule(&request->rates, shape->length[shape->axes - axes] * resampler->snapshot,
                         is_complex ? resampler->snapshot : 0);
    if (resampler->schedule.results > SB_MAX_ELEMENTS / resampler->streams)
        sb_refuse("--rate-out: the result would be beyond the limit of 2^48 samples");
    return resampler;
}

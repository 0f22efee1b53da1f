#include "src/io/images/channels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"

enum { BATCH = 512 };

static bool is_alpha(const struct sb_frame_type *type, int64_t channel)
{
    return channel % type->samples == type->alpha;
}

static SB_NORETURN void ask_for_choice(const struct sb_image *image, int64_t frame,
                                       const char *reason)
{
    int channels = sb_channel_count(&image->header.type);
    sb_refuse("%s: has %d channels%s; choose with --channel 0 to %d, or --channel mean",
              sb_frame_path(image, frame), channels, reason, channels - 1);
}

struct sb_channel_choice sb_choose_channel(const struct sb_image *image, int channel)
{
    const struct sb_frame_type *type = &image->header.type;
    int channels = sb_channel_count(type);
    if (channels == 1)
        return (struct sb_channel_choice){SB_TAKE_ONE, {0, 1}, type->element};
    if (channel >= channels)
        sb_refuse("--channel %d: %s has only the channels 0 to %d", channel,
                  sb_frame_path(image, 0), channels - 1);
    if (channel >= 0)
        return (struct sb_channel_choice){SB_TAKE_ONE, {channel, 1}, type->element};

    struct sb_range colours = {type->alpha == 0, channels - (type->alpha == 0)};
    colours.count -= is_alpha(type, channels - 1);
    if (channel == SB_MEAN_CHANNEL)
        return (struct sb_channel_choice){SB_TAKE_MEAN, colours,
                                          sb_element_of(sb_number_of(type->element))};
    if (type->layers > 1)
        ask_for_choice(image, 0, "");
    return (struct sb_channel_choice){colours.count > 1 ? SB_TAKE_EQUAL : SB_TAKE_ONE, colours,
                                      type->element};
}

/* Of `count` pixels, at most a batch, whose channels lie `apart` bytes apart. */
static void take_mean(const struct sb_frame_type *type, struct sb_range channels, const char *from,
                      int64_t apart, int64_t count, void *to)
{
    struct sb_number number = sb_number_of(type->element), wide = {SB_DOUBLE, number.is_complex};
    int64_t reals = number.is_complex ? 2 * count : count;
    double sums[2 * BATCH] = {0}, values[2 * BATCH], colours = 0;
    for (int64_t i = 0; i < channels.count; i++) {
        if (is_alpha(type, channels.first + i))
            continue;
        sb_convert(type->element, from + i * apart, wide, values, count);
        for (int64_t j = 0; j < reals; j++)
            sums[j] += values[j];
        colours++;
    }
    for (int64_t j = 0; j < reals; j++)
        sums[j] /= colours;
    sb_convert(sb_element_of(wide), sums, number, to, count);
}

static void check_equal(const struct sb_image *image, int64_t frame, struct sb_range channels,
                        const char *planes, int64_t bytes)
{
    for (int64_t i = 1; i < channels.count; i++) {
        if (is_alpha(&image->header.type, channels.first + i) ||
            memcmp(planes, planes + i * bytes, bytes) == 0)
            continue;
        struct sb_text reason = {", whose colours differ"};
        if (image->header.frames > 1)
            sb_append(&reason, " in frame %" PRId64, frame);
        ask_for_choice(image, frame, reason.text);
    }
}

void sb_decode_choice(const struct sb_image *image, const struct sb_channel_choice *choice,
                      int64_t frame, struct sb_slice rows, struct sb_slice columns, void *to)
{
    struct sb_crop crop = {choice->channels, rows, columns};
    if (choice->rule == SB_TAKE_ONE) {
        sb_decode_frame(image, frame, crop, to);
        return;
    }
    int64_t pixels = rows.count * columns.count,
            each = sb_elements[image->header.type.element].bytes;
    char *planes = sb_reallocate(NULL, crop.channels.count * pixels * each);
    sb_decode_frame(image, frame, crop, planes);
    if (choice->rule == SB_TAKE_EQUAL) {
        check_equal(image, frame, crop.channels, planes, pixels * each);
        memcpy(to, planes, pixels * each);
    } else {
        for (int64_t first = 0; first < pixels; first += BATCH)
            take_mean(&image->header.type, crop.channels, planes + first * each, pixels * each,
                      sb_min(BATCH, pixels - first),
                      (char *)to + first * sb_elements[choice->element].bytes);
    }
    free(planes);
}

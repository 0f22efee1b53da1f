#include "src/io/images/plane.h"

#include <inttypes.h>
#include <string.h>

bool sb_same_frame_type(const struct sb_frame_type *a, const struct sb_frame_type *b)
{
    return a->height == b->height && a->width == b->width && a->element == b->element &&
           a->layers == b->layers && a->samples == b->samples && a->alpha == b->alpha;
}

struct sb_text sb_frame_type_text(const struct sb_frame_type *type)
{
    struct sb_text text = {""};
    sb_append(&text, "%" PRId64 " x %" PRId64 " %s", type->height, type->width,
              sb_elements[type->element].name);
    if (sb_channel_count(type) > 1)
        sb_append(&text, " with %d channels%s", sb_channel_count(type),
                  type->alpha >= 0 ? ", alpha among them" : "");
    return text;
}

static inline void pick_whole(const char *row, struct sb_slice samples, int64_t bytes, char *to)
{
    for (int64_t i = 0; i < samples.count; i++)
        memcpy(to + i * bytes, row + (samples.start + i * samples.step) * bytes, bytes);
}

static uint32_t unpack(const uint8_t *row, int bits, int64_t sample)
{
    int64_t first = sample * bits, end = first + bits;
    const uint8_t *at = row + first / 8;
    if (bits == 24 && !SB_BIG_ENDIAN)
        return at[0] | at[1] << 8 | at[2] << 16;
    uint64_t gathered = 0;
    for (; at < row + sb_ceil_div(end, 8); at++)
        gathered = gathered << 8 | *at;
    return (uint32_t)(gathered >> (-end & 7)) & ((1U << bits) - 1);
}

static void pick_packed(const uint8_t *row, int bits, struct sb_slice samples,
                        enum sb_element element, void *to)
{
    uint32_t sign = sb_elements[element].kind == 'i' ? 1U << (bits - 1) : 0;
    int bytes = sb_elements[element].bytes;
    for (int64_t i = 0; i < samples.count; i++) {
        uint32_t value = (unpack(row, bits, samples.start + i * samples.step) ^ sign) - sign;
        if (bytes == 1)
            ((uint8_t *)to)[i] = (uint8_t)value;
        else if (bytes == 2)
            ((uint16_t *)to)[i] = (uint16_t)value;
        else
            ((uint32_t *)to)[i] = value;
    }
}

void sb_pick_samples(const void *row, int bits, struct sb_slice samples, enum sb_element element,
                     void *to)
{
    int64_t bytes = sb_elements[element].bytes;
    if (bits != 8 * bytes)
        pick_packed(row, bits, samples, element, to);
    else if (samples.step == 1)
        memcpy(to, (const char *)row + samples.start * bytes, samples.count * bytes);
    else if (bytes == 1) /* The sizes of colour samples get a loop each, with no call in it. */
        pick_whole(row, samples, 1, to);
    else if (bytes == 2)
        pick_whole(row, samples, 2, to);
    else
        pick_whole(row, samples, bytes, to);
}

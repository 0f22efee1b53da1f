/* Reduces the channels of an image to one value for each pixel. */
#ifndef SB_CHANNELS_H
#define SB_CHANNELS_H

#include "src/io/images/image.h"

struct sb_channel_choice {
    /* SB_TAKE_EQUAL is for a grey picture that is stored in colour, whose colours must all be
     * equal. */
    enum { SB_TAKE_ONE, SB_TAKE_MEAN, SB_TAKE_EQUAL } rule;
    struct sb_range channels; /* The channels that must be decoded. */
    enum sb_element element;  /* The type of the result. */
};

/* `channel` is an index, SB_MEAN_CHANNEL or SB_NO_CHANNEL. Refuses a choice that does not suit the
 * image. */
struct sb_channel_choice sb_choose_channel(const struct sb_image *image, int channel);

/* Decodes some rows and columns of a frame. With SB_TAKE_EQUAL, it refuses a pixel whose colours
 * differ. */
void sb_decode_choice(const struct sb_image *image, const struct sb_channel_choice *choice,
                      int64_t frame, struct sb_slice rows, struct sb_slice columns, void *to);

#endif

/* From the channels of an image to one value for each pixel. */
#ifndef SB_CHANNELS_H
#define SB_CHANNELS_H

#include "src/io/images/image.h"

struct sb_channel_choice {
    enum { SB_TAKE_ONE, SB_TAKE_MEAN, SB_TAKE_EQUAL } rule;
    struct sb_range channels; /* To be decoded. */
    enum sb_element element;  /* Of the result. */
};

/* `channel` is an index, SB_MEAN_CHANNEL or SB_NO_CHANNEL. Refuses what does not suit the image. */
struct sb_channel_choice sb_choose_channel(const struct sb_image *image, int channel);

/* Decodes rows and columns of a frame. Under SB_TAKE_EQUAL, refuses colours that differ. */
void sb_decode_choice(const struct sb_image *image, const struct sb_channel_choice *choice,
                      int64_t frame, struct sb_slice rows, struct sb_slice columns, void *to);

#endif

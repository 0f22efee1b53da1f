#include "src/io/base/appended_output.h"
#include "src/io/vdif/format.h"
#include "src/io/vdif/framing.h"

__extension__ typedef __int128 wide;

/* The Python package baseband fails on a file of three frame sets, and tells sets apart only by
 * their numbers within the second. */
static bool suits_baseband(const struct sb_vdif_framing *framing)
{
    return framing->sets != 3 && framing->sets_per_second > 1;
}

struct sb_vdif_framing sb_vdif_choose_framing(int64_t rate, struct sb_vdif_time start,
                                              int64_t samples)
{
    struct sb_vdif_framing framing = {0};
    for (int64_t length = SB_VDIF_MOST_SAMPLES; length > 0 && !suits_baseband(&framing);
         length -= SB_VDIF_WORD_SAMPLES) {
        int64_t per_second = rate / length;
        wide number = (wide)start.attoseconds * per_second;
        if (rate % length != 0 || per_second > SB_VDIF_FRAME_NUMBERS ||
            number % SB_ATTOSECONDS != 0)
            continue;
        framing = (struct sb_vdif_framing){
            .first = {.epoch = start.epoch,
                      .seconds = start.seconds,
                      .number = (int64_t)(number / SB_ATTOSECONDS),
                      .frame_bytes = SB_VDIF_HEADER_BYTES + length / SB_VDIF_SAMPLES_PER_BYTE},
            .sets = sb_ceil_div(samples, length),
            .sets_per_second = per_second,
        };
    }
    return framing;
}

void sb_vdif_make_frame(const struct sb_vdif_framing *framing, int64_t set, int thread,
                        const double *samples, int64_t count, double sigma, uint8_t *frame)
{
    struct sb_vdif_header header = framing->first;
    header.seconds += (header.number + set) / framing->sets_per_second;
    header.number = (header.number + set) % framing->sets_per_second;
    header.thread = thread;
    sb_vdif_encode_header(&header, frame);
    for (int64_t byte = 0; byte < header.frame_bytes - SB_VDIF_HEADER_BYTES; byte++) {
        unsigned codes = 0;
        for (int i = 0; i < SB_VDIF_SAMPLES_PER_BYTE; i++) {
            int64_t at = byte * SB_VDIF_SAMPLES_PER_BYTE + i;
            double value = at < count ? samples[at] : 0;
            codes |= (unsigned)((value >= -sigma) + (value >= 0) + (value >= sigma)) << 2 * i;
        }
        frame[SB_VDIF_HEADER_BYTES + byte] = (uint8_t)codes;
    }
}

const struct sb_writer sb_vdif_writer = {SB_APPENDING_OPERATIONS};

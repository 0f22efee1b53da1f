#include "src/io/vdif/header.h"

#include <string.h>

/* A header is made of little-endian words of 32 bits. */
struct field {
    int word, shift, bits;
};

static const struct field SECONDS = {0, 0, 30}, LEGACY = {0, 30, 1}, INVALID = {0, 31, 1},
                          NUMBER = {1, 0, 24}, EPOCH = {1, 24, 6}, EIGHTS = {2, 0, 24},
                          LOG2_CHANNELS = {2, 24, 5}, VERSION = {2, 29, 3}, STATION = {3, 0, 16},
                          THREAD = {3, 16, 10}, BITS_LESS_ONE = {3, 26, 5}, COMPLEX = {3, 31, 1},
                          RATE = {4, 0, 23}, RATE_IN_MHZ = {4, 23, 1}, EXTENSION = {4, 24, 8};

static int get(const uint8_t *bytes, struct field field)
{
    uint32_t word = 0;
    for (int i = 0; i < 4; i++)
        word |= (uint32_t)bytes[4 * field.word + i] << 8 * i;
    return (int)(word >> field.shift & ((1U << field.bits) - 1));
}

static void put(uint8_t *bytes, struct field field, int64_t value)
{
    for (int i = 0; i < 4; i++)
        bytes[4 * field.word + i] |= (uint8_t)(value << field.shift >> 8 * i);
}

struct sb_vdif_header sb_vdif_decode_header(const uint8_t bytes[SB_VDIF_HEADER_BYTES])
{
    struct sb_vdif_header header = {
        .is_invalid = get(bytes, INVALID),
        .is_legacy = get(bytes, LEGACY),
        .is_complex = get(bytes, COMPLEX),
        .epoch = get(bytes, EPOCH),
        .seconds = get(bytes, SECONDS),
        .number = get(bytes, NUMBER),
        .frame_bytes = INT64_C(8) * get(bytes, EIGHTS),
        .channels = INT64_C(1) << get(bytes, LOG2_CHANNELS),
        .bits = get(bytes, BITS_LESS_ONE) + 1,
        .thread = get(bytes, THREAD),
        .station = get(bytes, STATION),
        .extension = get(bytes, LEGACY) ? 0 : get(bytes, EXTENSION),
    };
    /* These two give the bandwidth, and real samples come at twice that rate. */
    if (header.extension == 1 || header.extension == 3)
        header.sample_rate =
            INT64_C(2) * get(bytes, RATE) * (get(bytes, RATE_IN_MHZ) ? 1000000 : 1000);
    return header;
}

void sb_vdif_encode_header(const struct sb_vdif_header *header, uint8_t bytes[SB_VDIF_HEADER_BYTES])
{
    memset(bytes, 0, SB_VDIF_HEADER_BYTES);
    put(bytes, SECONDS, header->seconds);
    put(bytes, NUMBER, header->number);
    put(bytes, EPOCH, header->epoch);
    put(bytes, EIGHTS, header->frame_bytes / 8);
    put(bytes, VERSION, 1);
    put(bytes, THREAD, header->thread);
    put(bytes, BITS_LESS_ONE, 1);
}

/* The header of a VDIF frame. A frame holds consecutive samples of one thread, and the frames of
 * all threads for one time are a frame set. */
#ifndef SB_VDIF_HEADER_H
#define SB_VDIF_HEADER_H

#include "kernels/base/types.h"

enum {
    SB_VDIF_HEADER_BYTES = 32,
    SB_VDIF_LEGACY_BYTES = 16,
    SB_VDIF_SAMPLES_PER_BYTE = 4,
    SB_VDIF_THREADS = 1024,
    SB_VDIF_FRAME_NUMBERS = 1 << 24,
};

struct sb_vdif_header {
    bool is_invalid, is_legacy, is_complex;
    int epoch;       /* In half years from 2000. */
    int64_t seconds; /* Since the epoch began, leap seconds included. */
    int64_t number;  /* The frame's number within its second. */
    int64_t frame_bytes, channels;
    int bits, thread, station;
    int extension;       /* The extended data version; 0 in a legacy header. */
    int64_t sample_rate; /* In Hz, or 0 if the extension does not tell it. */
};

struct sb_vdif_header sb_vdif_decode_header(const uint8_t bytes[SB_VDIF_HEADER_BYTES]);

/* Encodes the time, the size and the thread of `header`. The other fields are fixed: the frame is
 * valid, has one channel of real samples of 2 bits, and has the extended data version 0. */
void sb_vdif_encode_header(const struct sb_vdif_header *header,
                           uint8_t bytes[SB_VDIF_HEADER_BYTES]);

static inline int64_t sb_vdif_header_bytes(const struct sb_vdif_header *header)
{
    return header->is_legacy ? SB_VDIF_LEGACY_BYTES : SB_VDIF_HEADER_BYTES;
}

static inline int64_t sb_vdif_samples(const struct sb_vdif_header *header)
{
    return (header->frame_bytes - sb_vdif_header_bytes(header)) * SB_VDIF_SAMPLES_PER_BYTE;
}

#endif

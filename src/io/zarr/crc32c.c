/* Takes sixteen bytes at a time, with one table for each of their places. */
#include "src/io/zarr/crc32c.h"

#include <pthread.h>

/* Castagnoli's polynomial, with its bits reversed. */
#define POLYNOMIAL UINT32_C(0x82f63b78)

enum { PLACES = 16 };

/* tables[n][b] is the remainder of the byte b followed by n zero bytes. */
static uint32_t tables[PLACES][256];

static void make_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 1; bit <= 8 * PLACES; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            if (bit % 8 == 0)
                tables[bit / 8 - 1][byte] = crc;
        }
    }
}

uint32_t sb_crc32c(const void *data, int64_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_tables);

    const uint8_t *at = data;
    uint32_t crc = UINT32_MAX;
    for (; bytes >= PLACES; at += PLACES, bytes -= PLACES) {
        uint32_t next = 0;
#pragma GCC unroll 16
        for (int i = PLACES - 1; i >= 0; i--)
            next ^= tables[PLACES - 1 - i][(at[i] ^ (i < 4 ? crc >> 8 * i : 0)) & 0xff];
        crc = next;
    }
    for (int64_t i = 0; i < bytes; i++)
        crc = crc >> 8 ^ tables[0][(crc ^ at[i]) & 0xff];
    return ~crc;
}

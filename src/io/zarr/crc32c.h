/* CRC-32C, the checksum of Zarr's crc32c codec. */
#ifndef SB_ZARR_CRC32C_H
#define SB_ZARR_CRC32C_H

#include <stdint.h>

/* The codec stores the result after the data, as four bytes in little-endian order. Any thread may
 * call this. */
uint32_t sb_crc32c(const void *data, int64_t bytes);

#endif

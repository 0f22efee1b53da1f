/* FFTW plans for a tile: a few 1-D transforms, from one aligned buffer to another. */
#ifndef SB_CPU_TILE_H
#define SB_CPU_TILE_H

#include "kernels/base/device.h"

struct sb_tile {
    enum sb_precision precision;
    enum sb_direction direction;
    bool real;
    bool columns; /* The lines are the columns of the tile, and not its rows. */
    int64_t length, lines;
    int64_t gap; /* Bytes between rows. */
    void *plan;
};

/* Bytes of one line, with the padding of a real one. */
static inline int64_t sb_tile_line_bytes(const struct sb_tile *tile)
{
    return (tile->real ? tile->length / 2 + 1 : tile->length) * sb_complex_bytes(tile->precision);
}

/* Bytes from one row to the next. */
static inline int64_t sb_tile_pitch(const struct sb_tile *tile)
{
    return sb_tile_line_bytes(tile) + tile->gap;
}

/* Sets `plan`, or returns false. Measuring overwrites both buffers. */
bool sb_tile_plan(struct sb_tile *tile, bool measure, void *in, void *out);

/* The buffers must be aligned as those of sb_tile_plan(). `in` is destroyed. Thread-safe. */
void sb_tile_run(const struct sb_tile *tile, void *in, void *out);

void sb_tile_destroy(struct sb_tile *tile);

#endif

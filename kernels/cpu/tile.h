/* FFTW plans for a tile. On the CPU, a tile is a small batch of 1-D transforms from one aligned
 * buffer to another. The input of one transform is called a line. */
#ifndef SB_CPU_TILE_H
#define SB_CPU_TILE_H

#include "kernels/base/device.h"

struct sb_tile {
    enum sb_precision precision;
    enum sb_direction direction;
    bool real;
    bool columns; /* The lines are the columns of the tile, and not its rows. */
    int64_t length, lines;
    int64_t gap; /* The unused bytes between one row and the next. */
    void *plan;
};

/* Returns the bytes of one line, including the padding of a real line. */
static inline int64_t sb_tile_line_bytes(const struct sb_tile *tile)
{
    return (tile->real ? tile->length / 2 + 1 : tile->length) * sb_complex_bytes(tile->precision);
}

/* Returns the bytes from the start of one row to the start of the next. */
static inline int64_t sb_tile_pitch(const struct sb_tile *tile)
{
    return sb_tile_line_bytes(tile) + tile->gap;
}

/* Sets `plan`, or returns false. With `measure`, FFTW overwrites both buffers. */
bool sb_tile_plan(struct sb_tile *tile, bool measure, void *in, void *out);

/* Runs the plan, and destroys the contents of `in`. The buffers must be aligned like those that
 * were given to sb_tile_plan(). The function is thread-safe. */
void sb_tile_run(const struct sb_tile *tile, void *in, void *out);

void sb_tile_destroy(struct sb_tile *tile);

#endif

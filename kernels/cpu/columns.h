/* Copies columns of a matrix to and from the rows of a tile (see tile.h), in the calling thread.
 * FFTW transforms rows three times as fast as columns, which more than pays for the
 * transposition. */
#ifndef SB_CPU_COLUMNS_H
#define SB_CPU_COLUMNS_H

#include "kernels/cpu/tile.h"

/* The best number of bytes for a tile to take from each row of the matrix. It is two cache lines,
 * or eight if the rows lie on different pages. */
enum { SB_RUN_BYTES = 128, SB_DISTANT_RUN_BYTES = 512 };

/* The bytes left free between a tile's rows. Without the gap, rows whose length has a large power
 * of two as a factor would compete for the same sets of the cache. */
enum { SB_TILE_GAP = 64 };

/* A strip is `count` neighbouring columns, which are as long as the tile's lines. */
struct sb_column_strip {
    char *first;
    int64_t pitch, count;
};

void sb_gather_columns(const struct sb_tile *tile, struct sb_column_strip strip, char *rows);
void sb_scatter_columns(const struct sb_tile *tile, struct sb_column_strip strip, char *rows);

#endif

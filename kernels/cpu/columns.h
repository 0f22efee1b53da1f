/* Moves columns of a matrix to and from the rows of a tile, in the calling thread. FFTW transforms
 * rows three times as fast as columns, which more than pays for turning them. */
#ifndef SB_CPU_COLUMNS_H
#define SB_CPU_COLUMNS_H

#include "kernels/cpu/tile.h"

/* What a tile best takes from each row of the matrix: two cache lines, or eight if the rows lie on
 * different pages. */
enum { SB_RUN_BYTES = 128, SB_DISTANT_RUN_BYTES = 512 };

/* Keeps rows whose length has a large power of two out of each other's sets in the cache. */
enum { SB_TILE_GAP = 64 };

/* `count` neighbouring columns, as long as a tile's lines. */
struct sb_column_strip {
    char *first;
    int64_t pitch, count;
};

void sb_gather_columns(const struct sb_tile *tile, struct sb_column_strip strip, char *rows);
void sb_scatter_columns(const struct sb_tile *tile, struct sb_column_strip strip, char *rows);

#endif

#include "kernels/cpu/columns.h"

#include <string.h>

#include "kernels/base/loops.h"

/* Rows of the matrix are taken so many at a time, and fetched so far ahead: the processor does not
 * foresee runs that are pages apart. */
enum { BAND = 4, AHEAD = 8 };

SB_POINT void move_element(bool gathers, int64_t bytes, char *in_matrix, char *in_tile)
{
    memcpy(gathers ? in_tile : in_matrix, gathers ? in_matrix : in_tile, bytes);
}

/* The first two arguments are constants, which makes each copy one move. */
SB_POINT void move_as(bool gathers, int64_t bytes, const struct sb_tile *tile,
                      struct sb_column_strip strip, char *rows)
{
    int64_t length = tile->length, apart = sb_tile_pitch(tile), y = 0;
    for (; y + BAND <= length; y += BAND) {
        for (int i = 0; gathers && i < BAND && y + AHEAD + BAND <= length; i++) {
            /* A run that is not aligned has three lines. */
            const char *ahead = strip.first + (y + AHEAD + i) * strip.pitch;
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + strip.count * bytes / 2);
            __builtin_prefetch(ahead + strip.count * bytes - 1);
        }
        for (int64_t x = 0; x < strip.count; x++) {
            for (int i = 0; i < BAND; i++)
                move_element(gathers, bytes, strip.first + (y + i) * strip.pitch + x * bytes,
                             rows + x * apart + (y + i) * bytes);
        }
    }
    for (; y < length; y++) {
        for (int64_t x = 0; x < strip.count; x++)
            move_element(gathers, bytes, strip.first + y * strip.pitch + x * bytes,
                         rows + x * apart + y * bytes);
    }
}

void sb_gather_columns(const struct sb_tile *tile, struct sb_column_strip strip, char *rows)
{
    if (tile->precision == SB_SINGLE)
        move_as(true, 2 * sizeof(float), tile, strip, rows);
    else
        move_as(true, 2 * sizeof(double), tile, strip, rows);
}

void sb_scatter_columns(const struct sb_tile *tile, struct sb_column_strip strip, char *rows)
{
    if (tile->precision == SB_SINGLE)
        move_as(false, 2 * sizeof(float), tile, strip, rows);
    else
        move_as(false, 2 * sizeof(double), tile, strip, rows);
}

#include "kernels/cpu/columns.h"

#include <string.h>

#include "kernels/base/loops.h"

/* Rows of the matrix are taken so many at a time, and fetched so far ahead: the processor does not
 * foresee runs that are pages apart. */
enum { BAND = 4, AHEAD = 8, CACHE_LINE = 64 };

/* Rows whose pitch is a power of two would push each other out of the first-level cache. */
enum { SECOND_LEVEL = 2 };

/* Two complex numbers in single precision. Only their bits are moved. */
typedef uint64_t pair __attribute__((vector_size(16)));

/* Turns a square of 2 x 2 such numbers over, from rows `from_pitch` apart to rows `to_pitch` apart.
 */
SB_POINT void turn_square(char *to, int64_t to_pitch, const char *from, int64_t from_pitch)
{
    pair upper, lower;
    memcpy(&upper, from, sizeof upper);
    memcpy(&lower, from + from_pitch, sizeof lower);
    pair left = {upper[0], lower[0]}, right = {upper[1], lower[1]};
    memcpy(to, &left, sizeof left);
    memcpy(to + to_pitch, &right, sizeof right);
}

SB_POINT void move_element(bool gathers, int64_t bytes, char *in_matrix, char *in_tile)
{
    memcpy(gathers ? in_tile : in_matrix, gathers ? in_matrix : in_tile, bytes);
}

SB_POINT void prefetch_run(bool gathers, const char *run, int64_t bytes)
{
    for (int64_t at = 0; at < bytes + CACHE_LINE - 1; at += CACHE_LINE) {
        const char *line = run + sb_min(at, bytes - 1);
        if (gathers)
            __builtin_prefetch(line, 0, SECOND_LEVEL);
        else
            __builtin_prefetch(line, 1, SECOND_LEVEL);
    }
}

/* The first two arguments are constants, which makes each copy one move. A scatter fetches ahead
 * too, since a store to a line that is not in the cache reads it first. */
SB_POINT void move_as(bool gathers, int64_t bytes, const struct sb_tile *tile,
                      struct sb_column_strip strip, char *rows)
{
    int64_t length = tile->length, apart = sb_tile_pitch(tile), y = 0;
    for (; y + BAND <= length; y += BAND) {
        for (int i = 0; i < BAND && y + AHEAD + BAND <= length; i++)
            prefetch_run(gathers, strip.first + (y + AHEAD + i) * strip.pitch, strip.count * bytes);
        char *band = strip.first + y * strip.pitch;
        int64_t x = 0;
        for (; 2 * bytes == sizeof(pair) && x + 2 <= strip.count; x += 2) {
            for (int i = 0; i < BAND; i += 2) {
                char *in_matrix = band + i * strip.pitch + x * bytes,
                     *in_tile = rows + x * apart + (y + i) * bytes;
                if (gathers)
                    turn_square(in_tile, apart, in_matrix, strip.pitch);
                else
                    turn_square(in_matrix, strip.pitch, in_tile, apart);
            }
        }
        for (; x < strip.count; x++) {
            for (int i = 0; i < BAND; i++)
                move_element(gathers, bytes, band + i * strip.pitch + x * bytes,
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

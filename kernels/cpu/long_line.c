#include "kernels/cpu/long_line.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/loops.h"
#include "kernels/cpu/columns.h"

/* Both sides of the matrix are multiples of LANES. */
enum { LANES = 16, LONGEST_IN_CACHE = SB_MIB };

struct root {
    double re, im;
};

struct sb_long_line {
    struct sb_tile down, across;
    int64_t tile_bytes;         /* Of the larger. */
    struct root *coarse, *fine; /* Root i * across.length + j of the line is coarse[i] fine[j]. */
};

static struct root *tabulate(int64_t count, int64_t period, enum sb_direction direction)
{
    struct root *roots = calloc(count, sizeof *roots);
    for (int64_t i = 0; roots && i < count; i++) {
        double angle = (direction == SB_FORWARD ? -2 : 2) * M_PI * (double)i / (double)period;
        roots[i] = (struct root){cos(angle), sin(angle)};
    }
    return roots;
}

struct sb_long_line *sb_long_line_create(const struct sb_tile *whole, char *tiles)
{
    if (whole->real || sb_tile_line_bytes(whole) <= LONGEST_IN_CACHE ||
        whole->length % (LANES * LANES) != 0)
        return NULL;
    int64_t squares = whole->length / (LANES * LANES), down = (int64_t)sqrt((double)squares);
    while (squares % down != 0)
        down--;
    if (down < LANES / 2)
        return NULL;

    struct sb_long_line *line = calloc(1, sizeof *line);
    if (!line)
        return NULL;
    line->down = line->across =
        (struct sb_tile){whole->precision, whole->direction, .length = down * LANES, .lines = LANES,
                         .gap = SB_TILE_GAP};
    line->across.length = squares / down * LANES;
    line->tile_bytes = LANES * sb_tile_pitch(&line->across);
    line->coarse = tabulate(line->down.length, line->down.length, whole->direction);
    line->fine = tabulate(line->across.length, whole->length, whole->direction);
    if (line->coarse && line->fine &&
        sb_tile_plan(&line->down, false, tiles, tiles + line->tile_bytes) &&
        sb_tile_plan(&line->across, false, tiles, tiles + line->tile_bytes))
        return line;
    sb_long_line_destroy(line);
    return NULL;
}

SB_POINT struct root times(struct root a, struct root b)
{
    return (struct root){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

SB_POINT struct root root_of(const struct sb_long_line *line, int64_t index)
{
    return times(line->coarse[index / line->across.length],
                 line->fine[index % line->across.length]);
}

/* Element y of column x, times root x y. Roots are made from earlier ones for LANES steps only, so
 * that rounding does not build up. */
SB_POINT void twist_as(bool is_single, const struct sb_long_line *line, int64_t x, const void *from,
                       void *to)
{
    struct root first[LANES], step = root_of(line, x * LANES), turn = {1, 0};
    for (int i = 0; i < LANES; i++)
        first[i] = root_of(line, x * i);
    for (int64_t y = 0; y < line->down.length; y += LANES) {
        turn = y % (LANES * LANES) == 0 ? root_of(line, x * y) : times(turn, step);
        SB_INDEPENDENT
        for (int64_t i = 0; i < LANES; i++) {
            int64_t at = 2 * (y + i);
            struct root root = times(turn, first[i]);
            if (is_single) {
                struct root value = {((const float *)from)[at], ((const float *)from)[at + 1]};
                ((float *)to)[at] = (float)times(root, value).re;
                ((float *)to)[at + 1] = (float)times(root, value).im;
            } else {
                struct root value = {((const double *)from)[at], ((const double *)from)[at + 1]};
                ((double *)to)[at] = times(root, value).re;
                ((double *)to)[at + 1] = times(root, value).im;
            }
        }
    }
}

SB_WIDE_LOOP static void twist(const struct sb_long_line *line, int64_t x, const void *from,
                               void *to)
{
    if (line->down.precision == SB_SINGLE)
        twist_as(true, line, x, from, to);
    else
        twist_as(false, line, x, from, to);
}

/* `spare` holds the twisted matrix transposed, and so does the result. */
void sb_long_line_run(const struct sb_long_line *line, char *data, char *spare, char *tiles)
{
    const struct sb_tile *down = &line->down, *across = &line->across;
    int64_t element = sb_complex_bytes(down->precision), column = sb_tile_line_bytes(down);
    char *out = tiles + line->tile_bytes;
    for (int64_t x = 0; x < across->length; x += LANES) {
        struct sb_column_strip strip = {data + x * element, sb_tile_line_bytes(across), LANES};
        sb_gather_columns(down, strip, tiles);
        sb_tile_run(down, tiles, out);
        for (int i = 0; i < LANES; i++)
            twist(line, x + i, out + i * sb_tile_pitch(down), spare + (x + i) * column);
    }
    for (int64_t y = 0; y < down->length; y += LANES) {
        sb_gather_columns(across, (struct sb_column_strip){spare + y * element, column, LANES},
                          tiles);
        sb_tile_run(across, tiles, out);
        sb_scatter_columns(across, (struct sb_column_strip){data + y * element, column, LANES},
                           out);
    }
}

void sb_long_line_destroy(struct sb_long_line *line)
{
    if (!line)
        return;
    sb_tile_destroy(&line->down);
    sb_tile_destroy(&line->across);
    free(line->coarse);
    free(line->fine);
    free(line);
}

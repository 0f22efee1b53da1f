/* A pixel's place in a relief, and its eight neighbours. */
#ifndef SB_NEIGHBOURS_H
#define SB_NEIGHBOURS_H

#include "kernels/base/grid.h"
#include "kernels/watershed/watershed.h"

/* The order that breaks ties. */
enum { SB_NW, SB_N, SB_NE, SB_E, SB_SE, SB_S, SB_SW, SB_W, SB_NEIGHBOURS };

struct sb_place {
    int32_t index;
    int y, x;
};

SB_POINT struct sb_place sb_place_of(const struct sb_relief *relief, int64_t frame, int y, int x)
{
    struct sb_place place = {((int32_t)frame * relief->rows + y) * relief->columns + x, y, x};
    return place;
}

SB_POINT bool sb_is_own_row(const struct sb_relief *relief, int y)
{
    return y >= (int)relief->own.first && y < (int)(relief->own.first + relief->own.count);
}

SB_POINT int sb_step_down(int direction)
{
    return (direction >= SB_SE && direction <= SB_SW) - (direction <= SB_NE);
}

SB_POINT int sb_step_right(int direction)
{
    return (direction >= SB_NE && direction <= SB_SE) - (direction == SB_NW || direction >= SB_SW);
}

/* Its index, or -1 beyond the edge. */
SB_POINT int32_t sb_neighbour(const struct sb_relief *relief, struct sb_place place, int direction)
{
    int down = sb_step_down(direction), right = sb_step_right(direction);
    bool beyond = (down < 0 && place.y == 0) || (down > 0 && place.y == relief->rows - 1) ||
                  (right < 0 && place.x == 0) || (right > 0 && place.x == relief->columns - 1);
    return beyond ? -1 : place.index + down * relief->columns + right;
}

/* A pixel that is left out is its own parent too, but gets no number. */
SB_POINT bool sb_is_root(const struct sb_relief *relief, struct sb_place place)
{
    return relief->parents[place.index] == place.index &&
           (relief->marks[place.index] == SB_NO_WAY || !sb_is_own_row(relief, place.y));
}

#endif

/* The pointwise stages of the watershed that look at the levels, in each precision. */

SB_DEVICE_POINT void SB_NAME(raise_level_at)(const struct stage *a, int64_t frame, int y, int x)
{
    int32_t index = sb_place_of(&a->relief, frame, y, x).index;
    ((sb_real *)a->relief.levels)[index] =
        (sb_real)a->relief.sign * ((const sb_real *)a->relief.image)[index] + (sb_real)a->value;
}
SB_SCATTER_KERNEL_OF(stage, raise_level)

SB_DEVICE_POINT void SB_NAME(leave_out_at)(const struct stage *a, int64_t frame, int y, int x)
{
    int32_t index = sb_place_of(&a->relief, frame, y, x).index;
    if (((const sb_real *)a->relief.image)[index] < a->value)
        ((sb_real *)a->relief.levels)[index] = INFINITY;
}
SB_SCATTER_KERNEL_OF(stage, leave_out)

/* The first lowest neighbour, or the pixel itself if none is lower or it is left out. */
SB_DEVICE_POINT int32_t SB_NAME(way_down)(const struct sb_relief *relief, struct sb_place place)
{
    const sb_real *levels = (const sb_real *)relief->levels;
    int32_t lowest = place.index;
    sb_real least = levels[lowest];
    if (least == INFINITY)
        return lowest;
    SB_UNROLLED
    for (int direction = 0; direction < SB_NEIGHBOURS; direction++) {
        int32_t other = sb_neighbour(relief, place, direction);
        sb_real level = levels[other < 0 ? place.index : other];
        lowest = level < least ? other : lowest;
        least = level < least ? level : least;
    }
    return lowest;
}

SB_DEVICE_POINT void SB_NAME(find_slope_at)(const struct stage *a, int64_t frame, int y, int x)
{
    const struct sb_relief *relief = &a->relief;
    struct sb_place place = sb_place_of(relief, frame, y, x);
    int32_t parent = sb_is_own_row(relief, y) ? SB_NAME(way_down)(relief, place) : place.index;
    bool left_out = ((const sb_real *)relief->levels)[place.index] == INFINITY;
    relief->parents[place.index] = parent;
    relief->marks[place.index] = parent != place.index || left_out ? 0 : SB_NO_WAY;
}
SB_SCATTER_KERNEL_OF(stage, find_slope)

/* Gives a parent to each pixel that has no lower neighbour. */
SB_DEVICE_POINT void SB_NAME(drain_plateau_at)(const struct stage *a, int64_t frame, int y, int x)
{
    const struct sb_relief *relief = &a->relief;
    const sb_real *levels = (const sb_real *)relief->levels;
    struct sb_place place = sb_place_of(relief, frame, y, x);
    int32_t distance = relief->marks[place.index];
    if (distance == SB_NO_WAY)
        relief->parents[place.index] = earlier_in_minimum(relief, place);
    if (distance == 0 || distance == SB_NO_WAY || !sb_is_own_row(relief, y))
        return;
    for (int direction = 0; direction < SB_NEIGHBOURS; direction++) {
        int32_t other = sb_neighbour(relief, place, direction);
        if (other >= 0 && relief->marks[other] == distance - 1 &&
            levels[other] == levels[place.index]) {
            relief->parents[place.index] = other;
            return;
        }
    }
}
SB_SCATTER_KERNEL_OF(stage, drain_plateau)

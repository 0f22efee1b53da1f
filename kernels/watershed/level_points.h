/* The pointwise stages of the watershed that look at the levels, in each precision. */

SB_DEVICE_POINT void SB_NAME(raise_level_at)(struct stage a, int64_t i)
{
    ((sb_real *)a.relief.levels)[i] =
        (sb_real)a.relief.sign * ((const sb_real *)a.relief.image.data)[i] + (sb_real)a.depth;
}
SB_KERNEL_OF(stage, raise_level)

SB_DEVICE_POINT void SB_NAME(sink_marker_at)(struct stage a, int64_t i)
{
    bool is_wall = is_left_out(&a.relief, i), is_sink = sb_value_at(a.relief.markers, i) != 0;
    ((sb_real *)a.relief.levels)[i] = is_sink && !is_wall ? -INFINITY : INFINITY;
    if (is_wall)
        ((sb_real *)a.relief.image.data)[i] = (sb_real)a.relief.sign * INFINITY;
}
SB_KERNEL_OF(stage, sink_marker)

SB_DEVICE_POINT void SB_NAME(leave_out_at)(struct stage a, int64_t i)
{
    if (is_left_out(&a.relief, i))
        ((sb_real *)a.relief.levels)[i] = INFINITY;
}
SB_KERNEL_OF(stage, leave_out)

SB_DEVICE_POINT void SB_NAME(mark_slope)(const struct sb_relief *relief, int dims,
                                         struct sb_voxel_position place, bool checks_neighbours)
{
    const sb_real *levels = (const sb_real *)relief->levels;
    sb_real own = levels[place.index], least = own;
    int32_t mark = SB_NO_WAY;
    if (checks_neighbours) {
        SB_EACH_DIRECTION
        for (int direction = 0; direction < sb_directions(dims); direction++) {
            struct sb_offset step = sb_offset_to(dims, direction);
            int32_t other = place.faces & sb_faces_ahead(step)
                                ? place.index
                                : sb_index_at(&relief->voxels, dims, place, step);
            sb_real level = levels[other];
            mark = level < least ? ~other : mark;
            least = level < least ? level : least;
        }
    }
    relief->marks[place.index] = own == INFINITY ? 0 : mark;
}

/* On the CPU, `place` is the first voxel of a row, and one call handles the whole row. The loop
 * over the voxels that lie on no face can then be vectorised. */
SB_DEVICE_POINT void SB_NAME(find_slope_in)(const struct stage *a, int dims,
                                            struct sb_voxel_position place)
{
    const struct sb_relief *relief = &a->relief;
    bool is_own = sb_is_own_layer(&relief->voxels, place.layer);
    if (SB_ON_GPU) {
        bool is_kept = ((const sb_real *)relief->levels)[place.index] != INFINITY;
        SB_NAME(mark_slope)(relief, dims, place, is_own && is_kept);
        return;
    }
    int last = relief->voxels.columns - 1;
    unsigned faces = place.faces & ~sb_faces_at(2, 0, 0, 0);
    int inner = is_own && !faces && last > 0 ? last - 1 : 0;
    for (int x = 0; x <= last; x += 1 + inner) {
        struct sb_voxel_position outer = {place.index + x, place.layer,
                                          faces | sb_faces_at(2, x, 0, last)};
        SB_NAME(mark_slope)(relief, dims, outer, is_own);
    }
    SB_INDEPENDENT
    for (int x = 1; x <= inner; x++) {
        struct sb_voxel_position within = {place.index + x, place.layer, 0};
        SB_NAME(mark_slope)(relief, dims, within, true);
    }
}
KERNELS_OF_PLACES(find_slope)

/* Returns the first neighbour on the same plateau that is one step nearer to a way down. */
SB_DEVICE_POINT int32_t SB_NAME(way_across)(const struct sb_relief *relief, int dims,
                                            struct sb_voxel_position place)
{
    const sb_real *levels = (const sb_real *)relief->levels;
    SB_EACH_DIRECTION
    for (int direction = 0; direction < sb_directions(dims); direction++) {
        int32_t other = sb_neighbour(&relief->voxels, dims, place, direction);
        if (other >= 0 && sb_distance_of(relief->marks[other]) == relief->marks[place.index] - 1 &&
            levels[other] == levels[place.index])
            return other;
    }
    return place.index;
}

SB_DEVICE_POINT void SB_NAME(drain_in)(const struct stage *a, int dims,
                                       struct sb_voxel_position place)
{
    const struct sb_relief *relief = &a->relief;
    int32_t mark = relief->marks[place.index], *parent = &a->parents[place.index];
    if (mark == 0)
        *parent = SB_NO_TREE;
    else if (mark == SB_NO_WAY)
        *parent = earlier_in_minimum(relief, dims, place);
    else if (!sb_is_own_layer(&relief->voxels, place.layer))
        *parent = place.index;
    else
        *parent = mark < 0 ? ~mark : SB_NAME(way_across)(relief, dims, place);
}
KERNELS_OF_PLACES(drain)

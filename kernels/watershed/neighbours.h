/* Finds a voxel's 8 neighbours in 2-D, or its 26 in 3-D. Callers pass `dims` as a constant and
 * unroll their loops over the directions, so that the compiler works out all the steps. */
#ifndef SB_NEIGHBOURS_H
#define SB_NEIGHBOURS_H

#include "kernels/watershed/watershed.h"

#ifdef __CUDACC__
#define SB_EACH_DIRECTION SB_UNROLLED
#else
#define SB_EACH_DIRECTION _Pragma("GCC unroll 26")
#endif

SB_POINT int sb_directions(int dims)
{
    return dims == 2 ? 8 : 26;
}

struct sb_offset {
    int layer, row, column;
};

/* The order of the directions breaks ties. In 2-D it is clockwise from the north-west, and in 3-D
 * it is that of the voxels in memory. */
SB_POINT struct sb_offset sb_offset_to(int dims, int direction)
{
    enum { NW, N, NE, E, SE, S, SW, W, CENTRE = 13 };
    int cell = direction + (direction >= CENTRE);
    struct sb_offset deep = {cell / 9 - 1, cell / 3 % 3 - 1, cell % 3 - 1};
    struct sb_offset flat = {(direction >= SE && direction <= SW) - (direction <= NE), 0,
                             (direction >= NE && direction <= SE) -
                                 (direction == NW || direction >= SW)};
    return dims == 2 ? flat : deep;
}

/* Returns the direction straight back into the previous layer. The neighbour there touches all the
 * other neighbours that come earlier in memory. */
SB_POINT int sb_direction_behind(int dims)
{
    return dims == 2 ? 1 : 4;
}

SB_POINT bool sb_leads_back(int dims, int direction)
{
    struct sb_offset step = sb_offset_to(dims, direction);
    return 9 * step.layer + 3 * step.row + step.column < 0;
}

/* Returns the faces of a box on which an index lies, as a mask of six bits. Each axis has one bit
 * for its start, and the next bit for its end. */
SB_POINT unsigned sb_faces_at(int axis, int index, int first, int last)
{
    return ((index == first) | (index == last) << 1) << 2 * axis;
}

/* Returns the faces through which a step would leave the box, from a voxel that lies on them. */
SB_POINT unsigned sb_faces_ahead(struct sb_offset step)
{
    return sb_faces_at(0, step.layer, -1, 1) | sb_faces_at(1, step.row, -1, 1) |
           sb_faces_at(2, step.column, -1, 1);
}

struct sb_voxel_position {
    int32_t index;
    int layer;
    unsigned faces; /* The faces of the frame on which the voxel lies. */
};

SB_POINT struct sb_voxel_position sb_place_in(const struct sb_voxels *voxels, int dims,
                                              struct sb_voxel_row row, int x)
{
    struct sb_voxel_position place = {
        row.index * voxels->columns + x, row.layer,
        sb_faces_at(0, row.layer, 0, voxels->layers - 1) |
            (dims == 2 ? 0 : sb_faces_at(1, row.row, 0, voxels->rows - 1)) |
            sb_faces_at(2, x, 0, voxels->columns - 1)};
    return place;
}

SB_POINT int32_t sb_index_at(const struct sb_voxels *voxels, int dims,
                             struct sb_voxel_position place, struct sb_offset step)
{
    int rows = step.layer * (dims == 2 ? 1 : voxels->rows) + step.row;
    return place.index + rows * voxels->columns + step.column;
}

/* Returns the index of the neighbour in a direction, or -1 if that lies beyond the edge. */
SB_POINT int32_t sb_neighbour(const struct sb_voxels *voxels, int dims,
                              struct sb_voxel_position place, int direction)
{
    struct sb_offset step = sb_offset_to(dims, direction);
    return place.faces & sb_faces_ahead(step) ? -1 : sb_index_at(voxels, dims, place, step);
}

/* Returns a voxel's distance from a way down, given its mark. watershed.h defines both terms. */
SB_POINT int32_t sb_distance_of(int32_t mark)
{
    return mark < 0 ? 0 : mark;
}

#endif

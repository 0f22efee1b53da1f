#include "src/io/zarr/scatter.h"

#include <string.h>

/* A transposed chunk is copied in strips this wide, so that its cache lines are used up. */
enum { STRIP = 16 };

struct axis {
    int64_t count, from, to;
};

static inline void copy_as(int bytes, struct axis rows, struct axis columns,
                           const char *restrict from, char *restrict to)
{
    int64_t width = rows.from < columns.from ? STRIP : columns.count;
    for (int64_t first = 0; first < columns.count; first += width) {
        int64_t end = sb_min(first + width, columns.count);
        for (int64_t i = 0; i < rows.count; i++) {
            for (int64_t j = first; j < end; j++)
                memcpy(to + i * rows.to + j * columns.to, from + i * rows.from + j * columns.from,
                       bytes);
        }
    }
}

/* Each size of element gets a loop of its own. */
static void copy_plane(int bytes, struct axis rows, struct axis columns, const char *from, char *to)
{
    if (columns.from == bytes && columns.to == bytes) {
        for (int64_t i = 0; i < rows.count; i++)
            memcpy(to + i * rows.to, from + i * rows.from, columns.count * bytes);
    } else if (bytes == 1) {
        copy_as(1, rows, columns, from, to);
    } else if (bytes == 2) {
        copy_as(2, rows, columns, from, to);
    } else if (bytes == 4) {
        copy_as(4, rows, columns, from, to);
    } else if (bytes == 8) {
        copy_as(8, rows, columns, from, to);
    } else {
        copy_as(16, rows, columns, from, to);
    }
}

/* Takes out the axis that has the shortest stride, of those with more than one index. */
static struct axis take_fastest(struct sb_zarr_scatter *scatter, const int64_t *strides)
{
    int best = -1;
    for (int axis = 0; axis < scatter->axes; axis++) {
        if (scatter->count[axis] > 1 && (best < 0 || strides[axis] <= strides[best]))
            best = axis;
    }
    if (best < 0)
        return (struct axis){1, 0, 0};
    struct axis taken = {scatter->count[best], scatter->from[best], scatter->to[best]};
    scatter->count[best] = 1;
    return taken;
}

void sb_zarr_scatter(const struct sb_zarr_scatter *scatter, const char *from, char *to)
{
    struct sb_zarr_scatter planes = *scatter;
    struct axis columns = take_fastest(&planes, planes.to);
    struct axis rows = take_fastest(&planes, planes.from);
    int64_t index[SB_MAX_AXES] = {0};
    do {
        int64_t source = 0, target = 0;
        for (int axis = 0; axis < planes.axes; axis++) {
            source += index[axis] * planes.from[axis];
            target += index[axis] * planes.to[axis];
        }
        copy_plane(planes.element_bytes, rows, columns, from + source, to + target);
    } while (sb_next_index(index, planes.count, planes.axes));
}

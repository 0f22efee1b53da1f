#include "src/io/reorder.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/host.h"

/* Square tiles over the fastest axis of each side keep both sides in the cache. */
enum { TILE = 32 };

/* Steps are in bytes. */
struct axis {
    int64_t count, from_step, to_step;
};

static inline void copy_strip(struct axis rows, struct axis columns, int64_t bytes,
                              const char *from, char *to)
{
    for (int64_t left = 0; left < columns.count; left += TILE) {
        for (int64_t y = 0; y < rows.count; y++) {
            for (int64_t x = left; x < sb_min(left + TILE, columns.count); x++)
                memcpy(to + y * rows.to_step + x * bytes,
                       from + y * rows.from_step + x * columns.from_step, bytes);
        }
    }
}

/* A constant size makes each memcpy one move. */
static void copy_any_strip(struct axis rows, struct axis columns, const char *from, char *to)
{
    if (columns.to_step == 1)
        copy_strip(rows, columns, 1, from, to);
    else if (columns.to_step == 2)
        copy_strip(rows, columns, 2, from, to);
    else if (columns.to_step == 4)
        copy_strip(rows, columns, 4, from, to);
    else if (columns.to_step == 8)
        copy_strip(rows, columns, 8, from, to);
    else
        copy_strip(rows, columns, columns.to_step, from, to);
}

/* Lists the axes that are longer than 1, the result's fastest first, and moves `*from` to the
 * result's first element. */
static int list_axes(const struct sb_subarray *region, const int *order, bool fortran_order,
                     int64_t element_bytes, const char **from, struct axis *axes)
{
    int count = 0;
    int64_t to_step = element_bytes;
    for (int place = region->axes - 1; place >= 0; place--) {
        int axis = order[place];
        int64_t step =
            element_bytes * sb_axis_stride(region->count, region->axes, axis, fortran_order);
        if (region->step[axis] < 0) {
            *from += (region->count[axis] - 1) * step;
            step = -step;
        }
        if (region->count[axis] > 1)
            axes[count++] = (struct axis){region->count[axis], step, to_step};
        to_step *= region->count[axis];
    }
    return count;
}

void sb_reorder(const struct sb_subarray *region, const int *order, bool fortran_order,
                int64_t element_bytes, const char *from, char *to)
{
    struct axis axes[SB_MAX_AXES] = {{1, 0, element_bytes}, {1, 0, 0}};
    int count = list_axes(region, order, fortran_order, element_bytes, &from, axes);
    for (int i = 2; i < count; i++) {
        if (llabs(axes[i].from_step) < llabs(axes[1].from_step)) {
            struct axis slower = axes[1];
            axes[1] = axes[i];
            axes[i] = slower;
        }
    }

    int64_t size = sb_subarray_size(region), strips = sb_ceil_div(axes[1].count, TILE);
    int64_t sheets = size / (axes[0].count * axes[1].count);
#pragma omp parallel for if (size * element_bytes >= SB_PARALLEL_BYTES)
    for (int64_t task = 0; task < sheets * strips; task++) {
        int64_t top = task % strips * TILE, sheet = task / strips;
        struct axis rows = axes[1];
        rows.count = sb_min(TILE, rows.count - top);
        int64_t from_at = top * rows.from_step, to_at = top * rows.to_step;
        for (int i = 2; i < count; sheet /= axes[i++].count) {
            from_at += sheet % axes[i].count * axes[i].from_step;
            to_at += sheet % axes[i].count * axes[i].to_step;
        }
        copy_any_strip(rows, axes[0], from + from_at, to + to_at);
    }
}

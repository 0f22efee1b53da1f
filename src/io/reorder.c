#include "src/io/reorder.h"

#include <string.h>

/* Square tiles over the first and the last axis keep both sides of a transposition in the cache. */
enum { TILE = 32 };

/* Distances are in bytes. */
struct sheet {
    int64_t rows, columns;
    int64_t from_row, from_column, to_row;
};

static inline void copy_sheet(struct sheet sheet, int64_t bytes, const char *from, char *to)
{
    for (int64_t top = 0; top < sheet.rows; top += TILE) {
        for (int64_t left = 0; left < sheet.columns; left += TILE) {
            for (int64_t y = top; y < sb_min(top + TILE, sheet.rows); y++) {
                for (int64_t x = left; x < sb_min(left + TILE, sheet.columns); x++)
                    memcpy(to + y * sheet.to_row + x * bytes,
                           from + y * sheet.from_row + x * sheet.from_column, bytes);
            }
        }
    }
}

void sb_reorder(const struct sb_region *region, bool fortran_order, int64_t element_bytes,
                const char *from, char *to)
{
    /* Axes of length 1 are left out, and two are always there. */
    int64_t count[SB_MAX_AXES] = {1, 1}, from_step[SB_MAX_AXES] = {0};
    int axes = 0;
    for (int axis = 0; axis < region->axes; axis++) {
        if (region->count[axis] == 1)
            continue;
        int64_t step = element_bytes * (fortran_order ? sb_product(region->count, axis)
                                                      : sb_product(region->count + axis + 1,
                                                                   region->axes - axis - 1));
        if (region->step[axis] < 0) {
            from += (region->count[axis] - 1) * step;
            step = -step;
        }
        count[axes] = region->count[axis];
        from_step[axes++] = step;
    }
    int last = (int)sb_max(axes, 2) - 1;
    struct sheet sheet = {count[0], count[last], from_step[0], from_step[last],
                          element_bytes * sb_product(count + 1, last)};

    int64_t index[SB_MAX_AXES] = {0};
    do {
        const char *corner = from;
        for (int axis = 1; axis < last; axis++)
            corner += index[axis] * from_step[axis];
        /* A constant size makes each memcpy one move. */
        if (element_bytes == 4)
            copy_sheet(sheet, 4, corner, to);
        else if (element_bytes == 8)
            copy_sheet(sheet, 8, corner, to);
        else
            copy_sheet(sheet, element_bytes, corner, to);
        to += sheet.columns * element_bytes;
    } while (sb_next_index(index + 1, count + 1, last - 1));
}

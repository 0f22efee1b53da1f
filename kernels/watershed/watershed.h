/* The stages of a watershed by steepest descent, in the order in which they run, in SB_COMPUTE. */
#ifndef SB_WATERSHED_H
#define SB_WATERSHED_H

#include "kernels/base/device.h"

/* The distance of a pixel that has no way down. */
#define SB_NO_WAY INT32_MAX

/* Exact sums over the pixels of a basin. */
struct sb_basin {
    int64_t area, y, x;
};

/* Whole frames, or a slab of one with a row of halo on each side where another slab follows. Only
 * the `own` rows are worked out. There are fewer than 2^31 pixels in all, and may be none. */
struct sb_relief {
    enum sb_precision precision;
    int frames, rows, columns;
    struct sb_range own;

    const void *image;
    double sign; /* -1 turns it upside down. */

    void *levels;   /* What water flows down; infinite where a pixel is left out. */
    int32_t *marks; /* At first each pixel's distance from a way down, in the end its label. */
    int32_t
        *parents; /* A forest. Each tree is a basin, or what drains through a pixel of a halo. */
    void *work;   /* sb_relief_work_bytes() */
};

/* Sizes the work area for no more than so many frames, each with or without halos. */
int64_t sb_relief_work_bytes(int64_t frames, int64_t rows, int64_t columns);

void sb_raise_levels(const struct sb_device *device, const struct sb_relief *relief, double depth);

/* What a pixel can get from its neighbours: a lower level, though not below the image; or, from an
 * equal one, a shorter distance. */
enum sb_relaxation { SB_LOWER_LEVELS, SB_SHORTEN_DISTANCES };

/* Goes on until no own pixel can get any more, and has finished when it returns. `again` says that
 * only the halos have changed since the last call. */
void sb_relax(const struct sb_device *device, const struct sb_relief *relief,
              enum sb_relaxation relaxation, bool again);
void sb_cpu_relax(const struct sb_relief *relief, enum sb_relaxation relaxation, bool again);
void sb_cuda_relax(const struct sb_device *device, const struct sb_relief *relief,
                   enum sb_relaxation relaxation, bool again);

void sb_leave_out_below(const struct sb_device *device, const struct sb_relief *relief,
                        double least);

/* Gives distance 0 to the pixels that have a lower neighbour or are left out, and SB_NO_WAY to the
 * others. */
void sb_find_slopes(const struct sb_device *device, const struct sb_relief *relief);

/* Makes each pixel's parent its root. That of a basin is the first pixel of its minimum. */
void sb_grow_forest(const struct sb_device *device, const struct sb_relief *relief);

/* Labels the trees from 1, through all frames, in the order of their roots. `before` is on the
 * host, and gets the number of roots before each row of each frame, and then their total. */
void sb_number_trees(const struct sb_device *device, const struct sb_relief *relief,
                     int32_t *before);
void sb_cuda_number_roots(const struct sb_device *device, const struct sb_relief *relief,
                          int32_t *by_row, bool only_count);

/* Sums the own rows for labels 1 to `count`, into host memory. y is counted from `top`. */
void sb_measure_basins(const struct sb_device *device, const struct sb_relief *relief, int64_t top,
                       int64_t count, struct sb_basin *basins);

/* Label i becomes names[i - 1], which is on the host. The forest is lost. */
void sb_rename_basins(const struct sb_device *device, const struct sb_relief *relief, int64_t count,
                      const int32_t *names);

#endif

#include "src/methods/blur/coverage.h"

#include <stdlib.h>

#include "src/base/allocation.h"

/* The taps from `first` to before `end`. */
struct taps {
    int64_t first, end;
};

/* The taps that carry light into the volume, from the cells that have this entry. */
static struct taps taps_inside(struct sb_volume_axis axis, int64_t entry)
{
    int64_t first = axis.taps - 1 - entry;
    return (struct taps){sb_max(0, first),
                         sb_min(axis.taps, first + sb_min(axis.voxels, axis.taps))};
}

/* A table of summed areas has a row and a column of zeros before those of the taps. */
static int64_t area_count(const struct sb_volume_axis *axes)
{
    return (axes[1].taps + INT64_C(1)) * (axes[2].taps + 1);
}

int64_t sb_coverage_host_bytes(const struct sb_volume_axis *axes, int64_t pitch)
{
    return area_count(axes) * (int64_t)sizeof(double) +
           (axes[1].taps + sb_min(axes[1].voxels, axes[1].taps)) * pitch * (int64_t)sizeof(float);
}

/* Adds the summed areas of one plane of the kernel, times `sign`. */
static void add_plane(double *areas, const struct sb_volume_axis *axes, const float *kernel,
                      int64_t plane, double sign)
{
    int64_t rows = axes[1].taps, columns = axes[2].taps;
    double *above = sb_allocate(columns * (int64_t)sizeof *above);
    for (int64_t y = 0; y < rows; y++) {
        double in_row = 0;
        for (int64_t z = 0; z < columns; z++) {
            in_row += kernel[(plane * rows + y) * columns + z];
            above[z] += in_row;
            areas[(y + 1) * (columns + 1) + z + 1] += sign * above[z];
        }
    }
    free(above);
}

static void fill_plane(float *plane, const struct sb_volume_axis *axes, const double *areas,
                       const struct sb_grid *weights)
{
#pragma omp parallel for
    for (int y = 0; y < weights->count[1]; y++) {
        struct taps rows = taps_inside(axes[1], weights->first[1] + y);
        const double *top = areas + rows.first * (axes[2].taps + 1);
        const double *bottom = areas + rows.end * (axes[2].taps + 1);
        for (int z = 0; z < weights->pitch; z++) {
            struct taps columns = taps_inside(axes[2], sb_coverage_entry(axes[2], z));
            double coverage = (bottom[columns.end] - bottom[columns.first]) -
                              (top[columns.end] - top[columns.first]);
            plane[y * weights->pitch + z] =
                coverage < SB_LEAST_COVERAGE ? 0 : (float)(1 / coverage);
        }
    }
}

/* From one entry of the first axis to the next, the planes that count move towards the start of the
 * kernel. So each plane is added once and taken away once. */
void sb_tabulate_weights(const struct sb_device *device, const struct sb_volume_axis *axes,
                         const float *kernel, struct sb_grid weights)
{
    int64_t plane_bytes = weights.count[1] * weights.pitch * (int64_t)sizeof(float);
    if (weights.count[0] * plane_bytes == 0)
        return;
    float *plane = sb_allocate(plane_bytes);
    double *areas = sb_allocate(area_count(axes) * (int64_t)sizeof *areas);
    struct taps summed = taps_inside(axes[0], weights.first[0]);
    summed.first = summed.end;
    for (int x = 0; x < weights.count[0]; x++) {
        struct taps wanted = taps_inside(axes[0], weights.first[0] + x);
        while (summed.first > wanted.first)
            add_plane(areas, axes, kernel, --summed.first, 1);
        while (summed.end > wanted.end)
            add_plane(areas, axes, kernel, --summed.end, -1);
        fill_plane(plane, axes, areas, &weights);
        sb_copy_now(device, (char *)weights.data + x * plane_bytes, plane, plane_bytes);
    }
    free(areas);
    free(plane);
}

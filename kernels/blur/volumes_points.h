/* The kernels of volumes.h, and the parts of them that the GPU's fused passes share. */
#include "kernels/pointwise/floats.h"
#include "kernels/pointwise/launch.h"

#define SB_SUFFIX

/* Finding a row's operands takes more work than computing a cell. So one call of these kernels
 * handles many cells of a row. The calls that share a row are its lanes. They are the threads of a
 * warp on a GPU, and a single thread on the CPU. */
enum { GPU_LANES = 32, LANES = SB_ON_GPU ? GPU_LANES : 1 };

#ifdef __CUDA_ARCH__
#define ROW_LOOP _Pragma("unroll 4")
#else
#define ROW_LOOP SB_INDEPENDENT
#endif

/* A row of the rank's part of a box. x and y are indices in the whole box. */
struct box_row {
    int item, x, y;
    int64_t start; /* The offset of the row's first cell. */
};

SB_POINT struct box_row box_row_at(const struct sb_blur_volumes *a, int64_t plane, int y)
{
    const struct sb_grid *grid = &a->grid;
    int item = grid->items > 1 ? (int)plane / grid->count[0] : 0;
    struct box_row row = {item, grid->first[0] + (int)plane - item * grid->count[0],
                          grid->first[1] + y, sb_grid_index(grid, plane, y, 0)};
    return row;
}

SB_POINT bool is_in_volume(struct sb_volume_axis axis, int cell)
{
    return (unsigned)(cell - sb_margin(axis)) < (unsigned)axis.voxels;
}

/* Returns how many of a row's cells belong to the extended volume. */
SB_POINT int extended_cells(const struct sb_blur_volumes *a, struct box_row row)
{
    bool is_inside =
        row.x < sb_extended_length(a->axes[0]) && row.y < sb_extended_length(a->axes[1]);
    return is_inside ? sb_extended_length(a->axes[2]) : 0;
}

SB_POINT const float *nearest_voxels(const struct sb_blur_volumes *a, struct box_row row)
{
    const struct sb_grid *observed = &a->observed;
    int x = sb_voxel_nearest(a->axes[0], row.x) - observed->first[0];
    int y = sb_voxel_nearest(a->axes[1], row.y) - observed->first[1];
    return (const float *)observed->data +
           sb_grid_index(observed, (int64_t)row.item * observed->count[0] + x, y, 0);
}

/* No kernel changes the observed voxels. Telling a GPU so lets it load several voxels ahead. */
SB_POINT float load_voxel(const float *voxel)
{
#ifdef __CUDA_ARCH__
    return __ldg(voxel);
#else
    return *voxel;
#endif
}

struct extended_row {
    const float *voxels;
    struct sb_volume_axis axis;
    int cells;
    float first, last;
};

SB_POINT struct extended_row extended_row_of(const struct sb_blur_volumes *a, struct box_row row)
{
    const float *voxels = nearest_voxels(a, row);
    struct extended_row extended = {voxels, a->axes[2], extended_cells(a, row), voxels[0],
                                    voxels[a->axes[2].voxels - 1]};
    return extended;
}

SB_POINT float extended_at(struct extended_row row, int z)
{
    int voxel = z - sb_margin(row.axis);
    float edge = voxel < 0 ? row.first : row.last;
    float nearest = is_in_volume(row.axis, z) ? load_voxel(row.voxels + voxel) : edge;
    return z < row.cells ? nearest : 0;
}

SB_POINT void extend_volumes_at(const struct sb_blur_volumes *a, int64_t plane, int y, int lane)
{
    struct box_row row = box_row_at(a, plane, y);
    struct extended_row extended = extended_row_of(a, row);
    float *cells = (float *)a->grid.data + row.start;
    ROW_LOOP
    for (int z = lane; z < a->grid.length[2]; z += LANES)
        cells[z] = extended_at(extended, z);
}
SB_GRID_KERNEL_OF(sb_blur_volumes, extend_volumes)

SB_POINT void start_from_input_at(const struct sb_blur_volumes *a, int64_t plane, int y, int lane)
{
    struct box_row row = box_row_at(a, plane, y);
    struct extended_row extended = extended_row_of(a, row);
    float *cells = (float *)a->grid.data + row.start, *estimate = a->estimate + row.start;
    ROW_LOOP
    for (int z = lane; z < a->grid.length[2]; z += LANES) {
        float value = extended_at(extended, z);
        cells[z] = estimate[z] = value < 0 ? 0 : value;
    }
}
SB_GRID_KERNEL_OF(sb_blur_volumes, start_from_input)

/* The observed voxels with which a row of Ax is compared. A row outside the volume has a count of
 * 0. */
struct compared_row {
    const float *voxels;
    unsigned count;
    float noise;
};

SB_POINT struct compared_row compared_row_of(const struct sb_blur_volumes *a, struct box_row row)
{
    bool is_inside = is_in_volume(a->axes[0], row.x) && is_in_volume(a->axes[1], row.y);
    struct compared_row compared = {nearest_voxels(a, row),
                                    is_inside ? (unsigned)a->axes[2].voxels : 0,
                                    a->levels[row.item].noise};
    return compared;
}

SB_POINT bool is_compared(const struct sb_blur_volumes *a, struct compared_row row, int z)
{
    return (unsigned)(z - sb_margin(a->axes[2])) < row.count;
}

SB_POINT float observed_at(const struct sb_blur_volumes *a, struct compared_row row, int z)
{
    return is_compared(a, row, z) ? row.voxels[z - sb_margin(a->axes[2])] : 0;
}

/* Returns y / (Ax + B) - 1. If Ax + B is below the rounding error, the rounding error takes its
 * place, which keeps a dark region from giving huge ratios. Subtracting 1 makes the numbers small,
 * and with them the rounding error of the next transform. The NaN of a transform that has
 * overflowed is passed on, so that the result is refused. */
SB_POINT float excess_at(const struct sb_blur_volumes *a, struct compared_row row, int z,
                         float observed, float blurred)
{
    float expected = blurred + a->background;
    float ratio =
        sb_quotient(observed < 0 ? 0 : observed, expected < row.noise ? row.noise : expected);
    float excess = (ratio > SB_LARGEST_RATIO ? SB_LARGEST_RATIO : ratio) - 1;
    return is_compared(a, row, z) ? excess : 0;
}

SB_POINT void compare_volumes_at(const struct sb_blur_volumes *a, int64_t plane, int y, int lane)
{
    struct box_row row = box_row_at(a, plane, y);
    struct compared_row compared = compared_row_of(a, row);
    float *cells = (float *)a->grid.data + row.start;
    ROW_LOOP
    for (int z = lane; z < a->grid.length[2]; z += LANES)
        cells[z] = excess_at(a, compared, z, observed_at(a, compared, z), cells[z]);
}
SB_GRID_KERNEL_OF(sb_blur_volumes, compare_volumes)

SB_POINT void start_from_mean_at(const struct sb_blur_volumes *a, int64_t plane, int y, int lane)
{
    struct box_row row = box_row_at(a, plane, y);
    struct compared_row compared = compared_row_of(a, row);
    float *cells = (float *)a->grid.data + row.start, *estimate = a->estimate + row.start;
    float mean = a->levels[row.item].mean;
    int extended = extended_cells(a, row);
    ROW_LOOP
    for (int z = lane; z < a->grid.length[2]; z += LANES) {
        cells[z] = excess_at(a, compared, z, observed_at(a, compared, z), mean);
        estimate[z] = z < extended ? mean : 0;
    }
}
SB_GRID_KERNEL_OF(sb_blur_volumes, start_from_mean)

SB_POINT const float *weights_of(const struct sb_blur_volumes *a, struct box_row row)
{
    const struct sb_grid *weights = &a->weights;
    return (const float *)weights->data +
           sb_grid_index(weights, sb_coverage_entry(a->axes[0], row.x) - weights->first[0],
                         sb_coverage_entry(a->axes[1], row.y) - weights->first[1], 0);
}

SB_POINT float corrected(float estimate, float excess, float weight)
{
    float factor = 1 + excess * weight;
    return estimate * (factor < 0 ? 0 : factor);
}

SB_POINT void correct_volumes_at(const struct sb_blur_volumes *a, int64_t plane, int y, int lane)
{
    struct box_row row = box_row_at(a, plane, y);
    const float *weights = weights_of(a, row);
    float *cells = (float *)a->grid.data + row.start, *estimate = a->estimate + row.start;
    ROW_LOOP
    for (int z = lane; z < a->grid.length[2]; z += LANES)
        cells[z] = estimate[z] = corrected(estimate[z], cells[z], weights[z]);
}
SB_GRID_KERNEL_OF(sb_blur_volumes, correct_volumes)

struct multiply_modes {
    struct sb_grid grid;
    struct sb_response response;
};

SB_POINT void multiply_modes_at(const struct multiply_modes *a, int64_t plane, int y, int z)
{
    int x = (int)plane % a->grid.count[0];
    const float *factor = a->response.modes + 2 * sb_grid_index(&a->grid, x, y, z);
    float *mode = (float *)a->grid.data + 2 * sb_grid_index(&a->grid, plane, y, z);
    float c = factor[0] * a->response.real_scale, s = factor[1] * a->response.imaginary_scale;
    float re = mode[0], im = mode[1];
    mode[0] = c * re - s * im;
    mode[1] = c * im + s * re;
}
SB_GRID_KERNEL(multiply_modes)

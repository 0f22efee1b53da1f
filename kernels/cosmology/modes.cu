#define SB_SUFFIX
#include "kernels/cuda/fft/steps.cuh"
#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/cosmology/modes.h"
}
#include "kernels/cosmology/modes_points.h"

SB_DEVICE_POINT sb_complex drawn_at(const struct draw *a, int x, int y, int z)
{
    const sb_grid *grid = &a->grid;
    int mx = sb_grid_wave(grid, 0, x), my = sb_grid_wave(grid, 1, y), mz = grid->first[2] + z;
    sb_complex mode =
        sb_random_mode(a->seed, a->fixed, mx, my, mz, off_nyquist(grid->length, mx, my, mz, 1));
    return apply_gain(&a->gain, wave_of(grid->length, mx, my, mz), mode);
}

SB_DEVICE_POINT void draw_at(const struct draw *a, int64_t x, int y, int z)
{
    sb_put((sb_complex *)a->grid.data + sb_grid_index(&a->grid, x, y, z),
           drawn_at(a, (int)x, y, z));
}
SB_GRID_KERNEL(draw)

struct draw_step {
    static constexpr bool READS = false, WRITES = true;
    struct draw arguments;

    bool is_radial; /* The gain has neither a tensor nor a vector. */

    SB_DEVICE_METHOD void operator()(const sb_held_column<float2> &column) const
    {
        const sb_grid &grid = arguments.grid;
        int my = sb_grid_wave(&grid, 1, column.y), mz = grid.first[2] + column.z;
        if (!is_radial || sb_leading_wave(my, mz) == 0) {
            column.change_each([&](int x, float2) {
                sb_complex mode = drawn_at(&arguments, x, column.y, column.z);
                return float2{mode.re, mode.im};
            });
            return;
        }
        column.change_each([&](int x, float2) {
            int mx = sb_wave_number(x, grid.length[0]);
            float gain =
                radial_beyond_zero(&arguments.gain.radial, wave_of(grid.length, mx, my, mz).q) *
                arguments.gain.constant;
            sb_complex mode = sb_random_mode(arguments.seed, arguments.fixed, mx, my, mz,
                                             off_nyquist(grid.length, mx, my, mz, gain));
            return float2{mode.re, mode.im};
        });
    }
};

extern "C" void sb_cuda_fuse_draw(const sb_column_launch *launch, const sb_mode_step *step,
                                  sb_grid modes)
{
    const sb_mode_recipe *recipe = (const sb_mode_recipe *)step->arguments;
    draw_step drawing = {{modes, recipe->source.seed, recipe->source.fixed, recipe->gain}, true};
    for (float part : recipe->gain.tensor)
        drawing.is_radial &= part == 0;
    for (float part : recipe->gain.vector)
        drawing.is_radial &= part == 0;
    sb_launch_with_step<float2>(launch, drawing, modes);
}

/* A thread sums all the aliases of the modes at x and -x, which share all but their random numbers.
 * It sums them line by line, so that small terms are not lost against a large sum. */
SB_DEVICE_POINT void sb_fold_at(const struct sb_fold *fold, int64_t x, int y, int z)
{
    const struct sb_grid *grid = &fold->grid;
    int64_t opposite = grid->length[0] - x;
    if (x > opposite)
        return;
    float sums[2][2 * SB_FOLDED_FIELDS] = {};
    for (int k = 0; k < fold->ratio; k++) {
        for (int j = 0; j < fold->ratio; j++) {
            line_sums lines[2] = {};
            struct alias alias = {};
#pragma unroll 2
            for (int i = 0; i < fold->ratio; i++) {
                alias = alias_at(fold, (int)x + i * grid->length[0],
                                 grid->first[1] + y + j * grid->length[1],
                                 grid->first[2] + z + k * grid->length[2]);
                lines[0] = add_alias(fold, lines[0], alias, 1,
                                     sb_mode_bits(fold->seed, alias.mx, alias.my, alias.mz));
                lines[1] = add_alias(fold, lines[1], alias, -1,
                                     sb_mode_bits(fold->seed, -alias.mx, alias.my, alias.mz));
            }
            add_line(sums[0], 1, lines[0], alias.k);
            add_line(sums[1], 1, lines[1], alias.k);
        }
    }
    put_folded(fold, sb_grid_index(grid, x, y, z), sums[0], 1);
    if (x > 0 && x < opposite)
        put_folded(fold, sb_grid_index(grid, opposite, y, z), sums[1], 1);
}
SB_GRID_KERNEL(sb_fold)

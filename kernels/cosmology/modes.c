#include "kernels/cosmology/modes.h"

#define SB_SUFFIX
#include "kernels/pointwise/launch.h"

#include "kernels/cosmology/modes_points.h"
#include "kernels/cosmology/random_span.h"

void sb_cuda_draw(const struct sb_device *device, const struct draw *draw);
void sb_cuda_sb_fold(const struct sb_device *device, const struct sb_fold *fold);
void sb_cuda_fuse_draw(const struct sb_column_launch *launch, const struct sb_mode_step *step,
                       struct sb_grid modes);

SB_POINT struct sb_philox bits_at(const struct sb_span_bits *bits, int z)
{
    return (struct sb_philox){bits->a[z], bits->b[z]};
}

/* Two short loops are faster than one long one, whose iterations the processor cannot overlap. */
SB_WIDE_LOOP static void draw_span(const struct draw draw, int x, int y, int first_z)
{
    const struct sb_grid *grid = &draw.grid;
    int count = (int)sb_min(SB_SPAN, grid->count[2] - first_z);
    int mx = sb_grid_wave(grid, 0, x), my = sb_grid_wave(grid, 1, y), mz = grid->first[2] + first_z;
    struct sb_span_bits bits;
    sb_draw_span_bits(&bits, draw.seed, mx, my, (struct sb_range){mz, count}, grid->length[2]);
    float re[SB_SPAN], im[SB_SPAN];
    for (int z = 0; z < count; z++) {
        struct sb_complex mode = sb_mode_from_bits(bits_at(&bits, z), draw.fixed, mx, my, mz + z,
                                                   off_nyquist(grid->length, mx, my, mz + z, 1));
        re[z] = mode.re;
        im[z] = mode.im;
    }
    struct sb_complex *row = (struct sb_complex *)grid->data + sb_grid_index(grid, x, y, first_z);
    SB_INDEPENDENT
    for (int z = 0; z < count; z++)
        sb_put(row + z, apply_gain(&draw.gain, wave_of(grid->length, mx, my, mz + z),
                                   sb_complex_of(re[z], im[z])));
}

static void draw_modes(const struct sb_device *device, const struct draw *draw)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_draw(device, draw));
        return;
    }
#pragma omp parallel for collapse(2)
    for (int x = 0; x < draw->grid.items * draw->grid.count[0]; x++) {
        for (int y = 0; y < draw->grid.count[1]; y++) {
            for (int z = 0; z < draw->grid.count[2]; z += SB_SPAN)
                draw_span(*draw, x, y, z);
        }
    }
}

void sb_make_modes(const struct sb_device *device, struct sb_grid modes,
                   const struct sb_mode_source *source, const struct sb_gain *gain)
{
    if (!source->stored.data) {
        draw_modes(device, &(struct draw){modes, source->seed, source->fixed, *gain});
        return;
    }
    int step = (device->kind == SB_GPU ? GPU_ALIASES : CPU_ALIASES) * modes.length[0];
    for (int first = 0; first < source->stored.length[0]; first += step)
        weigh(device, &(struct weigh){modes, source->stored, *gain, first});
}

static void apply(const struct sb_device *device, const struct sb_mode_step *step,
                  struct sb_grid modes)
{
    const struct sb_mode_recipe *recipe = step->arguments;
    sb_make_modes(device, modes, &recipe->source, &recipe->gain);
}

struct sb_mode_step sb_mode_making_step(const struct sb_mode_recipe *recipe)
{
    struct sb_mode_step step = {false, true, SB_SINGLE, recipe, apply};
    if (!recipe->source.stored.data)
        step.fuse = SB_GPU_FUNCTION(sb_cuda_fuse_draw);
    return step;
}

enum { PARTS = 2 * SB_FOLDED_FIELDS };

/* The loop over z is innermost, so that it vectorises. The aliases are summed plane by plane, so
 * that small terms are not lost against a large sum. */
SB_WIDE_LOOP static void fold_span(const struct sb_fold fold, int x, int y, int first_z)
{
    const struct sb_grid *grid = &fold.grid;
    int count = (int)sb_min(SB_SPAN, grid->count[2] - first_z);
    float sums[PARTS * SB_SPAN] = {0};
    for (int i = 0; i < fold.ratio; i++) {
        float plane[PARTS * SB_SPAN] = {0};
        for (int jk = 0; jk < fold.ratio * fold.ratio; jk++) {
            int alias_x = x + i * grid->length[0];
            int alias_y = grid->first[1] + y + jk / fold.ratio * grid->length[1];
            int alias_z = grid->first[2] + first_z + jk % fold.ratio * grid->length[2];
            struct alias first = alias_at(&fold, alias_x, alias_y, alias_z);
            struct sb_span_bits bits;
            sb_draw_span_bits(&bits, fold.seed, first.mx, first.my,
                              (struct sb_range){alias_z, count}, fold.ratio * grid->length[2]);
            SB_INDEPENDENT
            for (int z = 0; z < count; z++) {
                struct alias alias = alias_at(&fold, alias_x, alias_y, alias_z + z);
                struct line_sums line =
                    add_alias(&fold, (struct line_sums){0}, alias, 1, bits_at(&bits, z));
                add_line(plane + z, SB_SPAN, line, alias.k);
            }
        }
        for (int at = 0; at < PARTS * SB_SPAN; at++)
            sums[at] += plane[at];
    }
    for (int z = 0; z < count; z++)
        put_folded(&fold, sb_grid_index(grid, x, y, first_z + z), sums + z, SB_SPAN);
}

void sb_fold_modes(const struct sb_device *device, const struct sb_fold *fold)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_sb_fold(device, fold));
        return;
    }
#pragma omp parallel for collapse(2)
    for (int x = 0; x < fold->grid.count[0]; x++) {
        for (int y = 0; y < fold->grid.count[1]; y++) {
            for (int z = 0; z < fold->grid.count[2]; z += SB_SPAN)
                fold_span(*fold, x, y, z);
        }
    }
}

/* splitbox with one kernel that skips work, for tests/system/test_bench.py. The linker's --wrap
 * puts these functions in place of the real ones, so the product needs no hook.
 *
 * With SKIP_KERNEL=sb_name, that function does nothing. With SKIP_KERNEL=sb_name/2 it does half of
 * its work. Either way it works properly in a benchmark's first run, and so leaves right results
 * behind. */
#include <stdlib.h>
#include <string.h>

#include "kernels/blur/lucy.h"
#include "kernels/blur/shake.h"
#include "kernels/cosmology/deposit.h"
#include "kernels/cosmology/fields.h"
#include "kernels/cosmology/lattice.h"
#include "kernels/cosmology/modes.h"
#include "kernels/deposit/spread.h"
#include "kernels/dic/subsets.h"
#include "kernels/distance/distance.h"
#include "kernels/elements/elements.h"
#include "kernels/fourier/bins.h"
#include "kernels/lingo/lingo.h"
#include "kernels/regions/components.h"
#include "kernels/signal/signal.h"
#include "kernels/stacks/correction.h"
#include "kernels/stacks/patches.h"
#include "kernels/stacks/volumes.h"
#include "kernels/switching/steps.h"
#include "kernels/watershed/watershed.h"
#include "src/bench/bench.h"
#include "src/methods/blur/operator.h"
#include "src/methods/cosmology/products.h"
#include "src/methods/dic/pyramid.h"
#include "src/methods/stacks/stack.h"

static bool is_timed;

static bool is_chosen(const char *name)
{
    const char *chosen = getenv("SKIP_KERNEL");
    return is_timed && chosen && strcmp(chosen, name) == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
__typeof__(sb_bench_next) __real_sb_bench_next, __wrap_sb_bench_next;

bool __wrap_sb_bench_next(struct sb_bench *bench)
{
    is_timed = bench->runs_begun > 0;
    return __real_sb_bench_next(bench);
}

/* `halve` is a statement that changes the arguments. `copy` is there for it to point to. */
#define FAULTY(name, parameters, arguments, type, halve)                                           \
    __typeof__(name) __real_##name, __wrap_##name;                                                 \
    void __wrap_##name parameters                                                                  \
    {                                                                                              \
        __attribute__((unused)) type copy;                                                         \
        if (is_chosen(#name "/2")) {                                                               \
            halve;                                                                                 \
        }                                                                                          \
        if (!is_chosen(#name))                                                                     \
            __real_##name arguments;                                                               \
    }
#define SKIPPED(name, parameters, arguments) FAULTY(name, parameters, arguments, int, abort())
#define HALVED(name, type, member)                                                                 \
    FAULTY(name, (DEVICE, const type *work), (device, work), type,                                 \
           (copy = *work, copy.member /= 2, work = &copy))
#define DEVICE const struct sb_device *device

/* clang-format off */
SKIPPED(sb_box_forward, (struct sb_box *box), (box))
SKIPPED(sb_box_inverse, (struct sb_box *box), (box))
/* The step is applied to half of the modes, in a pass of its own. */
static struct sb_mode_step whole_step;
static void apply_to_half(DEVICE, const struct sb_mode_step *step, struct sb_grid modes)
{
    modes.count[1] /= 2;
    whole_step.apply(device, step, modes);
}
FAULTY(sb_box_run_with_step, (struct sb_box *box, struct sb_mode_step step), (box, step), int,
        (whole_step = step, step.apply = apply_to_half, step.fuse = NULL))
/* Only every other iteration counts. */
static int convolutions;
FAULTY(sb_box_run_with_steps,
        (struct sb_box *box, struct sb_mode_step modes, struct sb_cell_step cells, bool continues),
        (box, modes, cells, continues), int, if (convolutions++ % 4 > 1) return)
FAULTY(sb_make_modes,
        (DEVICE, struct sb_grid modes, const struct sb_mode_source *source,
         const struct sb_gain *gain),
        (device, modes, source, gain), int, modes.count[0] /= 2)
HALVED(sb_add_to_bins, struct sb_binning, row_count)
SKIPPED(sb_square_modes,
      (DEVICE, enum sb_precision precision, struct sb_grid modes, const double *factors),
      (device, precision, modes, factors))
HALVED(sb_fold_modes, struct sb_fold, grid.count[0])
FAULTY(sb_add_square,
        (DEVICE, struct sb_grid field, float weight, const void *earlier, void *result),
        (device, field, weight, earlier, result), int, field.count[0] /= 2)
SKIPPED(sb_sample_planes, (DEVICE, struct sb_grid coarse, struct sb_grid fine), (device, coarse, fine))
HALVED(sb_deposit_particles, struct sb_deposit, first_factor)
/* The highest order's sources are formed on half of the planes. */
FAULTY(sb_form_products,
        (const struct sb_products *products, int order, void *const *potentials,
         void *const *sources),
        (products, order, potentials, sources), struct sb_products,
        (copy = *products, copy.planes /= order == SB_HIGHEST_ORDER ? 2 : 1, products = &copy))
FAULTY(sb_make_particles,
        (DEVICE, const struct sb_displacements *lattice, const struct sb_particle_scales *scales,
         enum sb_particle_property property, struct sb_range rows, void *to),
        (device, lattice, scales, property, rows, to), int, rows.count /= 2)
HALVED(sb_spread_particles, struct sb_spread, count)
HALVED(sb_search_steps, struct sb_step_search, frames.count)
FAULTY(sb_convolve, (DEVICE, struct sb_frames frames, struct sb_taps taps, void *scratch),
        (device, frames, taps, scratch), int, frames.count /= 2)
FAULTY(sb_find_edges, (DEVICE, struct sb_frames frames, struct sb_sobel sobel),
        (device, frames, sobel), int, frames.count /= 2)
/* The last pass takes its steps for half as long as they are. */
FAULTY(sb_run_distance_pass, (DEVICE, const struct sb_distance_pass *pass, void *scratch),
        (device, pass, scratch), struct sb_distance_pass,
        (copy = *pass, copy.weight /= copy.is_last ? 4 : 1, pass = &copy))
FAULTY(sb_correct_frames,
        (DEVICE, struct sb_frames frames, struct sb_pixel_rule rule, const float *scales),
        (device, frames, rule, scales), int, rule.threshold *= 2)
FAULTY(sb_sum_corrected_frames,
        (DEVICE, struct sb_frames frames, struct sb_pixel_rule rule, double *partial_sums,
         double *sums),
        (device, frames, rule, partial_sums, sums), int, frames.result_rows /= 2)
FAULTY(sb_convolve_along_z, (DEVICE, struct sb_volumes volumes, struct sb_taps taps),
        (device, volumes, taps), int, volumes.result_slices /= 2)
FAULTY(sb_find_surfaces, (DEVICE, struct sb_volumes volumes, struct sb_sobel sobel),
        (device, volumes, sobel), int, volumes.result_slices /= 2)
HALVED(sb_cut_patches, struct sb_patches, count)
SKIPPED(sb_relax,
      (DEVICE, const struct sb_relief *relief, enum sb_relaxation relaxation, bool again),
      (device, relief, relaxation, again))
FAULTY(sb_raise_levels, (DEVICE, const struct sb_relief *relief, double depth),
        (device, relief, depth), int, depth /= 2)
SKIPPED(sb_rename_trees,
      (DEVICE, int32_t *numbers, int64_t count, const void *names, int64_t *wide),
      (device, numbers, count, names, wide))
FAULTY(sb_number_components, (DEVICE, const struct sb_components *work, int32_t *before),
        (device, work, before), struct sb_components,
        (copy = *work, copy.connectivity /= 2, work = &copy))
SKIPPED(sb_build_pyramid,
      (const struct sb_pyramid *pyramid, DEVICE, const float *frames, int64_t count),
      (pyramid, device, frames, count))
SKIPPED(sb_fit_subsets, (DEVICE, const struct sb_subset_pass *pass), (device, pass))
FAULTY(sb_place_lenses,
        (DEVICE, struct sb_lenses lenses, const struct sb_placement *placements,
         struct sb_images kernels),
        (device, lenses, placements, kernels), int, kernels.count /= 2)
FAULTY(sb_apply_blur,
        (const struct sb_blur_operator *blur, bool is_adjoint, const float *source, float *result,
         int64_t frames, void *work),
        (blur, is_adjoint, source, result, frames, work), int, frames /= 2)
/* Only every other iteration counts. */
static int corrections;
FAULTY(sb_correct_estimate,
        (DEVICE, struct sb_images estimate, const float *excess, const float *weights),
        (device, estimate, excess, weights), int, if (corrections++ % 2) return)
FAULTY(sb_cut_band,
        (DEVICE, int64_t count, struct sb_spectra source, struct sb_band band,
         struct sb_spectra result),
        (device, count, source, band, result), int, count /= 2)
HALVED(sb_apply_to_elements, struct sb_element_operator, elements)
FAULTY(sb_compare,
        (DEVICE, const struct sb_comparison *comparison, const struct sb_query_tile *tile),
        (device, comparison, tile), struct sb_query_tile,
        (copy = *tile, copy.count /= 2, tile = &copy))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

#include "src/commands/shared/linear.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/shared/universe.h"
#include "src/io/input_attributes.h"
#include "src/run/attributes.h"
#include "src/run/idle.h"
#include "src/run/inputs.h"

static const double DEFAULT_SIGMA8 = 0.8102;

const char *const sb_power_unit_names[] = {"h", "mpc", NULL};

static void check_baryons(const struct sb_cosmology *cosmology)
{
    if (cosmology->omega_b >= cosmology->omega_m)
        sb_refuse("--omega-b %g: must be less than --omega-m, %g", cosmology->omega_b,
                  cosmology->omega_m);
}

void sb_check_linear_options(const struct sb_step *step, const struct sb_linear_options *given,
                             const struct sb_linear_density *linear)
{
    if (!given->density && step->common.select)
        sb_refuse("--select: %s has nothing to select from without --density", step->command->name);
    if (!given->density)
        check_baryons(&given->cosmology);
    else if (linear->fixed || given->power_spectrum || given->cosmology.sigma8 > 0)
        sb_refuse(
            "--density: is used as it is, so --fixed, --sigma8 and --power-spectrum cannot apply");
}

void sb_open_linear_density(struct sb_job *job, const struct sb_linear_options *given,
                            struct sb_linear_density *linear)
{
    if (!given->density)
        return;
    linear->input = sb_open_named_input(job, given->density, job->step->common.select);
    sb_require_real(job, linear->input);
}

static double recorded_length(const struct sb_input *density)
{
    sb_require_mpc(density, "give --box-len in Mpc");
    double cell = sb_input_cell_size(density);
    if (cell <= 0)
        sb_refuse("%s: does not record a box length, or its cells are not cubic; give --box-len",
                  sb_input_name(density));
    return cell * (double)sb_input_shape(density)->length[0];
}

struct sb_k_range sb_k_range_of(const struct sb_linear_density *linear, bool with_nyquist)
{
    double per_cell = 2 * M_PI * (double)linear->cells[0] / linear->box_len, corner = 0;
    int64_t longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t side = linear->cells[axis], highest = (side - 1) / 2;
        corner = hypot(corner, with_nyquist ? 0.5 : (double)highest / (double)side);
        longest = sb_max(longest, side);
    }
    return (struct sb_k_range){per_cell / (double)longest,
                               per_cell * fmax(corner, 1 / (double)longest)};
}

static struct sb_spectrum make_spectrum(struct sb_job *job, struct sb_linear_options *given,
                                        struct sb_k_range needed)
{
    struct sb_cosmology *cosmology = &given->cosmology;
    if (given->power_spectrum) {
        struct sb_input *table = sb_open_spectrum(job, given->power_spectrum);
        bool has_units = sb_given(&job->step->settings, &given->power_units);
        if (!has_units && sb_input_says(table, "units", SB_SPECTRUM_UNITS))
            given->power_units = SB_IN_MPC;
        return sb_read_spectrum(job, &(struct sb_table_request){
                                         table, cosmology->hubble, given->power_units == SB_PER_H,
                                         has_units, cosmology->sigma8, needed});
    }
    if (cosmology->sigma8 == 0)
        sb_settle_real(&job->step->settings, &cosmology->sigma8, DEFAULT_SIGMA8);
    struct sb_spectrum spectrum = sb_fitted_spectrum(cosmology);
    if (!(spectrum.amplitude > 0 && isfinite(spectrum.amplitude)))
        sb_refuse(
            "--omega-b: Eisenstein and Hu's fit fails with so many baryons; give --power-spectrum");
    return spectrum;
}

void sb_complete_linear_density(struct sb_job *job, struct sb_linear_options *given,
                                struct sb_linear_density *linear)
{
    if (!linear->input) {
        linear->spectrum = make_spectrum(job, given, sb_k_range_of(linear, false));
        return;
    }
    if (linear->box_len == 0)
        sb_settle_real(&job->step->settings, &linear->box_len, recorded_length(linear->input));
    sb_take_default(job, linear->input, "hubble", "hubble");
    sb_take_default(job, linear->input, "omega_m", "omega-m");
    sb_take_default(job, linear->input, "omega_b", "omega-b");
    check_baryons(&given->cosmology);
}

void sb_warn_of_idle_linear_options(struct sb_job *job, const struct sb_linear_options *given,
                                    const struct sb_linear_density *linear)
{
    const char *why = given->density ? "with --density, which is used as it is"
                                     : "on the table of --power-spectrum, only on the built-in fit";
    if (given->density || given->power_spectrum) {
        sb_warn_of_idle(job, "n-s", why);
        sb_warn_of_idle(job, "t-cmb", why);
    }
    if (given->power_spectrum)
        sb_warn_of_idle(job, "omega-b", why);
    else
        sb_warn_of_idle(job, "power-units", "without --power-spectrum");
    if (given->density)
        sb_warn_of_idle(job, "seed", why);
    if (!linear->input || sb_input_channels(linear->input) == 0)
        sb_warn_of_idle_argument(job, "channel",
                                 "unless --density is a TIFF, PNG or OME-Zarr image");
}

/* A table has no primordial index, and a given density has only what it records. */
static void record_spectrum(struct sb_job *job, const struct sb_linear_density *linear,
                            const struct sb_cosmology *cosmology)
{
    double sigma8 = cosmology->sigma8, n_s = linear->spectrum.table ? NAN : cosmology->n_s;
    if (linear->input) {
        sigma8 = sb_input_positive(linear->input, "sigma8");
        n_s = sb_input_real(linear->input, "n_s");
    } else if (sigma8 == 0) {
        sigma8 = sb_table_sigma8(&linear->spectrum, cosmology->hubble);
    }
    if (sigma8 > 0)
        sb_record_real(job, "sigma8", sigma8);
    if (isfinite(n_s))
        sb_record_real(job, "n_s", n_s);
}

void sb_record_linear_density(struct sb_job *job, const struct sb_cosmology *cosmology,
                              const struct sb_linear_density *linear)
{
    sb_record_universe(job, linear->box_len, cosmology);
    record_spectrum(job, linear, cosmology);
    if (linear->input)
        sb_carry_seed(job, linear->input);
    else
        sb_output_set_numbers(job->output, "/", "seed", SB_UINT64, &linear->seed, 1);
}

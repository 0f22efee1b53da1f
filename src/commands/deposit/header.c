/* SWIFT records its units in /Units. Those units have no factor of h, and the velocities are
 * peculiar velocities. Gadget and the codes derived from it record their units in /Parameters,
 * /Header or /Units. Their unit of length is divided by h, as in Mpc/h, and their velocities are
 * divided by the square root of the scale factor. */
#include "src/commands/deposit/header.h"

#include <math.h>

#include "src/commands/deposit/deposit.h"
#include "src/io/input_attributes.h"
#include "src/methods/cosmology/background.h"

static const double CM_PER_MPC = 3.0856775814913673e24, CM_PER_KM = 1e5;

#define SWIFT_LENGTH "/Units/Unit length in cgs (U_L)"
#define SWIFT_TIME "/Units/Unit time in cgs (U_t)"

/* The first of the attributes that is one number, or NaN. */
#define FIRST_OF(input, ...) first_of(input, (const char *const[]){__VA_ARGS__, NULL})
#define OF_GADGET(input, name) FIRST_OF(input, "/Parameters/" name, "/Header/" name, "/Units/" name)

static double first_of(const struct sb_input *input, const char *const *names)
{
    double value = NAN;
    for (; *names && isnan(value); names++)
        value = sb_input_real(input, *names);
    return value;
}

static double or_else(double value, double other)
{
    return isnan(value) ? other : value;
}

static double option_or(const struct sb_job *job, const double *field, double recorded)
{
    return sb_given(&job->step->settings, field) ? *field : recorded;
}

static double require(const struct sb_input *input, double value, const char *what,
                      const char *option)
{
    if (!(value > 0 && isfinite(value)))
        sb_refuse("%s: the snapshot does not record %s; give %s", sb_input_name(input), what,
                  option);
    return value;
}

/* Codes round the parsec differently, and all mean the same unit. */
static double without_rounding(double unit)
{
    double power = pow(10, round(log10(unit)));
    return fabs(unit / power - 1) < 1e-4 ? power : unit;
}

static double gadget_length(const struct sb_input *input)
{
    return without_rounding(OF_GADGET(input, "UnitLength_in_cm") / CM_PER_MPC);
}

static double gadget_speed(const struct sb_input *input)
{
    return OF_GADGET(input, "UnitVelocity_in_cm_per_s") / CM_PER_KM;
}

/* The h by which lengths are divided. */
static double unit_hubble(const struct sb_job *job, const struct sb_input *input)
{
    const struct sb_deposit_options *opt = job->step->options;
    return option_or(job, &opt->hubble,
                     FIRST_OF(input, "/Cosmology/h", "/Parameters/HubbleParam",
                              "/Header/HubbleParam", "hubble"));
}

/* Gadget-4 can work without h in its units. Its HubbleParam is then 1, and its Hubble is H0. This
 * is the h that such a file hides in Hubble, and 1 for any other file. */
static double hubble_in_rate(const struct sb_input *input)
{
    double in_100 = without_rounding(sb_input_real(input, "/Parameters/Hubble") *
                                     gadget_speed(input) / gadget_length(input) / 100);
    return in_100 > 0 ? in_100 : 1;
}

static double true_hubble(const struct sb_job *job, const struct sb_input *input)
{
    const struct sb_deposit_options *opt = job->step->options;
    return option_or(job, &opt->hubble, unit_hubble(job, input) * hubble_in_rate(input));
}

static double length_in_mpc(const struct sb_job *job, const struct sb_input *input)
{
    const struct sb_deposit_options *opt = job->step->options;
    enum sb_length_unit unit = opt->length_unit;
    double length = unit == SB_KPC || unit == SB_KPC_OVER_H ? 1e-3 : 1;
    double exponent = unit == SB_MPC_OVER_H || unit == SB_KPC_OVER_H ? -1 : 0;
    if (unit == SB_LENGTH_AS_RECORDED && sb_input_says(input, SWIFT_LENGTH, NULL)) {
        length = without_rounding(sb_input_real(input, SWIFT_LENGTH) / CM_PER_MPC);
        exponent = or_else(sb_input_real(input, "h-scale exponent"), 0);
    } else if (unit == SB_LENGTH_AS_RECORDED) {
        length = gadget_length(input);
        bool has_no_h =
            sb_input_real(input, "/Parameters/HubbleParam") == 1 && hubble_in_rate(input) != 1;
        exponent = has_no_h ? 0 : -1;
    }
    require(input, length, "its unit of length", "--length-unit");
    if (exponent == 0)
        return length;
    return length * pow(require(input, unit_hubble(job, input), "h", "--hubble"), exponent);
}

static double box_size(const struct sb_input *input)
{
    double sides[3];
    int count = sb_input_reals(input, "/Header/BoxSize", sides, SB_LENGTH(sides));
    if (count == 0 || !(sides[0] > 0 && isfinite(sides[0])))
        sb_refuse("%s: the snapshot has no positive /Header/BoxSize, and so no periodic box",
                  sb_input_name(input));
    bool is_cube = or_else(sb_input_real(input, "/Header/Dimension"), 3) == 3;
    for (int axis = 1; axis < count; axis++)
        is_cube &= fabs(sides[axis] / sides[0] - 1) < 1e-12;
    if (!is_cube)
        sb_refuse("%s: the snapshot's box is not a cube, and deposit needs one",
                  sb_input_name(input));
    return sides[0];
}

static bool is_cosmological(const struct sb_input *input)
{
    return FIRST_OF(input, "/Cosmology/Cosmological run", "/Parameters/ComovingIntegrationOn") != 0;
}

struct sb_header sb_read_snapshot_header(const struct sb_job *job, const struct sb_input *positions)
{
    const struct sb_deposit_options *opt = job->step->options;
    struct sb_header header = {
        box_size(positions), length_in_mpc(job, positions), NAN, NAN, NAN, NAN};
    if (is_cosmological(positions)) {
        header.redshift = FIRST_OF(positions, "/Header/Redshift", "/Cosmology/Redshift");
        header.hubble = true_hubble(job, positions);
        header.omega_m = FIRST_OF(positions, "/Cosmology/Omega_m", "/Parameters/Omega0",
                                  "/Header/Omega0", "omega_m");
        header.omega_b = FIRST_OF(positions, "/Cosmology/Omega_b", "/Parameters/OmegaBaryon",
                                  "/Header/OmegaBaryon", "omega_b");
    }
    header.redshift = option_or(job, &opt->redshift, header.redshift);
    header.hubble = option_or(job, &opt->hubble, header.hubble);
    header.omega_m = option_or(job, &opt->omega_m, header.omega_m);
    return header;
}

/* SWIFT records H itself, with all that its neutrinos and radiation add. */
static double expansion_of(const struct sb_job *job, const struct sb_header *header,
                           const struct sb_input *input)
{
    const struct sb_deposit_options *opt = job->step->options;
    const struct sb_settings *settings = &job->step->settings;
    double recorded = sb_input_real(input, "/Cosmology/H [internal units]") /
                      sb_input_real(input, "/Cosmology/H0 [internal units]");
    bool has_own_matter = sb_given(settings, &opt->omega_m);
    if (recorded > 0 && !has_own_matter && !sb_given(settings, &opt->redshift) &&
        !sb_given(settings, &opt->w0) && !sb_given(settings, &opt->wa))
        return recorded;
    double omega_m = require(input, header->omega_m, "its density of matter", "--omega-m");
    double omega_lambda = FIRST_OF(input, "/Cosmology/Omega_lambda", "/Parameters/OmegaLambda",
                                   "/Header/OmegaLambda");
    if (has_own_matter)
        omega_lambda = 1 - omega_m;
    if (isnan(omega_lambda))
        require(input, NAN, "its density of dark energy", "--omega-m, for a flat universe");
    struct sb_expansion expansion = {
        omega_m,
        option_or(job, &opt->w0, or_else(FIRST_OF(input, "/Cosmology/w_0", "w0"), -1)),
        option_or(job, &opt->wa, or_else(FIRST_OF(input, "/Cosmology/w_a", "wa"), 0)),
        .omega_k = 1 - omega_m - omega_lambda,
    };
    return sb_relative_hubble(expansion, 1 / (1 + header->redshift));
}

/* The peculiar velocity in km/s that a stored 1 stands for. */
static double speed_in_km_per_s(const struct sb_job *job, const struct sb_input *input, double a)
{
    const struct sb_deposit_options *opt = job->step->options;
    if (opt->velocity_unit != SB_VELOCITY_AS_RECORDED)
        return opt->velocity_unit == SB_GADGET_VELOCITY ? sqrt(a) : 1;
    double speed = gadget_speed(input) * sqrt(a);
    if (sb_input_says(input, SWIFT_LENGTH, NULL))
        speed = without_rounding(sb_input_real(input, SWIFT_LENGTH) /
                                 sb_input_real(input, SWIFT_TIME) / CM_PER_KM) *
                pow(a, or_else(sb_input_real(input, "a-scale exponent"), 0));
    return require(input, speed, "its unit of velocity", "--velocity-unit");
}

double sb_redshift_space_shift(const struct sb_job *job, const struct sb_header *header,
                               const struct sb_input *velocities)
{
    double a = 1 / require(velocities, 1 + header->redshift, "a redshift", "--redshift");
    double speed = speed_in_km_per_s(job, velocities, a);
    double today = 100 * require(velocities, header->hubble, "h", "--hubble");
    double expansion = expansion_of(job, header, velocities);
    if (!(expansion > 0 && isfinite(expansion)))
        sb_refuse("%s: the snapshot's cosmology has no rate of expansion at redshift %g; check its "
                  "cosmological parameters",
                  sb_input_name(velocities), header->redshift);
    return speed / (a * today * expansion);
}

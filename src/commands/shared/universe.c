#include "src/commands/shared/universe.h"

#include "src/base/error.h"
#include "src/io/input_attributes.h"
#include "src/run/attributes.h"

const char *const sb_ics_field_names[] = {
    "hires_density",  "lowres_density", "lowres_vx",     "lowres_vy", "lowres_vz", "lowres_vx_2LPT",
    "lowres_vy_2LPT", "lowres_vz_2LPT", "deltak",        "hires_vx",  "hires_vy",  "hires_vz",
    "hires_vx_2LPT",  "hires_vy_2LPT",  "hires_vz_2LPT", "lowres",    "hires",     NULL,
};

void sb_record_universe(struct sb_job *job, double box_len, const struct sb_cosmology *cosmology)
{
    sb_record_real(job, "box_len", box_len);
    sb_output_set_text(job->output, "/", "length_unit", "Mpc");
    sb_record_real(job, "hubble", cosmology->hubble);
    sb_record_real(job, "omega_m", cosmology->omega_m);
    if (cosmology->omega_b > 0)
        sb_record_real(job, "omega_b", cosmology->omega_b);
}

void sb_require_mpc(const struct sb_input *input, const char *cure)
{
    if (sb_input_says(input, "length_unit", NULL) && !sb_input_says(input, "length_unit", "Mpc"))
        sb_refuse("%s: its attribute length_unit is not Mpc; %s", sb_input_name(input), cure);
}

static double required_attribute(const struct sb_input *input, const char *name, double most)
{
    double value = sb_input_positive(input, name);
    if (value == 0 || value > most)
        sb_refuse("%s: has no attribute %s such as ics writes; 'splitbox ics --density' makes "
                  "initial conditions from a density of your own",
                  sb_input_name(input), name);
    return value;
}

void sb_read_universe(const struct sb_input *input, double *box_len, struct sb_cosmology *cosmology)
{
    sb_require_mpc(input, "convert its box_len and its displacements");
    *box_len = required_attribute(input, "box_len", 1e30);
    cosmology->hubble = required_attribute(input, "hubble", 2);
    cosmology->omega_m = required_attribute(input, "omega_m", 1);
    cosmology->omega_b = sb_input_positive(input, "omega_b");
}

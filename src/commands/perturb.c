/* splitbox perturb: the density and velocity at a redshift, from initial conditions. */
#include "src/cosmology/perturb.h"

#include <stdlib.h>

#include "mpi/world.h"
#include "src/bench/cosmology.h"
#include "src/commands/command.h"
#include "src/cosmology/universe.h"
#include "src/io/array_file.h"
#include "src/job/boxes.h"

struct options {
    struct sb_reals redshift;
    int64_t lpt;
    enum sb_transport transport;
};

#define FIELD(name) offsetof(struct options, name)

static const struct sb_option options[] = {
    {"redshift", SB_REALS, FIELD(redshift), "Z[,Z...]", .high = SB_INITIAL_REDSHIFT,
     .required = true, .help = "Several redshifts read the input once, and add a leading axis."},
    {"lpt", SB_INTEGER, FIELD(lpt), "1|2", .least = 1, .most = 2,
     .help = "The order of the displacements. Default: what the file has."},
    SB_TRANSPORT_OPTION(FIELD(transport)),
    {0},
};

enum { DENSITY, VELOCITY, DATASETS };

struct source {
    struct sb_job *job;
    struct sb_input *fields[SB_ICS_FIELDS];
};

static void require_field(const char *path, enum sb_ics_field field)
{
    if (!sb_file_has_array(path, sb_ics_field_names[field]))
        sb_refuse("%s: has no /%s; make it with 'splitbox ics%s' and without --fields", path,
                  sb_ics_field_names[field], field >= SB_SECOND_ORDER ? " --lpt 2" : "");
}

static void check_file(const struct sb_step *step, const char *path)
{
    (void)step;
    require_field(path, SB_HIRES_DENSITY);
    for (int axis = 0; axis < 3; axis++)
        require_field(path, SB_FIRST_ORDER + axis);
}

static void open_field(struct source *source, const char *path, enum sb_ics_field field,
                       int64_t cells[3])
{
    require_field(path, field);
    char *location = sb_format("%s:/%s", path, sb_ics_field_names[field]);
    sb_job_own(source->job, location, free);
    sb_agree();
    struct sb_input *input = source->fields[field] =
        sb_open_named_input(source->job, location, NULL);
    sb_require_real(source->job, input);

    const struct sb_shape *shape = sb_input_shape(input);
    for (int axis = 0; axis < 3; axis++) {
        if (shape->axes != 3 || (cells[axis] && cells[axis] != shape->length[axis]) ||
            shape->length[axis] > SB_LONGEST_SIDE)
            sb_refuse("%s: is %s, which does not suit the other fields", location,
                      sb_shape_text(shape).text);
        cells[axis] = shape->length[axis];
    }
}

static struct sb_particles open_particles(struct source *source)
{
    struct sb_job *job = source->job;
    struct options *opt = job->step->options;
    struct sb_location location = sb_locate(job->step->inputs[0]);
    const char *path = location.path;
    sb_job_own(job, location.path, free);
    if (location.dataset)
        sb_refuse("%s: perturb takes the whole file; leave out ':%s'", path, location.dataset);

    struct sb_particles particles = {0};
    open_field(source, path, SB_HIRES_DENSITY, particles.hires);
    if (!opt->lpt)
        opt->lpt =
            sb_true_on_all(sb_file_has_array(path, sb_ics_field_names[SB_SECOND_ORDER])) ? 2 : 1;
    particles.second_order = opt->lpt == 2;
    for (int i = 0; i < 3 * opt->lpt; i++)
        open_field(source, path, SB_FIRST_ORDER + i, particles.lowres);
    const int64_t *hires = particles.hires, *lowres = particles.lowres;
    if (lowres[0] > hires[0] || hires[1] * lowres[0] != lowres[1] * hires[0] ||
        hires[2] * lowres[0] != lowres[2] * hires[0])
        sb_refuse("%s: its low-resolution fields are not coarser in one ratio on all axes", path);

    sb_recall_universe(source->fields[SB_HIRES_DENSITY], &particles.box_len, &particles.cosmology);
    return particles;
}

static void read_block(void *context, enum sb_ics_field field, struct sb_block block,
                       int64_t horizon)
{
    const struct source *source = context;
    sb_read_finite(source->job, source->fields[field], block, horizon,
                   (struct sb_number){SB_SINGLE}, 1.0 / sb_world()->ranks);
}

static void run(struct sb_job *job)
{
    const struct options *opt = job->step->options;
    struct source source = {job};
    struct sb_particles particles = open_particles(&source);
    struct sb_perturb *perturb = sb_plan_perturb(job, &particles, opt->transport);

    const struct sb_reals *redshifts = &opt->redshift;
    struct sb_shape shape = {redshifts->count > 1, {redshifts->count}};
    for (int axis = 0; axis < 3; axis++)
        shape.length[shape.axes++] = particles.lowres[axis];
    const struct sb_dataset datasets[DATASETS] = {
        [DENSITY] = {"density", shape, SB_FLOAT32},
        [VELOCITY] = {"velocity_z", shape, SB_FLOAT32, "Mpc/s"},
    };
    if (!sb_begin_output(job, datasets, DATASETS))
        return;
    sb_record_universe(job, particles.box_len, &particles.cosmology);
    sb_pass_on_seed(job, source.fields[SB_HIRES_DENSITY]);
    sb_output_set_numbers(job->output, "/", "redshift", SB_FLOAT64, redshifts->values,
                          redshifts->count);

    sb_load_particles(perturb, (struct sb_particle_source){read_block, &source});
    for (int i = 0; i < redshifts->count; i++) {
        int64_t offset = i * sb_product(particles.lowres, 3);
        struct sb_box *box = sb_perturb_density(perturb, redshifts->values[i]);
        sb_write_box(job, box, job->output, DENSITY, offset);
        sb_perturb_velocity(perturb, redshifts->values[i]);
        sb_write_box(job, box, job->output, VELOCITY, offset);
    }
}

static void bench(struct sb_job *job, struct sb_bench *bench)
{
    const struct options *opt = job->step->options;
    const struct sb_shape *shape = sb_bench_shape(job, bench, 1024);
    struct sb_particles particles = {
        .box_len = (double)shape->length[0] / 2,
        .cosmology = {.hubble = 0.7, .omega_m = 0.3},
        .second_order = opt->lpt == 2,
    };
    for (int axis = 0; axis < 3; axis++) {
        if (shape->axes != 3 || shape->length[axis] % 4 != 0 ||
            shape->length[axis] > SB_LONGEST_SIDE)
            sb_refuse("--shape: needs three multiples of 4, the particles along each axis");
        particles.hires[axis] = shape->length[axis];
        particles.lowres[axis] = shape->length[axis] / 4;
    }
    sb_bench_perturb(job, bench, &particles, opt->redshift.count ? opt->redshift.values[0] : 8,
                     opt->transport);
}

const struct sb_command sb_perturb_command = {
    .name = "perturb",
    .summary = "The density and velocity at a redshift, from ics.",
    .usage = "ICS.h5 --redshift Z[,Z...] -o OUT.h5 [options]",
    .description = "Moves the high-resolution cells of an ics output as 21cmFAST does, and writes\n"
                   "/density and /velocity_z on the low-resolution grid.\n",
    .inputs = 1,
    .lacks = {"select", "channel"},
    .options = options,
    .options_bytes = sizeof(struct options),
    .check_file = check_file,
    .run = run,
    .bench = bench,
};

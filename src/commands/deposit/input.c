#include "src/commands/deposit/input.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/deposit/extent.h"
#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/second_queues.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/cli/indexes.h"
#include "src/commands/deposit/deposit.h"
#include "src/io/array_file.h"
#include "src/io/base/slice.h"
#include "src/io/input_attributes.h"
#include "src/io/input_read.h"
#include "src/io/input_selection.h"
#include "src/io/input_table.h"
#include "src/io/snapshot.h"
#include "src/run/array/arrays.h"
#include "src/run/inputs.h"

enum { WEIGHTS_AT_ONCE = 1 << 16 };

/* So far from the box, a double no longer tells where in a cell a particle is. */
static const double MOST_BOXES_AWAY = 1e6;

static const int64_t widths[SB_PARTICLE_FIELDS] = {3, 3, 1};

static const struct sb_wanted_column coordinates[] = {
    {"x", "x px rx posx xpos"}, {"y", "y py ry posy ypos"}, {"z", "z pz rz posz zpos"}, {0}};

/* Opening */

static struct sb_input *open_field(struct sb_job *job, const struct sb_particle_input *input,
                                   enum sb_particle_field field, const char *location)
{
    const struct sb_input *positions = input->fields[SB_POSITIONS];
    struct sb_input *opened = sb_open_array(job, location, NULL);
    sb_require_real(job, opened);
    sb_input_select_alike(opened, positions, field == SB_WEIGHTS);
    const struct sb_shape *shape = sb_input_shape(opened);
    bool is_list = field == SB_WEIGHTS && shape->axes == 2 && shape->length[0] == 1;
    if (shape->axes == 0 || shape->length[is_list] != input->count ||
        sb_shape_size(shape) != input->count * widths[field])
        sb_refuse("%s: is %s, and needs %s for each of the %" PRId64 " particles of %s%s",
                  sb_input_name(opened), sb_shape_text(shape).text,
                  field == SB_WEIGHTS ? "one weight" : "a velocity", input->count,
                  sb_input_name(positions),
                  field == SB_WEIGHTS && shape->axes == 2 && shape->length[0] == input->count
                      ? "; 'splitbox convert --select :,K' saves its column K"
                      : "");
    return sb_list_input(job, location, opened);
}

/* The location of another dataset of the same particles, or NULL. */
static const char *find_sibling(struct sb_job *job, struct sb_snapshot snapshot, const char *name)
{
    char *location = sb_format("%s:/PartType%d/%s", snapshot.path, snapshot.type, name);
    sb_own(&job->owner, location, free);
    bool is_absent = job->world->rank > 0 ||
                     !sb_file_has_array(snapshot.path, location + strlen(snapshot.path) + 1);
    sb_agree();
    return sb_true_on_all(is_absent) ? NULL : location;
}

static void open_masses(struct sb_job *job, struct sb_particle_input *input,
                        struct sb_snapshot snapshot)
{
    const struct sb_input *positions = input->fields[SB_POSITIONS];
    const char *location = find_sibling(job, snapshot, "Masses");
    double table[SB_MOST_TYPES] = {0};
    sb_input_reals(positions, "/Header/MassTable", table, SB_MOST_TYPES);
    if (location)
        input->fields[SB_WEIGHTS] = open_field(job, input, SB_WEIGHTS, location);
    else if (!(table[snapshot.type] > 0))
        sb_warn(&job->report, "%s: the snapshot records no masses, so all particles weigh the same",
                sb_input_name(positions));
}

static void warn_of_other_types(struct sb_job *job, const struct sb_input *positions, int own)
{
    int64_t totals[SB_MOST_TYPES];
    struct sb_text others = {""};
    for (int type = 0, types = sb_count_particles(positions, totals); type < types; type++) {
        if (type != own && totals[type] > 0)
            sb_append(&others, "%s%" PRId64 " of type %d", *others.text ? ", " : "", totals[type],
                      type);
    }
    if (*others.text)
        sb_warn(&job->report, "%s: only the particles of type %d are deposited, and not the %s",
                sb_input_name(positions), own, others.text);
}

/* The list ends in NULL. */
static void warn_of_unused(struct sb_job *job, const char *const *options, const char *reason)
{
    const struct sb_deposit_options *opt = job->step->options;
    for (; *options; options++) {
        bool is_auto =
            strcmp(*options, "velocity-unit") == 0 && opt->velocity_unit == SB_VELOCITY_AS_RECORDED;
        if (sb_settings_find(&job->step->settings, *options)->given && !is_auto)
            sb_warn(&job->report, "--%s is not used, since %s", *options, reason);
    }
}

static void open_snapshot(struct sb_job *job, struct sb_particle_input *input,
                          struct sb_snapshot snapshot)
{
    struct sb_deposit_options *opt = job->step->options;
    const struct sb_input *positions = input->fields[SB_POSITIONS];
    input->header = sb_read_snapshot_header(job, positions);
    double box_len = input->header.box_size * input->header.mpc;
    if (opt->box_len > 0 && fabs(opt->box_len / box_len - 1) > 1e-5)
        sb_refuse("--box-len: the box of %s is %.9g Mpc long; leave the option out",
                  sb_input_name(positions), box_len);
    if (!(box_len >= 1e-30 && box_len <= 1e30))
        sb_refuse("%s: the snapshot's units make its box %g Mpc long", sb_input_name(positions),
                  box_len);
    sb_settle_real(&job->step->settings, &opt->box_len, box_len);
    warn_of_other_types(job, positions, snapshot.type);
    if (!opt->weights)
        open_masses(job, input, snapshot);
    if (!opt->redshift_space) {
        warn_of_unused(job, (const char *const[]){"velocity-unit", "w0", "wa", NULL},
                       "--redshift-space is not given");
        return;
    }
    const char *location = find_sibling(job, snapshot, "Velocities");
    if (!location)
        sb_refuse("--redshift-space: %s has no /PartType%d/Velocities", snapshot.path,
                  snapshot.type);
    input->fields[SB_VELOCITIES] = open_field(job, input, SB_VELOCITIES, location);
    input->shift =
        sb_redshift_space_shift(job, &input->header, input->fields[SB_VELOCITIES]) / box_len;
}

static void open_catalogue(struct sb_job *job, struct sb_particle_input *input)
{
    static const char *const for_snapshots[] = {
        "velocity-unit", "redshift", "hubble", "omega-m", "w0", "wa", NULL};
    struct sb_deposit_options *opt = job->step->options;
    const struct sb_input *positions = input->fields[SB_POSITIONS];
    if (opt->redshift_space)
        sb_refuse("--redshift-space: needs the velocities of a snapshot, and %s is a catalogue",
                  sb_input_name(positions));
    warn_of_unused(job, for_snapshots, "the input is not a snapshot");
    sb_take_default(job, positions, "box_len", "box-len");
    if (!(opt->box_len > 0))
        sb_refuse("%s: records no box; give --box-len, in the unit of the positions",
                  sb_input_name(positions));
    input->header = (struct sb_header){opt->box_len, NAN, NAN, NAN, NAN, NAN};
}

/* A text table may name its columns in another order than x, y, z. */
static void sort_coordinates(struct sb_job *job, struct sb_input *positions)
{
    struct sb_text warnings = sb_input_sort_columns(positions, coordinates);
    for (char *rest = warnings.text; *rest;)
        sb_warn(&job->report, "%s: %s", sb_input_name(positions), strsep(&rest, "\n"));
}

struct sb_particle_input sb_open_particle_input(struct sb_job *job)
{
    const struct sb_deposit_options *opt = job->step->options;
    struct sb_input *positions = sb_open_input(job, 0);
    sb_require_real(job, positions);
    const struct sb_shape *shape = sb_input_shape(positions);
    if (shape->axes != 2 || shape->length[1] != widths[SB_POSITIONS])
        sb_refuse("%s: is %s, and deposit needs a row of x, y and z for each particle%s",
                  sb_input_name(positions), sb_shape_text(shape).text,
                  shape->axes != 2        ? ""
                  : shape->length[0] == 3 ? "; 'splitbox convert --axes 1,0' transposes it"
                  : shape->length[1] > 3  ? "; --select :,0:3 takes the first three columns"
                                          : "");
    sort_coordinates(job, positions);
    struct sb_snapshot snapshot = sb_snapshot_of(sb_index_of(job->step, job->step->inputs[0]));
    struct sb_particle_input input = {{positions}, shape->length[0], snapshot.path != NULL};
    if (input.is_snapshot && strcmp(strrchr(snapshot.dataset, '/'), "/Coordinates") != 0)
        sb_refuse("%s: is not the Coordinates of a snapshot; name a dataset such as "
                  "/PartType1/Coordinates",
                  sb_input_name(positions));
    if (input.is_snapshot)
        open_snapshot(job, &input, snapshot);
    else
        open_catalogue(job, &input);
    if (opt->weights)
        input.fields[SB_WEIGHTS] = open_field(job, &input, SB_WEIGHTS, opt->weights);
    if (input.fields[SB_WEIGHTS])
        sb_claim_host_memory(&job->resources,
                             sb_min(input.count, WEIGHTS_AT_ONCE) * (int64_t)sizeof(double),
                             "summing the weights");
    return input;
}

static struct sb_number number_of(const struct sb_input *field)
{
    return (struct sb_number){sb_elements[sb_input_element(field)].precision, false};
}

static int64_t field_bytes(const struct sb_particle_input *input, enum sb_particle_field field)
{
    return input->fields[field] ? widths[field] * sb_number_bytes(number_of(input->fields[field]))
                                : 0;
}

int64_t sb_particle_bytes(const struct sb_particle_input *input)
{
    int64_t bytes = 0;
    for (enum sb_particle_field field = 0; field < SB_PARTICLE_FIELDS; field++)
        bytes += field_bytes(input, field);
    return bytes;
}

/* Reading */

static struct sb_range own_share(const struct sb_job *job, const struct sb_particle_input *input)
{
    return sb_share(input->count, job->world->rank, job->world->ranks);
}

/* The masses that an earlier step holds on the GPU are usually all equal. They then need not pass
 * through the host. This returns their value, or else NaN. It borrows the memory of a batch. */
static double common_weight_on_gpu(const struct sb_input *field, struct sb_range share,
                                   const struct sb_grid_deposit *deposit)
{
    const struct sb_device *home = sb_deposit_home(deposit);
    struct sb_number number = number_of(field);
    if (home->is_host || share.count == 0 || !sb_input_is_on_gpu(field, sb_element_of(number)))
        return NAN;
    int64_t most = sb_min(share.count, sb_largest_batch(deposit));
    void *weights = sb_device_allocate(home, most * sb_number_bytes(number));
    void *scratch = sb_device_allocate(home, SB_EXTENT_SCRATCH_BYTES);
    struct sb_subarray whole = sb_whole_array(sb_input_shape(field));
    struct sb_extent extent = {INFINITY, -INFINITY};
    bool are_equal = true;
    for (int64_t done = 0; done < share.count && are_equal; done += most) {
        struct sb_range some = {share.first + done, sb_min(most, share.count - done)};
        sb_input_read_to_gpu(field, &whole, some, weights);
        sb_extend(home, &extent, (struct sb_reals_at){weights, number.precision}, some.count,
                  scratch);
        are_equal = extent.lowest == extent.highest &&
                    isfinite(sb_largest_on_gpu(number, weights, some.count));
        sb_serve();
    }
    sb_device_release(home, scratch);
    sb_device_release(home, weights);
    return are_equal ? extent.lowest : NAN;
}

static void tally_on_host(struct sb_job *job, struct sb_input *field, struct sb_range share,
                          struct sb_weight_tally *tally)
{
    double *weights = sb_own_memory(&job->owner, &sb_cpu,
                                    sb_min(share.count, WEIGHTS_AT_ONCE) * (int64_t)sizeof(double));
    for (int64_t done = 0; done < share.count && !sb_is_asked_to_stop(); done += WEIGHTS_AT_ONCE) {
        struct sb_range some = {share.first + done, sb_min(WEIGHTS_AT_ONCE, share.count - done)};
        sb_input_read(field, some, share.first + share.count, SB_FLOAT64, weights);
        sb_input_require_finite(field, some, (struct sb_number){SB_DOUBLE, false}, weights);
        sb_tally_weights(tally, weights, some.count);
        sb_serve();
    }
}

struct sb_weight_sums sb_weigh_particles(struct sb_job *job, const struct sb_particle_input *input,
                                         const struct sb_grid_deposit *deposit)
{
    struct sb_input *field = input->fields[SB_WEIGHTS];
    if (!field || sb_is_dry_run(job))
        return sb_unit_weights(input->count);
    double start = sb_now();
    struct sb_range share = own_share(job, input);
    struct sb_weight_tally *tally = sb_new_weight_tally();
    sb_own(&job->owner, tally, free);
    double common = common_weight_on_gpu(field, share, deposit);
    if (isnan(common))
        tally_on_host(job, field, share, tally);
    else
        sb_tally_equal_weights(tally, common, share.count);
    sb_stop_if_asked();
    struct sb_weight_sums sums = sb_sum_weights(tally);
    sb_count_early_reading(&job->report, start);

    if (sums.of_moduli != 0 && !(sums.of_moduli > 1e-250 && sums.of_moduli < 1e250))
        sb_refuse("%s: the weights are too %s to be added; scale them", sb_input_name(field),
                  sums.of_moduli > 1 ? "large" : "small");
    if (!(sums.sum > 1e-5 * sums.of_moduli))
        sb_refuse("%s: the weights add up to %g%s, so there is no mean density to divide by",
                  sb_input_name(field), sums.sum,
                  sums.sum > 0 ? ", which is almost 0 compared with the individual weights" : "");
    if (sums.least < sb_least_weight(deposit, &sums))
        sb_warn(
            &job->report,
            "%s: some weights are below %.2g, and may be lost to rounding, since the total is %.6g",
            sb_input_name(field), 2 * sb_least_weight(deposit, &sums), sums.of_moduli);
    return sums;
}

struct reader {
    struct sb_report *report;
    const struct sb_particle_input *input;
    struct sb_staging staging;
    struct sb_reals_at batch[SB_PARTICLE_FIELDS];
    struct sb_extent extents[SB_PARTICLE_FIELDS]; /* Of what this rank has read. */
    void *scratch;
    int ranks;
};

static void load_field(struct reader *reader, enum sb_particle_field field, struct sb_range rows)
{
    const struct sb_particle_input *input = reader->input;
    struct sb_input *source = input->fields[field];
    struct sb_number number = number_of(source);
    int64_t width = widths[field];
    struct sb_array array = {
        {input->count, 1, width},
        sb_number_bytes(number),
        sb_dense_region(rows, (struct sb_range){0, 1}, (struct sb_range){0, width}),
        (char *)reader->batch[field].data,
        .batch = 1,
    };
    struct sb_transfer load = sb_begin_load(&array, &reader->staging);
    for (struct sb_block block;
         sb_read_next_block(reader->report, &load, source, number, 1.0 / reader->ranks, &block);)
        continue;
    if (field == SB_WEIGHTS)
        return;
    struct sb_extent *extent = &reader->extents[field];
    sb_extend(reader->staging.device, extent, reader->batch[field], rows.count * width,
              reader->scratch);
    double largest = fmax(-extent->lowest, extent->highest);
    double boxes =
        field == SB_POSITIONS ? largest / input->header.box_size : largest * input->shift;
    if (boxes > MOST_BOXES_AWAY)
        sb_refuse("%s: has a value of size %g, which puts a particle %.2g boxes away; check the "
                  "units and the length of the box",
                  sb_input_name(source), largest, boxes);
}

/* The box may have been given, or recorded, in another unit than the positions. */
static void warn_of_extent(const struct reader *reader)
{
    enum { ENOUGH_TO_FILL = 1000 };
    const struct sb_particle_input *input = reader->input;
    double lowest = -sb_most_of_all(-reader->extents[SB_POSITIONS].lowest);
    double highest = sb_most_of_all(reader->extents[SB_POSITIONS].highest);
    double boxes = (highest - lowest) / input->header.box_size;
    if (boxes > 1.05 || (input->count >= ENOUGH_TO_FILL && boxes < 0.85))
        sb_warn(reader->report,
                "%s: its positions run from %g to %g, %s a box of length %g; check %s",
                sb_input_name(input->fields[SB_POSITIONS]), lowest, highest,
                boxes > 1 ? "and are wrapped into" : "and fill only a part of",
                input->header.box_size, input->is_snapshot ? "its /Header/BoxSize" : "--box-len");
}

void sb_stream_particles(struct sb_job *job, struct sb_particle_input input,
                         const struct sb_weight_sums *weights, struct sb_grid_deposit *deposit)
{
    const struct sb_deposit_options *opt = job->step->options;
    struct reader reader = {&job->report, &input, sb_open_deposit(deposit),
                            .ranks = job->world->ranks};
    reader.scratch = sb_own_memory(&job->owner, reader.staging.device, SB_EXTENT_SCRATCH_BYTES);
    int64_t most = sb_largest_batch(deposit);
    if (weights->are_equal)
        input.fields[SB_WEIGHTS] = NULL;
    for (enum sb_particle_field field = 0; field < SB_PARTICLE_FIELDS; field++) {
        reader.extents[field] = (struct sb_extent){INFINITY, -INFINITY};
        if (input.fields[field])
            reader.batch[field] =
                (struct sb_reals_at){sb_own_memory(&job->owner, reader.staging.device,
                                                   most * field_bytes(&input, field)),
                                     number_of(input.fields[field]).precision};
    }
    const struct sb_particle_batch batch = {
        reader.batch[SB_POSITIONS], reader.batch[SB_VELOCITIES], reader.batch[SB_WEIGHTS],
        (double)opt->dim / input.header.box_size, (double)opt->dim * input.shift};

    sb_begin_deposit(deposit, weights);
    for (struct sb_range left = own_share(job, &input); !sb_true_on_all(left.count == 0);) {
        struct sb_range rows = {left.first, sb_min(most, left.count)};
        left = (struct sb_range){left.first + rows.count, left.count - rows.count};
        reader.staging.later_planes = left.count;
        /* The last batch may still be spreading, and that is no time of reading. */
        sb_device_finish(reader.staging.device);
        double start = sb_now();
        for (enum sb_particle_field field = 0; field < SB_PARTICLE_FIELDS; field++) {
            if (input.fields[field] && rows.count > 0)
                load_field(&reader, field, rows);
        }
        sb_stop_if_asked();
        job->report.seconds[SB_READING] += sb_now() - start;
        sb_deposit_batch(deposit, &batch, rows.count);
    }
    warn_of_extent(&reader);
}

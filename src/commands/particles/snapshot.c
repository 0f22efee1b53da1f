#include "src/commands/particles/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/stop.h"
#include "src/cli/command.h"
#include "src/commands/particles/headers.h"
#include "src/run/array/arrays.h"
#include "src/run/attributes.h"
#include "src/run/outputs.h"

static const char ENDING[] = ".hdf5", FIRST[] = ".0";

static bool ends_in(const char *path, size_t length, const char *ending)
{
    size_t tail = strlen(ending);
    return length >= tail && strncmp(path + length - tail, ending, tail) == 0;
}

/* The length of the name that Gadget-4 is given. It adds a file's number and the ending itself. */
static int stem_length(const char *path)
{
    size_t length = strlen(path);
    const char *const endings[] = {ENDING, ".h5", FIRST};
    for (int i = 0; i < SB_LENGTH(endings); i++)
        length -= ends_in(path, length, endings[i]) ? strlen(endings[i]) : 0;
    return (int)length;
}

static char *name_file(const char *path, int file)
{
    return file == SB_WHOLE_SET ? sb_format("%.*s%s", stem_length(path), path, ENDING)
                                : sb_format("%.*s.%d%s", stem_length(path), path, file, ENDING);
}

char *sb_name_snapshot_part(const struct sb_step *step, int part)
{
    int64_t files = ((const struct sb_particles_options *)step->options)->files;
    return files > 1 && part < files ? name_file(step->common.output, part) : NULL;
}

/* Returns how many of the datasets the format has. */
static int describe_datasets(enum sb_snapshot_format format, int64_t count,
                             struct sb_dataset datasets[SB_PARTICLE_PROPERTIES])
{
    struct sb_shape vectors = {2, {count, 3}}, numbers = {1, {count}};
    bool is_gadget = format == SB_FOR_GADGET;
    datasets[SB_POSITIONS] = (struct sb_dataset){"PartType1/Coordinates", vectors, SB_FLOAT64,
                                                 is_gadget ? "Mpc/h" : "Mpc"};
    datasets[SB_VELOCITIES] = (struct sb_dataset){"PartType1/Velocities", vectors, SB_FLOAT32,
                                                  is_gadget ? "sqrt(a) km/s" : "km/s"};
    datasets[SB_IDENTIFIERS] = (struct sb_dataset){"PartType1/ParticleIDs", numbers, SB_UINT64};
    datasets[SB_MASSES] = (struct sb_dataset){"PartType1/Masses", numbers, SB_FLOAT32, "1e10 Msun"};
    return sb_stored_properties(format);
}

static struct sb_range particles_in(const struct sb_snapshot_files *snapshot, int file)
{
    return sb_share(snapshot->particles, file, snapshot->count);
}

/* An older snapshot of the same name may have had more files. */
static void warn_of_old_files(struct sb_job *job, int files)
{
    const char *path = job->step->common.output;
    char *old = name_file(path, files > 1 ? files : 0);
    if (job->world->rank == 0 && strcmp(old, path) != 0 && access(old, F_OK) == 0)
        sb_warn(&job->report,
                "%s: is not a part of the new snapshot, but may be taken for one; "
                "move or remove the older files",
                old);
    free(old);
}

/* The summary gives the datasets of the whole set, in place of those of its first file. */
static void list_set(struct sb_job *job, const struct sb_particles_options *opt, int64_t particles)
{
    const char *path = job->step->common.output;
    struct sb_dataset datasets[SB_PARTICLE_PROPERTIES];
    int count = describe_datasets(opt->format, particles, datasets);
    job->report.outputs = (struct sb_text){""};
    for (int i = 0; i < count; i++) {
        struct sb_text name = {""};
        sb_append(&name, "%.*s.{0..%" PRId64 "}%s:/%s", stem_length(path), path, opt->files - 1,
                  ENDING, datasets[i].name);
        sb_list_array(&job->report.outputs, name.text, &datasets[i].shape,
                      sb_elements[datasets[i].element].name);
    }
}

void sb_begin_snapshot(struct sb_job *job, const struct sb_particles_options *opt,
                       struct sb_snapshot_files *snapshot)
{
    bool is_held = job->step->common.temporary;
    int files = is_held ? 1 : (int)opt->files;
    *snapshot = (struct sb_snapshot_files){sb_is_dry_run(job) ? 1 : files,
                                           .particles = sb_product(opt->linear.cells, 3),
                                           .scales = sb_snapshot_scales(opt)};
    if (files > snapshot->particles)
        sb_refuse("--files %d: is more than the %" PRId64 " particles", files, snapshot->particles);
    if (!is_held)
        warn_of_old_files(job, files);
    struct sb_dataset datasets[SB_PARTICLE_PROPERTIES];
    for (int file = 1; file < snapshot->count; file++) {
        int count = describe_datasets(opt->format, particles_in(snapshot, file).count, datasets);
        snapshot->files[file] = sb_begin_further_file(job, file, datasets, count);
    }
    sb_begin_output(job, datasets,
                    describe_datasets(opt->format, particles_in(snapshot, 0).count, datasets));
    snapshot->files[0] = job->output;
    if (files > 1)
        list_set(job, opt, snapshot->particles);
    sb_record_linear_density(job, &opt->given.cosmology, &opt->linear);
    sb_output_set_integer(job->output, "/", "dim", opt->dim);
    sb_record_real(job, "redshift", opt->redshift);
    sb_record_real(job, "w0", opt->w0);
    sb_record_real(job, "wa", opt->wa);
    for (int file = 0; file < snapshot->count; file++)
        sb_write_snapshot_header(snapshot->files[file], opt, snapshot->count,
                                 particles_in(snapshot, file).count);
}

/* Writes the part of a block that belongs in this file. If any term of the displacement has
 * overflowed, the velocities show it. */
static void write_part(struct sb_report *report, const struct sb_snapshot_files *snapshot, int file,
                       enum sb_particle_property property, struct sb_particle_block block,
                       struct sb_box *box)
{
    struct sb_range held = particles_in(snapshot, file);
    int64_t first = sb_max(held.first, block.particles.first);
    int64_t end = sb_min(held.first + held.count, block.particles.first + block.particles.count);
    if (first >= end)
        return;
    const struct sb_dataset *dataset = sb_output_dataset(snapshot->files[file], property);
    int64_t each = sb_shape_size(&dataset->shape) / held.count, count = each * (end - first);
    int64_t bytes = sb_dataset_element_bytes(dataset);
    struct sb_array part = {
        .shape = {1, 1, each * held.count},
        .element_bytes = bytes,
        .region = {{0, 0, each * (first - held.first)}, {1, 1, count}, {count, count, 1}},
        .data = (char *)block.data + (first - block.particles.first) * each * bytes,
        .batch = 1,
    };
    struct sb_staging staging = sb_box_staging(box);
    struct sb_transfer store = sb_begin_store(&part, &staging);
    sb_write_blocks(report, &store, snapshot->files[file], property, sb_box_share(box),
                    property == SB_VELOCITIES ? SB_FINITE_VALUES : SB_ANY_VALUES);
}

void sb_write_snapshot(struct sb_job *job, const struct sb_snapshot_files *snapshot,
                       const struct sb_lpt *lpt)
{
    for (int property = 0; property < job->output->count; property++) {
        struct sb_particle_block block = {0};
        while (!sb_is_asked_to_stop() &&
               sb_next_particles(lpt, &snapshot->scales, property, &block)) {
            for (int file = 0; file < snapshot->count; file++)
                write_part(&job->report, snapshot, file, property, block, sb_lpt_box(lpt));
        }
        sb_stop_if_asked();
    }
    sb_commit_further_files(job, snapshot->files + 1, snapshot->count - 1);
}

#include "src/commands/convert/attributes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/commands/convert/convert.h"
#include "src/commands/shared/spectrum_attributes.h"
#include "src/commands/shared/stack.h"
#include "src/commands/shared/universe.h"
#include "src/io/input_attributes.h"
#include "src/io/input_selection.h"
#include "src/io/snapshot.h"
#include "src/run/attributes.h"

/* Whether --axes leaves an axis where it is. */
static bool stays(const struct sb_step *step, int axis)
{
    const struct sb_reals *axes = &((const struct sb_convert_options *)step->options)->axes;
    return axes->count == 0 || ((int)axes->values[axis] + axes->count) % axes->count == axis;
}

/* Whether the last three axes of the output are those of a 3-D box, in any order. */
static bool keeps_boxes(const struct sb_step *step, const struct sb_input *input)
{
    int batch_axes = sb_input_shape(input)->axes - SB_MAX_DIMS;
    bool keeps = batch_axes >= 0 && sb_input_axes_kept(input, SB_MAX_DIMS) == SB_MAX_DIMS;
    for (int axis = 0; axis < batch_axes; axis++)
        keeps &= stays(step, axis);
    return keeps;
}

/* Whether the last `count` axes of the input are neither cut nor moved. */
static bool keeps_last_axes(const struct sb_step *step, const struct sb_input *input, int count)
{
    int axes = sb_input_shape(input)->axes;
    bool keeps = count <= axes && sb_input_has_all_of(input, count);
    for (int axis = axes - count; keeps && axis < axes; axis++)
        keeps = stays(step, axis);
    return keeps;
}

bool sb_keeps_transform(const struct sb_step *step, const struct sb_input *input)
{
    int dims = (int)fmin(sb_input_positive(input, "fft_dims"), SB_MAX_DIMS);
    return dims > 0 && keeps_last_axes(step, input, dims) &&
           sb_holds_attributes(sb_step_writer(step));
}

/* The box of a catalogue does not shrink with its rows, as that of a field does. So narrow arrays,
 * which could be either, need care. */
static bool may_be_catalogue(const struct sb_shape *shape)
{
    enum { MOST_COLUMNS = 32 };
    return shape->axes == 2 && shape->length[1] >= 3 && shape->length[1] <= MOST_COLUMNS;
}

/* Whole rows of three columns are taken for positions. Any other selection keeps the box only if a
 * field would have the same one. */
static bool carry_catalogue_box(struct sb_job *job, const struct sb_input *input)
{
    double box_len = sb_input_positive(input, "box_len");
    double of_field = sb_input_cell_size(input) * (double)sb_input_shape(input)->length[0];
    bool has_positions = sb_input_has_whole_rows(input) && sb_input_shape(input)->length[1] == 3;
    if (box_len == 0 || !(has_positions || fabs(of_field / box_len - 1) < 1e-12))
        return false;
    sb_record_real(job, "box_len", box_len);
    sb_copy_attribute(job, input, "/", "length_unit");
    return true;
}

/* Returns false if box_len has to be left out. It is the length of the box's first axis, so it
 * changes if --axes puts a longer or shorter axis there. */
static bool carry_grid(struct sb_job *job, const struct sb_input *input)
{
    const struct sb_step *step = job->step;
    const struct sb_shape *shape = sb_input_shape(input);
    double cell = sb_input_cell_size(input);
    bool has_cells = cell > 0 && sb_elements[sb_input_element(input)].kind != 'c';
    if (((const struct sb_convert_options *)step->options)->axes.count == 0) {
        if (step->common.select && may_be_catalogue(shape))
            return carry_catalogue_box(job, input);
        sb_carry_grid(job);
        return has_cells || !step->common.select;
    }
    if (!has_cells || !keeps_boxes(step, input) || step->common.voxel_size.count > 0)
        return false;
    sb_record_real(job, "box_len", cell * (double)shape->length[shape->axes - SB_MAX_DIMS]);
    sb_copy_attribute(job, input, "/", "length_unit");
    return true;
}

/* The attribute is one number, or lists a number for each box of a 4-D array. */
static void carry_for_each_box(struct sb_job *job, const struct sb_input *input, const char *name)
{
    double values[SB_MOST_REALS];
    int count = sb_input_selected_reals(input, name, values, SB_MOST_REALS);
    if (count > 1)
        sb_output_set_numbers(job->output, "/", name, SB_FLOAT64, values, count);
    else if (isfinite(sb_input_selected_real(input, name)))
        sb_record_real(job, name, sb_input_selected_real(input, name));
}

/* Shot noise belongs to a whole box. Redshift space has its line of sight along the last axis. */
static void carry_box(struct sb_job *job, const struct sb_input *input)
{
    if (!keeps_boxes(job->step, input))
        return;
    carry_for_each_box(job, input, "redshift");
    if (sb_input_has_all_of(input, SB_MAX_DIMS))
        carry_for_each_box(job, input, "shot_noise");
    if (sb_input_positive(input, "redshift_space") > 0 &&
        stays(job->step, sb_input_shape(input)->axes - 1))
        sb_output_set_integer(job->output, "/", "redshift_space", 1);
}

/* dic names the columns of its coefficients in `motions`. Those coefficients, and the kernels of
 * psf, are valid only for frames of `image_shape`. A part of the kernels may serve other frames. */
static void carry_motions(struct sb_job *job, const struct sb_input *input, const char *dataset)
{
    bool has_motions =
        sb_input_says(input, "motions", NULL) && keeps_last_axes(job->step, input, 1);
    if (has_motions)
        sb_copy_attribute(job, input, dataset, "motions");
    double shape[2];
    if ((has_motions || (!job->step->common.select && keeps_last_axes(job->step, input, 2))) &&
        sb_input_reals(input, "image_shape", shape, 2) == 2 && fmin(shape[0], shape[1]) >= 1 &&
        fmax(shape[0], shape[1]) <= INT32_MAX)
        sb_record_image_shape(job, (int64_t)shape[0], (int64_t)shape[1]);
}

/* Snapshots */

void sb_warn_of_snapshot_part(struct sb_job *job, const struct sb_input *input)
{
    int type = sb_particle_type(input);
    double files = sb_input_real(input, "/Header/NumFilesPerSnapshot");
    if (type < 0 || !(files > 1))
        return;
    int64_t totals[SB_MOST_TYPES] = {0};
    double own[SB_MOST_TYPES] = {0};
    sb_count_particles(input, totals);
    sb_input_reals(input, "/Header/NumPart_ThisFile", own, SB_MOST_TYPES);
    if (totals[type] == 0 || own[type] < (double)totals[type])
        sb_warn(&job->report,
                "%s: is in one of the %g files of a snapshot, and convert copies only the "
                "particles of that file",
                sb_input_name(input), files);
}

/* The side of a snapshot's box in the unit of its positions, or 0 if the box is no cube. The
 * box_len that `particles` records is in Mpc, whatever the unit of the positions is. */
static double snapshot_side(const struct sb_input *input)
{
    double sides[3] = {0};
    int count = sb_input_reals(input, "/Header/BoxSize", sides, SB_LENGTH(sides));
    bool is_cube = count > 0 && sides[0] > 0 && isfinite(sides[0]) &&
                   !(sb_input_real(input, "/Header/Dimension") < 3);
    for (int axis = 1; axis < count; axis++)
        is_cube &= fabs(sides[axis] / sides[0] - 1) < 1e-12;
    return is_cube ? sides[0] : 0;
}

/* Without their header, the positions of a snapshot are a catalogue to deposit. */
static void convert_positions(struct sb_job *job, const struct sb_input *input, int type)
{
    const struct sb_shape *shape = sb_input_shape(input);
    if (strcmp(strrchr(sb_input_name(input), '/'), "/Coordinates") != 0 || shape->axes != 2 ||
        shape->length[1] != 3 || !sb_input_has_whole_rows(input) || !stays(job->step, 0))
        return;
    double side = snapshot_side(input), masses[SB_MOST_TYPES] = {0};
    bool has_box = side > 0 && sb_holds_attributes(sb_step_writer(job->step));
    char *unit = sb_input_attribute(input, "units");
    if (has_box)
        sb_record_real(job, "box_len", side);
    if (has_box && unit)
        sb_output_set_text(job->output, "/", "length_unit", unit);

    struct sb_text changes = {""};
    if (!sb_input_says(input, "units", "Mpc"))
        sb_append(&changes, "leaves its lengths in %s and does not convert them to Mpc",
                  unit ? unit : "the snapshot's unit");
    free(unit);
    sb_input_reals(input, "/Header/MassTable", masses, SB_MOST_TYPES);
    if (!(masses[type] > 0) && !sb_input_says(input, "command", "particles"))
        sb_append(&changes, "%sneeds the masses as --weights", *changes.text ? ", and " : "");
    if (*changes.text)
        sb_warn(&job->report,
                "%s: has only the positions of a snapshot, so deposit %s; deposit can also read "
                "the snapshot itself",
                job->step->common.output, changes.text);
}

/* Warnings of lost attributes */

/* The tables of power and the particles of a snapshot only share a file with a box_len. */
static bool may_be_field(const struct sb_input *input)
{
    return sb_input_shape(input)->axes >= 2 && !sb_input_says(input, "command", "power") &&
           sb_particle_type(input) < 0;
}

static void list_if_present(struct sb_text *list, const struct sb_input *input, const char *name)
{
    if (sb_input_says(input, name, NULL))
        sb_append(list, "%s%s", *list->text ? ", " : "", name);
}

static void list_transform(struct sb_text *list, const struct sb_input *input)
{
    static const char *const names[] = {"fft_dims", "fft_norm", "fft_real", "fft_length"};
    for (int i = 0; i < SB_LENGTH(names); i++)
        list_if_present(list, input, names[i]);
}

/* Lists the attributes in whose absence a command takes a default without a word. A command that
 * lacks another one, such as sample_rate or the box_len of a catalogue, asks for it. */
static struct sb_text list_defaults(const struct sb_input *input)
{
    static const char *const of_boxes[] = {"shot_noise", "hubble", "omega_m", "omega_b"};
    struct sb_text list = {""};
    const struct sb_shape *shape = sb_input_shape(input);
    bool is_field = may_be_field(input) && !(shape->axes == 2 && shape->length[1] == 3);
    if (sb_input_says(input, "units", SB_SPECTRUM_UNITS))
        list_if_present(&list, input, "units");
    else if (is_field)
        list_if_present(&list, input, "box_len");
    for (int i = 0; i < SB_LENGTH(of_boxes) && is_field && shape->axes >= SB_MAX_DIMS; i++)
        list_if_present(&list, input, of_boxes[i]);
    list_transform(&list, input);
    return list;
}

void sb_convert_attributes(struct sb_job *job, const char *dataset)
{
    const struct sb_input *input = job->first_input;
    const char *path = job->step->common.output;
    int type = sb_particle_type(input);
    sb_warn_of_snapshot_part(job, input);
    if (type >= 0)
        convert_positions(job, input, type);
    if (!sb_holds_attributes(sb_step_writer(job->step))) {
        struct sb_text lost = list_defaults(input);
        if (*lost.text)
            sb_warn(&job->report,
                    "%s: cannot hold these attributes of %s, which later commands use: %s; an .h5 "
                    "or .zarr output keeps them",
                    path, sb_input_name(input), lost.text);
        return;
    }
    struct sb_text lost = {""};
    sb_copy_attribute(job, input, dataset, "units");
    if (type < 0 && !carry_grid(job, input) && may_be_field(input))
        list_if_present(&lost, input, "box_len");
    double rate = ((const struct sb_convert_options *)job->step->options)->sample_rate;
    if (rate > 0)
        sb_record_real(job, "sample_rate", rate);
    carry_box(job, input);
    carry_motions(job, input, dataset);
    if (sb_keeps_transform(job->step, input))
        sb_carry_transform(job, input, dataset);
    else
        list_transform(&lost, input);
    if (*lost.text)
        sb_warn(&job->report,
                "%s: leaves out these attributes of %s, which later commands use, because they may "
                "not hold after --select or --axes: %s",
                path, sb_input_name(input), lost.text);
}

#include "src/commands/power/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/cli/indexes.h"
#include "src/io/base/units.h"
#include "src/io/input_attributes.h"
#include "src/io/input_geometry.h"
#include "src/io/input_selection.h"
#include "src/io/snapshot.h"
#include "src/run/inputs.h"
#include "src/run/voxel_options.h"

/* An array of three columns with this many rows is hardly an image. */
enum { CATALOGUE_ROWS = 100 };

/* A length that was stored in single precision still counts as the same. */
static const double SAME_LENGTH = 1e-6, SAME_VOXEL_SIZE = 1e-3;

static void require_same_lengths(const struct sb_input *first, const struct sb_input *second,
                                 int dims)
{
    double cells[] = {sb_input_item_cell_size(first, dims), sb_input_item_cell_size(second, dims)};
    if (cells[0] > 0 && cells[1] > 0 && fabs(cells[1] / cells[0] - 1) > SAME_LENGTH)
        sb_refuse("--cross: the grids differ: by their box_len, %s has cells of %.7g and %s has "
                  "cells of %.7g",
                  sb_input_name(first), cells[0], sb_input_name(second), cells[1]);
    char *unit = sb_input_attribute(first, "length_unit");
    bool differs = unit && sb_input_says(second, "length_unit", NULL) &&
                   !sb_input_says(second, "length_unit", unit);
    free(unit);
    if (differs)
        sb_refuse("--cross: the grids differ: %s and %s do not have the same length_unit",
                  sb_input_name(first), sb_input_name(second));
}

/* Other letters are no proof of another grid, since a stack's z is often called t. */
static bool is_reordered(const char *axes, const char *other)
{
    return strcmp(axes, other) != 0 && !axes[strspn(axes, other)] && !other[strspn(other, axes)];
}

static void require_same_voxels(const struct sb_input *first, const struct sb_input *second,
                                int dims)
{
    struct sb_geometry ours = sb_input_geometry(first), theirs = sb_input_geometry(second);
    if (is_reordered(ours.axes, theirs.axes))
        sb_refuse("--cross: the grids differ: %s has the axes %s and %s has %s; 'splitbox convert "
                  "--axes' reorders them",
                  sb_input_name(first), ours.axes, sb_input_name(second), theirs.axes);
    bool units_match = !*ours.unit || !*theirs.unit || sb_change_unit(&theirs, ours.unit);
    int axes = sb_input_shape(first)->axes;
    for (int axis = axes - dims; axis < axes; axis++) {
        double size = ours.voxel_size[axis], other = theirs.voxel_size[axis];
        if (!(size > 0 && other > 0))
            continue;
        if (!units_match)
            sb_refuse("--cross: the grids differ: %s has voxels in %s and %s has voxels in %s",
                      sb_input_name(first), ours.unit, sb_input_name(second), theirs.unit);
        if (fabs(other / size - 1) > SAME_VOXEL_SIZE)
            sb_refuse("--cross: the grids differ: along axis %d, %s has voxels of %g and %s has "
                      "voxels of %g",
                      axis, sb_input_name(first), size, sb_input_name(second), other);
    }
}

static double settle_cell(struct sb_step *step, const struct sb_input *input,
                          const struct sb_problem *problem)
{
    struct sb_power_options *opt = step->options;
    double first_axis = (double)problem->length[0];
    if (opt->box_len > 0)
        return opt->box_len / first_axis;
    double cell = sb_input_item_cell_size(input, problem->dims);
    if (cell < 0)
        sb_refuse("--select: its steps differ from axis to axis, and power needs square cells");
    if (cell == 0 && sb_input_says(input, "box_len", NULL))
        sb_refuse("%s: its attribute box_len is not one positive number; give --box-len",
                  sb_input_name(input));
    cell = cell > 0 ? cell : 1;
    sb_settle_real(&step->settings, &opt->box_len, cell * first_axis);
    return cell;
}

static bool is_whole_box(const struct sb_power_fields *fields, int index)
{
    return fields->problem.dims == 3 && sb_input_has_all_of(fields->inputs[index], 3);
}

/* Shot noise is a volume, so it follows a --box-len that differs from the recorded one. */
static double shot_noise_of(const struct sb_power_fields *fields, int index)
{
    const struct sb_input *input = fields->inputs[index];
    double noise = sb_input_selected_real(input, "shot_noise"), cell = sb_input_cell_size(input);
    if (!is_whole_box(fields, index) || !(noise >= 0 && isfinite(noise)))
        return NAN;
    return cell > 0 ? noise * pow(fields->cell / cell, 3) : noise;
}

static void choose_subtraction(struct sb_power_fields *fields)
{
    for (int i = 0; i < fields->count; i++) {
        const struct sb_input *input = fields->inputs[i];
        if (!isnan(fields->shot_noise[i]))
            fields->subtracted[i] = fields->shot_noise[i];
        else if (sb_input_says(input, "shot_noise", NULL))
            sb_refuse("--subtract-shot-noise: the attribute shot_noise of %s %s",
                      sb_input_name(input),
                      is_whole_box(fields, i) ? "is not one number of 0 or more"
                                              : "is valid only for its whole 3-D box");
    }
    if (isnan(fields->shot_noise[0]) && isnan(fields->shot_noise[1]))
        sb_refuse("--subtract-shot-noise: %s has no attribute shot_noise, such as deposit writes%s",
                  sb_input_name(fields->inputs[0]),
                  fields->count > 1 ? ", and neither has the input of --cross" : "");
}

static void warn_of_catalogue(struct sb_job *job, const struct sb_input *input)
{
    const struct sb_shape *shape = sb_input_shape(input);
    if (shape->axes == 2 && shape->length[1] == 3 && shape->length[0] >= CATALOGUE_ROWS)
        sb_warn(&job->report,
                "%s: is %s, and is measured as a field; if it is a catalogue of positions, make a "
                "density of it with 'splitbox deposit' first",
                sb_input_name(input), sb_shape_text(shape).text);
}

static void refuse_particles(struct sb_step *step, const char *location)
{
    struct sb_snapshot snapshot = sb_snapshot_of(sb_share_index(step, location));
    if (snapshot.path && strcmp(strrchr(snapshot.dataset, '/'), "/Coordinates") == 0)
        sb_refuse(
            "%s: is a snapshot of particles, and power needs a field on a grid; make one with "
            "'splitbox deposit %s --dim N -o density.h5'",
            location, location);
}

struct sb_power_fields sb_open_power_fields(struct sb_job *job, struct sb_power_options *opt)
{
    refuse_particles(job->step, job->step->inputs[0]);
    if (opt->cross)
        refuse_particles(job->step, opt->cross);
    struct sb_input *first = sb_open_input(job, 0), *second = NULL;
    sb_require_real(job, first);
    struct sb_problem problem =
        sb_describe_power(opt, sb_input_shape(first),
                          sb_elements[sb_input_element(first)].precision, sb_input_name(first));
    const struct sb_input *length_source = first;
    if (opt->cross) {
        second = sb_open_same_shape_input(job, "--cross", opt->cross, first);
        require_same_lengths(first, second, problem.dims);
        require_same_voxels(first, second, problem.dims);
        if (sb_elements[sb_input_element(second)].precision == SB_DOUBLE)
            problem.precision = SB_DOUBLE;
        if (!sb_input_says(first, "box_len", NULL))
            length_source = second;
    }
    struct sb_power_fields fields = {
        second ? 2 : 1, {first, second}, problem, .shot_noise = {NAN, NAN}};
    fields.cell = settle_cell(job->step, length_source, &problem);
    double recorded = sb_input_item_cell_size(length_source, problem.dims);
    fields.length_source = fabs(fields.cell / recorded - 1) < 1e-9 ? length_source : NULL;
    for (int i = 0; i < fields.count; i++)
        fields.shot_noise[i] = shot_noise_of(&fields, i);
    if (opt->subtract_shot_noise)
        choose_subtraction(&fields);

    warn_of_catalogue(job, first);
    sb_expect_space(job, first, problem.dims);
    sb_warn_of_uneven_voxels(job, first, problem.dims, "each shell mixes different wavelengths");
    return fields;
}

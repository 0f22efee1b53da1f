/* splitbox shift: moves each frame or volume by any fraction of a pixel. */
#include "src/commands/shift.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/io/input_attributes.h"
#include "src/io/input_read.h"
#include "src/run/finite.h"
#include "src/run/inputs.h"
#include "src/run/resources.h"

#define FIELD(name) offsetof(struct sb_shift_options, name)

static const char *const interpolations[] = {"linear", "cubic", NULL};

static const struct sb_option options[] = {
    {"dx", SB_REAL, FIELD(by[0]), "DX", .low = -1e9, .high = 1e9,
     .help = "Move every frame to the right by DX pixels. Default: 0."},
    {"dy", SB_REAL, FIELD(by[1]), "DY", .low = -1e9, .high = 1e9,
     .help = "Move every frame down by DY pixels. Default: 0."},
    {"dz", SB_REAL, FIELD(by[2]), "DZ", .low = -1e9, .high = 1e9,
     .help = "With --dims 3: move every volume by DZ slices, towards higher z. Default: 0."},
    {"shifts", SB_ARRAY, FIELD(shifts), "TABLE",
     .help = "A table of shifts, with one row 'dx dy' for each frame, or 'dx dy dz' for each "
             "volume. Default: none."},
    {"undo", SB_ARRAY, FIELD(undo), "DIC.h5",
     .help = "Remove the drift in x and y that is recorded in this output of dic. Default: none."},
    {"interp", SB_CHOICE, FIELD(interp), .choices = interpolations,
     .help =
         "How to interpolate between pixels. linear is SciPy's order 1, and cubic is its order 3."},
    SB_IMAGE_DIMS_OPTION(FIELD(dims)),
    {0},
};

bool sb_has_one_shift(const struct sb_step *step)
{
    const struct sb_shift_options *opt = step->options;
    return sb_given(&step->settings, &opt->by[0]) || sb_given(&step->settings, &opt->by[1]) ||
           sb_given(&step->settings, &opt->by[2]);
}

void sb_check_shift_along_z(const struct sb_step *step)
{
    const struct sb_shift_options *opt = step->options;
    if (opt->dims != 3 && sb_given(&step->settings, &opt->by[2]))
        sb_refuse("--dz: needs --dims 3");
}

static void check(const struct sb_step *step)
{
    const struct sb_shift_options *opt = step->options;
    sb_check_shift_along_z(step);
    if (opt->dims == 3 && opt->undo)
        sb_refuse("--undo: dic measures frames and not volumes; leave out --dims 3 to move each "
                  "slice, or give a row for each volume to --shifts");
    if (sb_has_one_shift(step) + (opt->shifts != NULL) + (opt->undo != NULL) != 1)
        sb_refuse("%s: needs either %s", step->origin,
                  opt->dims == 3 ? "--dx, --dy and --dz, or --shifts TABLE"
                                 : "--dx and --dy, or --shifts TABLE, or --undo DIC.h5");
}

static const double *read_shifts(struct sb_job *job, const char *location,
                                 const struct sb_stack *stack)
{
    static const struct sb_wanted_column of_frames[] = {
        {"dx", SB_NAMES_OF_X, "pixels", SB_LENGTH_UNITS},
        {"dy", SB_NAMES_OF_Y, "pixels", SB_LENGTH_UNITS},
        {0},
    };
    static const struct sb_wanted_column of_volumes[] = {
        {"dx", SB_NAMES_OF_X, "voxels", SB_LENGTH_UNITS},
        {"dy", SB_NAMES_OF_Y, "voxels", SB_LENGTH_UNITS},
        {"dz", SB_NAMES_OF_Z, "voxels", SB_LENGTH_UNITS},
        {0},
    };
    bool has_volumes = stack->dims == 3;
    struct sb_input *table = sb_open_columns(job, location, has_volumes ? of_volumes : of_frames);
    const struct sb_shape *shape = sb_input_shape(table);
    sb_require_real(job, table);
    if (shape->axes == 0 || shape->length[shape->axes - 1] != stack->dims ||
        sb_shape_size(shape) != stack->dims * sb_stack_items(stack))
        sb_refuse("--shifts: %s is %s, and %s needs %s of %s", sb_input_name(table),
                  sb_shape_text(shape).text, sb_input_name(stack->input),
                  sb_count_text(sb_stack_items(stack), "row").text,
                  has_volumes ? "dx, dy and dz, one for each volume"
                              : "dx and dy, one for each frame");
    sb_claim_host_memory(&job->resources, sb_shape_size(shape) * (int64_t)sizeof(double),
                         "the shifts");
    return sb_read_whole(&job->owner, &job->report, table, (struct sb_number){SB_DOUBLE, false});
}

/* Sets the columns of x and y, or -1, and lists the `others`. Returns how many have names. */
static int64_t find_columns(const struct sb_input *table, int64_t *columns, struct sb_text *others)
{
    char *names = sb_input_attribute(table, "motions"), *rest = names;
    int64_t count = 0;
    columns[0] = columns[1] = -1;
    for (const char *name; (name = strsep(&rest, ",")); count++) {
        if (strcmp(name, "x") == 0 || strcmp(name, "y") == 0)
            columns[*name == 'y'] = count;
        else
            sb_append(others, "%s%s", *others->text ? ", " : "", name);
    }
    free(names);
    return count;
}

static double *read_translations(struct sb_job *job, struct sb_input *table,
                                 const struct sb_stack *stack)
{
    const struct sb_shape *shape = sb_input_shape(table);
    const char *name = sb_input_name(table);
    struct sb_text others = {""};
    int64_t columns[2], width = find_columns(table, columns, &others);
    if (shape->axes != 2 || shape->length[1] != width)
        sb_refuse(
            "--undo: %s is not the coefficients of dic; a table of dx and dy goes to --shifts",
            name);
    if (columns[0] < 0 && columns[1] < 0)
        sb_refuse("--undo: %s has neither x nor y among its motions", name);
    if (shape->length[0] != stack->frames)
        sb_refuse("--undo: %s has %s, and %s has %" PRId64, name,
                  sb_count_text(shape->length[0], "frame").text, sb_input_name(stack->input),
                  stack->frames);
    sb_require_image_shape(table, "--undo", stack,
                           "; to measure on a part of the frames, give dic a --mask");
    if (*others.text)
        sb_warn(&job->report,
                "--undo: removes only the translation of the frames' centre; %s also has the "
                "motions %s, which stay in the frames",
                name, others.text);

    int64_t size = sb_shape_size(shape);
    sb_claim_host_memory(&job->resources, (size + 2 * stack->frames) * (int64_t)sizeof(double),
                         "the drift");
    double *all = sb_own_memory(&job->owner, &sb_cpu, size * (int64_t)sizeof *all);
    double *shifts =
        sb_own_memory(&job->owner, &sb_cpu, 2 * stack->frames * (int64_t)sizeof *shifts);
    sb_input_read(table, (struct sb_range){0, size}, size, SB_FLOAT64, all);
    for (int64_t i = 0; i < 2 * stack->frames; i++)
        shifts[i] = columns[i % 2] < 0 ? 0 : -all[i / 2 * width + columns[i % 2]];
    return shifts;
}

static bool is_known(const double *shift)
{
    return isfinite(shift[0]) && isfinite(shift[1]);
}

/* Gives the dx and dy of each frame that undo what dic has measured. A frame that dic has flagged
 * gets those of the last good one before it, or of the first good one, and a warning. */
static const double *read_drift(struct sb_job *job, const char *location,
                                const struct sb_stack *stack)
{
    struct sb_input *table = sb_open_named_input(job, location, NULL);
    sb_require_real(job, table);
    double *shifts = read_translations(job, table, stack);
    int64_t good = 0, flagged = 0;
    while (good < stack->frames && !is_known(shifts + 2 * good))
        good++;
    if (good == stack->frames)
        sb_refuse("--undo: dic has flagged every frame of %s", sb_input_name(table));
    sb_agree();

    for (int64_t frame = 0; frame < stack->frames; frame++) {
        if (is_known(shifts + 2 * frame)) {
            good = frame;
        } else {
            memcpy(shifts + 2 * frame, shifts + 2 * good, 2 * sizeof *shifts);
            flagged++;
        }
    }
    if (flagged > 0)
        sb_warn(&job->report,
                "--undo: dic has flagged %s; each is moved like the good one before it",
                sb_count_text(flagged, "frame").text);
    return shifts;
}

static bool moves_whole_pixels(const struct sb_stack_convolution *shift)
{
    int64_t count = shift->stack.dims * (shift->shift_step ? sb_stack_items(&shift->stack) : 1);
    for (int64_t i = 0; i < count; i++) {
        if (shift->shifts[i] != floor(shift->shifts[i]))
            return false;
    }
    return true;
}

static void run(struct sb_job *job)
{
    const struct sb_shift_options *opt = job->step->options;
    struct sb_stack_convolution shift = {sb_open_images(job, opt->dims), opt->interp,
                                         .shifts = opt->by};
    if (opt->shifts || opt->undo) {
        shift.shifts = opt->undo ? read_drift(job, opt->undo, &shift.stack)
                                 : read_shifts(job, opt->shifts, &shift.stack);
        shift.shift_step = shift.stack.dims;
    }
    if (opt->interp == SB_CUBIC && moves_whole_pixels(&shift))
        sb_warn(&job->report,
                "--interp: has no effect, since every shift is a whole number of pixels");
    sb_warn_of_axis_order(job, &shift.stack, "dz, dy and dx");
    struct sb_stream stream = sb_convolution_stream(&shift);
    if (opt->dims == 3)
        sb_fit_volume_stream(&job->resources, &stream);
    sb_write_filtered(job, &shift.stack, &stream, "shifted");
}

const struct sb_command sb_shift_command = {
    .name = "shift",
    .summary = "Moves each frame or volume by any fraction of a pixel.",
    .usage = "STACK (--dx DX --dy DY | --shifts TABLE | --undo DIC.h5) -o OUT.h5 [options]",
    .description = "Moves each frame as SciPy's shift does, and writes /shifted. The result at (y, "
                   "x) is the input at (y - dy, x - dx). The image is extended by repeating its "
                   "edge pixels. With --dims 3, volumes are moved along z as well.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_shift_options),
    .check = check,
    .run = run,
};

/* splitbox shift: moves each frame by any fraction of a pixel. */
#include "src/commands/shift.h"

#include <math.h>

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/table.h"
#include "src/methods/stacks/drift.h"
#include "src/run/tables.h"

#define FIELD(name) offsetof(struct sb_shift_options, name)

static const char *const interpolations[] = {"linear", "cubic", NULL};

static const struct sb_option options[] = {
    {"dx", SB_REAL, FIELD(by[0]), "DX", .low = -1e9, .high = 1e9,
     .help = "Move every frame to the right by so many pixels. Default: 0."},
    {"dy", SB_REAL, FIELD(by[1]), "DY", .low = -1e9, .high = 1e9,
     .help = "Move every frame down by so many pixels. Default: 0."},
    {"shifts", SB_ARRAY, FIELD(shifts), "TABLE",
     .help = "One row 'dx dy' for each frame, in pixels. Default: none."},
    {"undo", SB_ARRAY, FIELD(undo), "DIC.h5",
     .help = "Remove the drift that dic found as x and y. Default: none."},
    {"interp", SB_CHOICE, FIELD(interp), .choices = interpolations,
     .help = "SciPy's order 1 or 3."},
    {0},
};

bool sb_has_one_shift(const struct sb_step *step)
{
    const struct sb_shift_options *opt = step->options;
    return sb_given(&step->settings, &opt->by[0]) || sb_given(&step->settings, &opt->by[1]);
}

static void check(const struct sb_step *step)
{
    const struct sb_shift_options *opt = step->options;
    if (sb_has_one_shift(step) + (opt->shifts != NULL) + (opt->undo != NULL) != 1)
        sb_refuse("%s: needs either --dx and --dy, or --shifts TABLE, or --undo DIC.h5",
                  step->origin);
}

static const double *read_shifts(struct sb_job *job, const char *location,
                                 const struct sb_stack *stack)
{
    static const struct sb_wanted_column columns[] = {
        {"dx", SB_NAMES_OF_X, "pixels", SB_LENGTH_UNITS},
        {"dy", SB_NAMES_OF_Y, "pixels", SB_LENGTH_UNITS},
        {0},
    };
    struct sb_input *table = sb_open_columns(job, location, columns);
    const struct sb_shape *shape = sb_input_shape(table);
    sb_require_real(job, table);
    if (shape->axes == 0 || shape->length[shape->axes - 1] != 2 ||
        sb_shape_size(shape) != 2 * stack->frames)
        sb_refuse("--shifts: %s is %s, and %s needs %s of dx and dy, one for each frame",
                  sb_input_name(table), sb_shape_text(shape).text, sb_input_name(stack->input),
                  sb_count_text(stack->frames, "row").text);
    sb_claim_host_memory(job, sb_shape_size(shape) * (int64_t)sizeof(double), "the shifts");
    return sb_read_whole(job, table, (struct sb_number){SB_DOUBLE, false});
}

static bool moves_whole_pixels(const struct sb_convolution *shift)
{
    int64_t count = shift->shift_step ? 2 * shift->stack.frames : 2;
    for (int64_t i = 0; i < count; i++) {
        if (shift->shifts[i] != floor(shift->shifts[i]))
            return false;
    }
    return true;
}

static void run(struct sb_job *job)
{
    const struct sb_shift_options *opt = job->step->options;
    struct sb_convolution shift = {sb_open_stack(job), opt->interp, .shifts = opt->by};
    if (opt->shifts || opt->undo) {
        shift.shifts = opt->undo ? sb_read_drift(job, opt->undo, &shift.stack)
                                 : read_shifts(job, opt->shifts, &shift.stack);
        shift.shift_step = 2;
    }
    if (opt->interp == SB_CUBIC && moves_whole_pixels(&shift))
        sb_warn(job, "--interp: has no effect, since every shift is a whole number of pixels");
    struct sb_stream stream = sb_convolution_stream(&shift);
    sb_write_filtered(job, &shift.stack, &stream, "shifted");
}

const struct sb_command sb_shift_command = {
    .name = "shift",
    .summary = "Moves each frame by any fraction of a pixel.",
    .usage = "STACK (--dx DX --dy DY | --shifts TABLE | --undo DIC.h5) -o OUT.h5 [options]",
    .description =
        "Writes I(y - dy, x - dx), SciPy's shift of each frame, to /shifted. Pixels beyond\n"
        "the edge repeat the edge.\n",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_shift_options),
    .check = check,
    .run = run,
};

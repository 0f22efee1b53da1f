#include "src/methods/stacks/drift.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"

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

static double *read_shifts(struct sb_job *job, struct sb_input *table, const struct sb_stack *stack)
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
        sb_warn(job,
                "--undo: removes only the translation of the frames' centre; %s also has the "
                "motions %s, which stay in the frames",
                name, others.text);

    int64_t size = sb_shape_size(shape);
    sb_claim_host_memory(job, (size + 2 * stack->frames) * (int64_t)sizeof(double), "the drift");
    double *all = sb_job_allocate(job, &sb_cpu, size * (int64_t)sizeof *all);
    double *shifts = sb_job_allocate(job, &sb_cpu, 2 * stack->frames * (int64_t)sizeof *shifts);
    sb_input_read(table, (struct sb_range){0, size}, size, SB_FLOAT64, all);
    for (int64_t i = 0; i < 2 * stack->frames; i++)
        shifts[i] = columns[i % 2] < 0 ? 0 : -all[i / 2 * width + columns[i % 2]];
    return shifts;
}

static bool is_known(const double *shift)
{
    return isfinite(shift[0]) && isfinite(shift[1]);
}

const double *sb_read_drift(struct sb_job *job, const char *location, const struct sb_stack *stack)
{
    struct sb_input *table = sb_open_named_input(job, location, NULL);
    sb_require_real(job, table);
    double *shifts = read_shifts(job, table, stack);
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
        sb_warn(job, "--undo: dic has flagged %s; each is moved like the good one before it",
                sb_count_text(flagged, "frame").text);
    return shifts;
}

#include "src/commands/shared/box_options.h"

#include <inttypes.h>

const char *const sb_precision_names[] = {"single", "double", NULL};

void sb_check_box_step(const struct sb_step *step, const struct sb_distribution *distribution)
{
    sb_check_process_grid(&distribution->grid, sb_step_ranks(step));
}

struct sb_problem sb_problem_for(const struct sb_shape *shape, int64_t *dims, const char *name)
{
    if (shape->axes == 0)
        sb_refuse("%s: is a single number, which has no axis to transform", name);
    if (*dims > shape->axes)
        sb_refuse("--dims %d: %s has too few axes: it is %s", (int)*dims, name,
                  sb_shape_text(shape).text);
    if (!*dims)
        *dims = sb_min(shape->axes, SB_MAX_DIMS);

    int batch_axes = shape->axes - (int)*dims;
    struct sb_problem problem = {.dims = (int)*dims,
                                 .items = sb_product(shape->length, batch_axes)};
    for (int axis = 0; axis < problem.dims; axis++)
        problem.length[axis] = shape->length[batch_axes + axis];
    return problem;
}

void sb_suit_input(const struct sb_job *job, const struct sb_input *input, int64_t *dims,
                   enum sb_precision *precision)
{
    if (!*dims && sb_input_is_folder(input))
        *dims = sb_max(1, sb_input_shape(input)->axes - 1);
    if (!sb_given(&job->step->settings, precision))
        *precision = sb_elements[sb_input_element(input)].precision;
}

void sb_require_grid(const struct sb_problem *problem, const char *name)
{
    for (int axis = 0; axis < problem->dims; axis++) {
        if (problem->length[axis] >= SB_LONGEST_GRID_AXIS)
            sb_refuse("%s: has an axis of %" PRId64 ", and the limit is 2^30 - 1", name,
                      problem->length[axis]);
    }
}

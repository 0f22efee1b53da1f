#include "src/methods/distance/transform.h"

#include <inttypes.h>
#include <math.h>

#include "src/base/error.h"

/* A float holds every whole number up to the first, and stays far from overflow up to the second.
 */
static const double LARGEST_EXACT = 0x1p24, LARGEST_SAFE = 1e30;

/* The last pass stores no squares, and makes them in this precision only for near neighbours. */
static enum sb_precision precision_for(const struct sb_distance *distance)
{
    double stored = 0, most = 0;
    bool has_cubes = true;
    for (enum sb_image_axis axis = 0; axis < SB_IMAGE_AXES; axis++) {
        double steps = (double)sb_image_length(&distance->stack, axis) - 1;
        double kept = axis > sb_outer_axis(&distance->stack) ? steps : fmin(steps, SB_NEAR_STEPS);
        stored += kept * kept;
        most += distance->weights[axis] * steps * steps;
        has_cubes &= distance->weights[axis] == 1;
    }
    return (has_cubes && stored > LARGEST_EXACT) || most > LARGEST_SAFE ? SB_DOUBLE : SB_SINGLE;
}

struct sb_distance sb_describe_distance(struct sb_stack stack, const double sides[SB_IMAGE_AXES])
{
    double shortest = INFINITY;
    for (enum sb_image_axis axis = 0; axis < SB_IMAGE_AXES; axis++) {
        if (sb_image_length(&stack, axis) > 1)
            shortest = fmin(shortest, sides[axis]);
    }
    struct sb_distance distance = {stack, .scale = isinf(shortest) ? 1 : shortest};
    for (enum sb_image_axis axis = 0; axis < SB_IMAGE_AXES; axis++) {
        double ratio = sb_image_length(&stack, axis) > 1 ? sides[axis] / shortest : 1;
        distance.weights[axis] = ratio * ratio;
    }
    distance.precision = precision_for(&distance);
    return distance;
}

struct sb_distance_pass sb_pass_along(const struct sb_distance *distance, enum sb_image_axis axis,
                                      int64_t voxels)
{
    const struct sb_stack *stack = &distance->stack;
    int64_t length = sb_image_length(stack, axis), inner = 1;
    for (enum sb_image_axis later = axis + 1; later < SB_IMAGE_AXES; later++)
        inner *= sb_image_length(stack, later);
    return (struct sb_distance_pass){
        .outer = voxels / (length * inner),
        .inner = inner,
        .length = (int)length,
        .weight = distance->weights[axis],
        .precision = distance->precision,
        .is_first = axis == SB_X_AXIS,
        .image_precision = sb_elements[stack->element].precision,
        .foreground = distance->foreground,
        .is_last = axis == sb_outer_axis(stack),
        .scale = distance->scale,
    };
}

void sb_require_background(const struct sb_distance *distance, int64_t item, float result)
{
    if (!isinf(result))
        return;
    const struct sb_stack *stack = &distance->stack;
    struct sb_text which = {""}, rule = {""};
    if (sb_stack_items(stack) > 1)
        sb_append(&which, "%s %" PRId64 " ", stack->dims == 3 ? "volume" : "frame", item);
    if (distance->foreground.has_least)
        sb_append(&rule, "below %.9g", distance->foreground.least);
    else
        sb_append(&rule, "0");
    sb_refuse("%s: %shas no background to measure distances to, since none of its values is %s",
              stack->input ? sb_input_name(stack->input) : "bench", which.text, rule.text);
}

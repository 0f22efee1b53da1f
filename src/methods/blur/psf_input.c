#include "src/base/error.h"
#include "src/base/world.h"
#include "src/methods/blur/blur.h"

static void check_shape(const struct sb_input *input, const struct sb_stack *stack)
{
    const struct sb_shape *shape = sb_input_shape(input);
    const char *name = sb_input_name(input);
    if (shape->axes != 2 && shape->axes != 4)
        sb_refuse("--psf: %s is %s, and must be one kernel [y, x] or a grid of them [GY, GX, y, x]",
                  name, sb_shape_text(shape).text);
    sb_require_image_shape(input, "--psf", stack, "");
    const int64_t *taps = shape->length + shape->axes - 2;
    if (taps[0] % 2 == 0 || taps[1] % 2 == 0 || sb_max(taps[0], taps[1]) > SB_LARGEST_KERNEL)
        sb_refuse(
            "--psf: %s is %s, and a kernel's sides must be odd, to have a centre, and at most "
            "%d; 'splitbox psf --lens' centres any",
            name, sb_shape_text(shape).text, SB_LARGEST_KERNEL);
    if (shape->axes == 4 && (shape->length[0] > stack->rows || shape->length[1] > stack->columns))
        sb_refuse("--psf: %s is %s, which is more nodes than %s has pixels", name,
                  sb_shape_text(shape).text, sb_input_name(stack->input));
}

static void require_light(const struct sb_input *input, const float *kernels)
{
    bool has_light = false;
    for (int64_t i = 0, size = sb_shape_size(sb_input_shape(input)); i < size; i++) {
        if (kernels[i] < 0)
            sb_refuse("--psf: %s has a negative weight at %s, which Richardson-Lucy cannot take",
                      sb_input_name(input), sb_position_text(sb_input_shape(input), i).text);
        has_light |= kernels[i] > 0;
    }
    if (!has_light)
        sb_refuse("--psf: %s is empty: all its weights are 0", sb_input_name(input));
}

struct sb_psf sb_read_psf(struct sb_job *job, const char *location, const struct sb_stack *stack,
                          bool is_for_deblur)
{
    struct sb_input *input = sb_open_named_input(job, location, NULL);
    const struct sb_shape *shape = sb_input_shape(input);
    sb_require_real(job, input);
    check_shape(input, stack);
    sb_claim_host_memory(job, sb_shape_size(shape) * (int64_t)sizeof(float), "the kernels");
    const float *kernels = sb_read_whole(job, input, (struct sb_number){SB_SINGLE, false});
    if (is_for_deblur)
        require_light(input, kernels);
    sb_agree();

    bool is_grid = shape->axes == 4;
    const int64_t *taps = shape->length + shape->axes - 2;
    return (struct sb_psf){
        {(int)stack->rows, is_grid ? (int)shape->length[0] : 1, (int)taps[0]},
        {(int)stack->columns, is_grid ? (int)shape->length[1] : 1, (int)taps[1]},
        kernels,
    };
}

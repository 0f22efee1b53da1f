/* splitbox blur and deblur: `blur` convolves images with a point spread function, and `deblur`
 * undoes that. The function may vary over a 2-D image, but is the same throughout a volume. */
#include "src/commands/blur/blur.h"

#include <math.h>

#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/commands/blur/volumes.h"
#include "src/commands/shared/box_options.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/run/finite.h"
#include "src/run/idle.h"
#include "src/run/inputs.h"
#include "src/run/resources.h"

#define FIELD(name) offsetof(struct sb_blur_options, name)

static const char *const starts[] = {"flat", "input", NULL};

/* blur has all but the first three. */
static const struct sb_option options[] = {
    {"iterations", SB_INTEGER, FIELD(iterations), "N", .least = 1, .most = 1000000,
     .fallback = "30",
     .help = "The number of iterations. More iterations give more detail, and more noise."},
    {"start", SB_CHOICE, FIELD(start), .choices = starts,
     .help = "The first estimate: a uniform image, or the input itself. Starting from the input "
             "keeps its noise in the result."},
    {"background", SB_REAL, FIELD(background), "B", .high = 1e30,
     .help = "A level that was added after the blur, such as a camera's offset. Default: 0."},
    {"psf", SB_ARRAY, FIELD(psf), "PSF.h5", .required = true,
     .help = "The point spread function. For frames, give the output of psf, a grid of kernels "
             "[GY, GX, K, KX], or one kernel [K, KX]. For volumes, give one kernel [z, y, x]."},
    SB_IMAGE_DIMS_OPTION(FIELD(dims)),
    SB_DISTRIBUTION_OPTIONS(FIELD(distribution)),
    {0},
};

static void check_shape(const struct sb_input *input, const struct sb_stack *stack)
{
    const struct sb_shape *shape = sb_input_shape(input);
    const char *name = sb_input_name(input);
    if (shape->axes != 2 && shape->axes != 4)
        sb_refuse(
            "--psf: %s is %s, and must be one kernel [y, x] or a grid of them [GY, GX, y, x]%s",
            name, sb_shape_text(shape).text,
            shape->axes == 3 ? "; for a volume's kernel, give --dims 3" : "");
    sb_require_image_shape(input, "--psf", stack, "");
    const int64_t *taps = shape->length + shape->axes - 2;
    if (taps[0] % 2 == 0 || taps[1] % 2 == 0 || sb_max(taps[0], taps[1]) > SB_LARGEST_KERNEL)
        sb_refuse("--psf: %s is %s, and a kernel's sides must be odd, to have a centre, and at "
                  "most %d; 'splitbox psf --lens' can centre a kernel with even sides",
                  name, sb_shape_text(shape).text, SB_LARGEST_KERNEL);
    if (shape->axes == 4 && (shape->length[0] > stack->rows || shape->length[1] > stack->columns))
        sb_refuse("--psf: %s is %s, which is more nodes than %s has pixels; use a coarser grid of "
                  "kernels",
                  name, sb_shape_text(shape).text, sb_input_name(stack->input));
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

/* Reads the kernels that --psf names, which must suit the stack. */
static struct sb_psf read_psf(struct sb_job *job, const char *location,
                              const struct sb_stack *stack, bool is_for_deblur)
{
    struct sb_input *input = sb_open_named_input(job, location, NULL);
    const struct sb_shape *shape = sb_input_shape(input);
    sb_require_real(job, input);
    check_shape(input, stack);
    sb_claim_host_memory(&job->resources, sb_shape_size(shape) * (int64_t)sizeof(float),
                         "the kernels");
    const float *kernels =
        sb_read_whole(&job->owner, &job->report, input, (struct sb_number){SB_SINGLE, false});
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

static void check(const struct sb_step *step)
{
    const struct sb_blur_options *opt = step->options;
    if (opt->dims == 3)
        sb_check_box_step(step, &opt->distribution);
}

static void run(struct sb_job *job)
{
    const struct sb_blur_options *opt = job->step->options;
    const char *dataset = opt->iterations > 0 ? "deblurred" : "blurred";
    struct sb_stack stack = sb_open_images(job, opt->dims);
    if (stack.dims == 3) {
        sb_run_volume_blur(job, &stack, dataset);
        return;
    }
    sb_warn_of_idle_argument(job, "process-grid", "without --dims 3");
    sb_warn_of_idle_argument(job, "transport", "without --dims 3");
    struct sb_psf psf = read_psf(job, opt->psf, &stack, opt->iterations > 0);
    struct sb_blur *blur =
        sb_new_blur(job->resources.device, &job->owner, stack, psf, opt->iterations);
    blur->start = opt->start;
    blur->background = (float)opt->background;
    if (opt->iterations > 0 && fabs(log2(blur->brightest)) > 1)
        sb_warn(&job->report,
                "--psf: a kernel sums to %.3g and not to 1, so the result is divided by that",
                blur->brightest);
    struct sb_stream stream = sb_blur_stream(blur);
    sb_write_filtered(job, &stack, &stream, dataset);
}

const struct sb_command sb_blur_command = {
    .name = "blur",
    .summary = "Blurs frames or volumes with a point spread function.",
    .usage = "STACK --psf PSF.h5 -o OUT.h5 [options]",
    .description =
        "Blurs each frame with a grid of kernels, and writes /blurred. Each kernel belongs to a "
        "node of the grid, and its weight falls linearly to 0 at the neighbouring nodes. The image "
        "is extended by repeating its edge pixels. With --dims 3, each volume is convolved with "
        "one kernel, which is scaled to sum to 1.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options + 3,
    .options_bytes = sizeof(struct sb_blur_options),
    .check = check,
    .run = run,
};

const struct sb_command sb_deblur_command = {
    .name = "deblur",
    .summary = "Removes a known blur by Richardson-Lucy deconvolution.",
    .usage = "STACK --psf PSF.h5 -o OUT.h5 [options]",
    .description = "Estimates the sharp image by Richardson-Lucy iteration, and writes /deblurred. "
                   "The estimate reaches half a kernel beyond the edges, but only the part inside "
                   "the frame is written. Negative pixels count as 0. With --dims 3, it restores "
                   "whole volumes with one kernel, such as the image of a bead.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_blur_options),
    .check = check,
    .run = run,
};

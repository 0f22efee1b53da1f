/* splitbox blur and deblur: a blur that varies over the image, and its undoing. */
#include "src/commands/blur.h"

#include <math.h>

#include "src/cli/command.h"
#include "src/commands/table.h"

#define FIELD(name) offsetof(struct sb_blur_options, name)

static const char *const starts[] = {"flat", "input", NULL};

/* blur has all but the first two. */
static const struct sb_option options[] = {
    {"iterations", SB_INTEGER, FIELD(iterations), "N", .least = 1, .most = 1000000,
     .fallback = "30", .help = "More of them give more detail, and more noise."},
    {"start", SB_CHOICE, FIELD(start), .choices = starts,
     .help = "The first estimate. With input, the noise of the input stays in the result."},
    {"psf", SB_ARRAY, FIELD(psf), "PSF.h5", .required = true,
     .help = "What psf has written, or any array [GY, GX, K, KX] or [K, KX]."},
    {0},
};

static void run(struct sb_job *job)
{
    const struct sb_blur_options *opt = job->step->options;
    struct sb_stack stack = sb_open_stack(job);
    struct sb_psf psf = sb_read_psf(job, opt->psf, &stack, opt->iterations > 0);
    struct sb_blur *blur = sb_new_blur(job, stack, psf, opt->iterations);
    blur->start = opt->start;
    if (opt->iterations > 0 && fabs(log2(blur->brightest)) > 1)
        sb_warn(job, "--psf: a kernel sums to %.3g and not to 1, so the result is divided by that",
                blur->brightest);
    struct sb_stream stream = sb_blur_stream(blur);
    sb_write_filtered(job, &stack, &stream, opt->iterations > 0 ? "deblurred" : "blurred");
}

const struct sb_command sb_blur_command = {
    .name = "blur",
    .summary = "Blurs each frame with kernels that vary over the image.",
    .usage = "STACK --psf PSF.h5 -o OUT.h5 [options]",
    .description =
        "Weighs each frame with a tent round each node, convolves it with that node's kernel,\n"
        "and writes the sum to /blurred. Pixels beyond the edge repeat the edge.\n",
    .inputs = 1,
    .keeps_grid = true,
    .options = options + 2,
    .options_bytes = sizeof(struct sb_blur_options),
    .run = run,
};

const struct sb_command sb_deblur_command = {
    .name = "deblur",
    .summary = "Undoes such a blur, by Richardson-Lucy.",
    .usage = "STACK --psf PSF.h5 -o OUT.h5 [options]",
    .description =
        "Estimates the sharp image, with what lay half a kernel beyond its edges, and writes\n"
        "the frame's part to /deblurred. Negative pixels count as 0.\n",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_blur_options),
    .run = run,
};

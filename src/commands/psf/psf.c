/* splitbox psf: computes the blur kernel of camera shake and a lens, at each node of a grid over
 * the image. */
#include "src/commands/psf/psf.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/psf/input.h"
#include "src/commands/psf/output.h"
#include "src/commands/shared/blur_axes.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/run/idle.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

#define FIELD(name) offsetof(struct sb_psf_options, name)

static const char *const pose_words[] = {"grid", NULL};

static const struct sb_option options[] = {
    {"image-shape", SB_SHAPE, FIELD(image_shape), "H,W", .required = true,
     .help = "The height and width of the frames that will be blurred, in pixels."},
    {"size", SB_SHAPE, FIELD(size), "K[,KX]", .required = true,
     .help = "The height and width of a kernel, in pixels. An even number is raised by 1."},
    {"grid", SB_SHAPE, FIELD(grid), "GY,GX", .required = true,
     .help = "The number of nodes along y and x. They reach from edge to edge of the image."},
    {"poses", SB_ARRAY, FIELD(poses), "TABLE|grid", .choices = pose_words,
     .help = "A table with one row 'tx ty angle [weight]' for each pose, in pixels and degrees. "
             "grid takes a regular grid of poses over the range that a kernel covers. Default: the "
             "camera is at rest."},
    {"lens", SB_ARRAY, FIELD(lens), "IMAGE",
     .help = "An image whose tiles show the blur of the lens at different places in the frame. "
             "Default: a sharp lens."},
    {"lens-grid", SB_SHAPE, FIELD(lens_grid), "LY,LX",
     .help = "The number of tiles in the --lens image, along y and x. Required with --lens."},
    {"basis", SB_FLAG, FIELD(basis), .help = "Also write the kernels of each pose."},
    {0},
};

enum { PSF, BASIS, POSES };

static void check(const struct sb_step *step)
{
    const struct sb_psf_options *opt = step->options;
    if (!opt->lens != !opt->lens_grid.axes)
        sb_refuse("%s: --lens and --lens-grid go together; a single kernel has --lens-grid 1,1",
                  step->origin);
    struct sb_blur_axis axes[2];
    int64_t tiles[2];
    sb_read_pair("--lens-grid", &opt->lens_grid, SB_LONGEST_SIDE, tiles);
    sb_blur_axes(&opt->image_shape, &opt->grid, &opt->size, axes);
}

static bool is_grid(const struct sb_job *job)
{
    const struct sb_setting *poses = sb_settings_find(&job->step->settings, "poses");
    return poses->given && sb_is_word(poses);
}

struct sb_shake sb_describe_shake(struct sb_job *job)
{
    struct sb_psf_options *opt = job->step->options;
    struct sb_shake shake = {0};
    sb_blur_axes(&opt->image_shape, &opt->grid, &opt->size, shake.axes);
    opt->size = (struct sb_shape){2, {shake.axes[0].taps, shake.axes[1].taps}};
    if (!opt->poses)
        shake.poses = sb_pose_at_rest(job);
    else if (is_grid(job))
        shake.poses = sb_pose_grid(job, shake.axes);
    else
        shake.poses = sb_read_poses(job, opt->poses);
    int64_t tiles[2];
    sb_read_pair("--lens-grid", &opt->lens_grid, SB_LONGEST_SIDE, tiles);
    shake.lens = sb_read_lens(job, opt->lens, tiles, shake.axes);
    return shake;
}

static void run(struct sb_job *job)
{
    const struct sb_psf_options *opt = job->step->options;
    struct sb_shake shake = sb_describe_shake(job);
    const struct sb_blur_axis *axes = shake.axes;
    if (!opt->lens)
        sb_warn_of_idle_argument(job, "channel", "without --lens");
    struct sb_dataset datasets[] = {
        [PSF] = {"psf",
                 {4, {axes[0].nodes, axes[1].nodes, axes[0].taps, axes[1].taps}},
                 SB_FLOAT32},
        [BASIS] = {"basis", .element = SB_FLOAT32},
        [POSES] = {"poses",
                   {2, {shake.poses.count, SB_POSE_COLUMNS}},
                   SB_FLOAT64,
                   "px, px, degrees, 1"},
    };
    struct sb_stream sum = sb_psf_stream(&shake), basis = sb_basis_stream(&shake);
    sb_plan_stream(&job->resources, &job->report, &sum);
    if (opt->basis) {
        datasets[BASIS].shape = sb_basis_shape(&shake);
        basis.operands[SB_KERNELS_OPERAND].dataset = BASIS;
        sb_plan_stream(&job->resources, &job->report, &basis);
    }
    job->report.note = sb_poses_text(&shake.poses);
    sb_begin_output(job, datasets, opt->basis ? SB_LENGTH(datasets) : 1);
    sb_record_image_shape(job, axes[0].pixels, axes[1].pixels);
    if (sb_is_dry_run(job))
        return;
    sb_run_stream(job, &sum);
    sb_report_lost_light(job, &shake, is_grid(job));
    if (opt->basis) {
        sb_write_poses(job, POSES, &shake.poses);
        sb_run_stream(job, &basis);
    }
}

const struct sb_command sb_psf_command = {
    .name = "psf",
    .summary = "Builds the blur kernels of camera shake and of a lens.",
    .usage = "--image-shape H,W --size K --grid GY,GX -o OUT.h5 [options]",
    .description =
        "Builds a point spread function that varies over the image, and writes it to /psf for blur "
        "and deblur. There is one kernel at each node of a grid over the image. Camera shake is "
        "given as a list of poses, each a shift and a rotation. Each pose displaces the lens's "
        "kernel at a node, and the node's kernel is the weighted sum over all poses.",
    .lacks = {"select"},
    .options = options,
    .options_bytes = sizeof(struct sb_psf_options),
    .check = check,
    .run = run,
};

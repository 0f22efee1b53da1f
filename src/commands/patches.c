/* splitbox patches: cuts training patches out of multi-echo complex images. */
#include "src/commands/patches.h"

#include "src/base/error.h"
#include "src/cli/command.h"
#include "src/commands/table.h"
#include "src/io/input_geometry.h"
#include "src/run/attributes.h"
#include "src/run/idle.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"

#define FIELD(name) offsetof(struct sb_patches_options, name)

static const char *const borders[] = {"fill", "drop", NULL};

static const struct sb_option options[] = {
    {"radius", SB_INTEGER, FIELD(radius), "P", .least = 0, .most = 4096, .fallback = "5",
     .help = "A patch has 2 P + 1 pixels along each side."},
    {"spacing", SB_INTEGER, FIELD(spacing), "D", .least = 1, .most = 65536, .fallback = "1",
     .help = "A patch takes every D-th pixel."},
    {"stride", SB_INTEGER, FIELD(stride), "S", .least = 1, .most = SB_LONGEST_SIDE, .fallback = "1",
     .help = "The centres lie on multiples of S pixels."},
    {"mask", SB_ARRAY, FIELD(mask), "INPUT",
     .help = "Centre patches only where this array is not 0. It is one image [rows, columns], or "
             "one image for each slice. Default: everywhere."},
    {"border", SB_CHOICE, FIELD(border), .choices = borders,
     .help = "What to do with a patch that crosses the edge of the image. fill writes a patch of "
             "-1, and drop leaves it out."},
    {0},
};

struct sb_patching sb_describe_patches(const struct sb_patches_options *opt, struct sb_shape shape,
                                       const char *name)
{
    if (shape.axes != 3 && shape.axes != 4)
        sb_refuse("%s: is %s, and patches needs [rows, columns, echoes] or [slices, rows, columns, "
                  "echoes]",
                  name, sb_shape_text(&shape).text);
    int64_t echoes = shape.length[--shape.axes], side = 2 * opt->radius + 1;
    struct sb_stack slices = sb_stack_of(&shape, SB_COMPLEX64, name);
    if (slices.frames > INT32_MAX || echoes > (1 << 28) / (side * side))
        sb_refuse("%s: the limit is 2^31 - 1 slices, and 2^28 complex numbers in a patch", name);
    return (struct sb_patching){slices,       echoes,      opt->radius,
                                opt->spacing, opt->stride, opt->border == SB_DROP_BORDER};
}

static int64_t count_patches(struct sb_job *job, struct sb_patching *patching)
{
    sb_begin_patch_count(&job->owner, patching);
    if (patching->mask) {
        struct sb_stream survey = sb_mask_survey(patching);
        sb_run_survey(job, &survey);
    }
    return sb_end_patch_count(patching);
}

/* A patch has no fixed place, so it has no affine. */
static struct sb_geometry patch_geometry(const struct sb_input *input, int64_t spacing)
{
    struct sb_geometry whole = sb_input_geometry(input);
    int echo = sb_input_shape(input)->axes - 1;
    whole.has_affine = false;
    whole.voxel_size[echo - 2] *= (double)spacing;
    whole.voxel_size[echo - 1] *= (double)spacing;
    return sb_pick_axes(&whole, (int[]){-1, echo - 2, echo - 1, echo, -1}, 5);
}

static void run(struct sb_job *job)
{
    const struct sb_patches_options *opt = job->step->options;
    struct sb_input *input = sb_open_input(job, 0);
    struct sb_patching patching =
        sb_describe_patches(opt, *sb_input_shape(input), sb_input_name(input));
    patching.slices.input = input;
    if (opt->radius == 0) {
        sb_warn_of_idle(job, "spacing", "with --radius 0, whose patches are single pixels");
        sb_warn_of_idle(job, "border", "with --radius 0, whose patches are single pixels");
    }
    if (opt->mask)
        patching.mask = sb_open_matching_input(job, "--mask", opt->mask, input, 1, 2);

    int64_t count = count_patches(job, &patching), side = 2 * opt->radius + 1;
    const struct sb_dataset datasets[] = {
        [SB_PATCHES_DATASET] = {"patches",
                                {5, {count, side, side, patching.echoes, 2}},
                                SB_FLOAT32,
                                .geometry = patch_geometry(input, opt->spacing)},
        [SB_CENTRES_DATASET] = {"centres", {2, {count, 3}}, SB_INT32},
        [SB_VALID_DATASET] = {"valid", {1, {count}}, SB_UINT8},
    };
    if (sb_shape_size(&datasets[SB_PATCHES_DATASET].shape) > SB_MAX_ELEMENTS)
        sb_refuse("%s: its patches would be beyond the limit of 2^48 elements",
                  sb_input_name(input));
    if (count == 0)
        sb_warn(&job->report, "--mask and --border: leave no pixel on which a patch can be "
                              "centred, so there are no patches");
    struct sb_stream stream = sb_patching_stream(&patching);
    sb_plan_stream(&job->resources, &job->report, &stream);
    sb_begin_output(job, datasets, SB_LENGTH(datasets));
    sb_copy_attribute(job, input, "patches", "units");
    if (sb_is_dry_run(job))
        return;
    sb_run_stream(job, &stream);
}

const struct sb_command sb_patches_command = {
    .name = "patches",
    .summary = "Cuts training patches out of multi-echo complex images.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Cuts square patches out of multi-echo complex images, such as MRI scans. INPUT has the "
        "shape [rows, columns, echoes] or [slices, rows, columns, echoes]. The real and imaginary "
        "parts of each patch go to /patches, and the slice, row and column of its centre go to "
        "/centres. /valid says whether the patch lies inside the image.",
    .inputs = 1,
    .keeps_voxels = true,
    .options = options,
    .options_bytes = sizeof(struct sb_patches_options),
    .run = run,
};

/* splitbox label: numbers and measures the connected objects of each frame or volume. */
#include "src/commands/label.h"

#include "src/cli/command.h"
#include "src/commands/shared/foreground.h"
#include "src/commands/shared/regions.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"

#define FIELD(name) offsetof(struct sb_label_options, name)

static const char *const dtypes[] = {"auto", "int32", "int64", NULL};

static const struct sb_option options[] = {
    SB_IMAGE_DIMS_OPTION(FIELD(dims)),
    SB_MIN_VALUE_OPTION(FIELD(min_value)),
    {"connectivity", SB_INTEGER, FIELD(connectivity), "1|2|3", .least = 1, .most = 3,
     .help = "Which neighbours are connected. 1 joins those along one axis, 2 adds the diagonals "
             "in a plane, and 3 adds the corners of a cube. Default: all neighbours."},
    {"min-size", SB_INTEGER, FIELD(min_size), "N", .least = 0, .most = INT64_MAX, .fallback = "1",
     .help = "Give label 0 to the objects of fewer than N voxels."},
    SB_INTENSITY_OPTION(FIELD(intensity)),
    {"dtype", SB_CHOICE, FIELD(dtype), .choices = dtypes, .is_set_in_file = true,
     .help = "The type of the labels. auto takes int64 if there could be 2^31 objects."},
    {0},
};

static void check(const struct sb_step *step)
{
    const struct sb_label_options *opt = step->options;
    if (opt->connectivity == 3 && opt->dims != 3)
        sb_refuse("--connectivity 3: is for volumes; add --dims 3, or give 1 or 2 for frames");
}

struct sb_objects sb_describe_objects(const struct sb_step *step, struct sb_stack stack)
{
    const struct sb_label_options *opt = step->options;
    check(step);
    struct sb_objects objects = {
        .segmentation = {stack, .inputs[SB_IMAGE] = stack.input, .min_size = opt->min_size,
                         SB_REGION_WORDS("object", "smooth the image first")},
        .connectivity = opt->connectivity ? (int)opt->connectivity : stack.dims,
    };
    bool is_wide = opt->dtype == SB_LABELS_AS_NEEDED ? sb_most_objects(&objects) > INT32_MAX
                                                     : opt->dtype == SB_WIDE_LABELS;
    objects.segmentation.label_element = is_wide ? SB_INT64 : SB_INT32;
    sb_set_up_objects(&objects);
    return objects;
}

static void run(struct sb_job *job)
{
    const struct sb_label_options *opt = job->step->options;
    struct sb_stack stack = sb_open_images(job, opt->dims);
    struct sb_objects objects = sb_describe_objects(job->step, stack);
    objects.segmentation.inputs[SB_INTENSITY] =
        sb_open_alike(job, &stack, "--intensity", opt->intensity);
    struct sb_regions_plan plan = sb_plan_regions(job, &objects.segmentation);
    objects.foreground = sb_choose_foreground(job, &stack, &opt->min_value);
    sb_begin_regions(job, &plan);
    sb_record_foreground(job, objects.foreground);
    sb_write_regions(job, &plan);
}

const struct sb_command sb_label_command = {
    .name = "label",
    .summary = "Numbers and measures the connected objects in an image.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Finds the connected objects in the foreground of each frame or volume, and numbers them "
        "as scipy.ndimage.label does. /labels holds the number of the object at each voxel. /count "
        "says how many objects there are, and the table /regions gives their sizes and positions.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_label_options),
    .check = check,
    .run = run,
};

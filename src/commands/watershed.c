/* splitbox watershed: divides each frame or volume into basins, by steepest descent. */
#include "src/commands/watershed.h"

#include <math.h>

#include "src/cli/command.h"
#include "src/commands/shared/regions.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/run/idle.h"

#define FIELD(name) offsetof(struct sb_watershed_options, name)

static const struct sb_option options[] = {
    SB_IMAGE_DIMS_OPTION(FIELD(dims)),
    {"invert", SB_FLAG, FIELD(invert), .help = "Find bright objects: negate the image first."},
    {"min-depth", SB_REAL, FIELD(min_depth), "H", .low = 0, .high = 1e30,
     .help = "Fill the basins that are no deeper than H, in the image's units. Default: 0."},
    {"min-value", SB_REAL, FIELD(min_value), "T", .low = -1e300, .high = 1e300,
     .help = "Give label 0 to the pixels whose value in the input is below T. Default: none."},
    {"mask", SB_ARRAY, FIELD(mask), "INPUT", .is_set_in_file = true,
     .help = "Give label 0 to the pixels where this array is 0. Default: none."},
    {"markers", SB_ARRAY, FIELD(markers), "INPUT",
     .help = "Grow basins only from the labels in this array, in which 0 means no marker. Pixels "
             "that no marker reaches get label 0. Default: none."},
    SB_INTENSITY_OPTION(FIELD(intensity)),
    {0},
};

struct sb_watershed sb_describe_watershed(const struct sb_step *step, struct sb_stack stack)
{
    const struct sb_watershed_options *opt = step->options;
    double min_value = sb_given(&step->settings, &opt->min_value) ? opt->min_value : -INFINITY;
    /* Among whole numbers, any fraction orders the levels as a half does, which a float keeps. */
    double depth = opt->min_depth;
    if (sb_elements[stack.element].kind != 'f' && depth != floor(depth))
        depth = floor(depth) + 0.5;
    return (struct sb_watershed){
        .segmentation = {stack, .inputs[SB_IMAGE] = stack.input, .label_element = SB_INT32,
                         SB_REGION_WORDS("basin", "give --min-depth")},
        .invert = opt->invert,
        .min_depth = depth,
        .min_value = min_value,
        .markers_option = "--markers",
    };
}

static void run(struct sb_job *job)
{
    const struct sb_watershed_options *opt = job->step->options;
    struct sb_stack stack = sb_open_images(job, opt->dims);
    struct sb_watershed watershed = sb_describe_watershed(job->step, stack);
    struct sb_input **inputs = watershed.segmentation.inputs;
    inputs[SB_MASK] = sb_open_alike(job, &stack, "--mask", opt->mask);
    inputs[SB_MARKERS] = sb_open_alike(job, &stack, "--markers", opt->markers);
    inputs[SB_INTENSITY] = sb_open_alike(job, &stack, "--intensity", opt->intensity);
    if (opt->markers && opt->min_depth > 0)
        sb_warn_of_idle(job, "min-depth",
                        "with --markers, since basins then grow only from the markers");
    sb_set_up_watershed(&watershed);
    struct sb_regions_plan plan = sb_plan_regions(job, &watershed.segmentation);
    sb_begin_regions(job, &plan);
    if (sb_write_regions(job, &plan) == 0 && opt->markers)
        sb_warn(&job->report,
                "--markers: %s has no marker on any pixel that --mask and --min-value keep, so all "
                "labels are 0",
                sb_input_name(inputs[SB_MARKERS]));
}

const struct sb_command sb_watershed_command = {
    .name = "watershed",
    .summary = "Divides each frame or volume into basins around its minima.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Treats the image as a landscape, and groups the pixels that drain to the same minimum "
        "into a basin. /labels holds the number of the basin at each pixel. /count says how many "
        "basins each frame has, and the table /regions gives their sizes and positions. Noise "
        "makes many small basins, so smooth the image first, or give --min-depth or --markers.",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_watershed_options),
    .run = run,
};

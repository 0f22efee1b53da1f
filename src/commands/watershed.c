/* splitbox watershed: the basins of each frame, by steepest descent. */
#include "src/commands/watershed.h"

#include <math.h>

#include "src/cli/command.h"
#include "src/commands/shared/stack.h"
#include "src/commands/table.h"
#include "src/methods/watershed/frames.h"
#include "src/methods/watershed/regions.h"
#include "src/methods/watershed/slabs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"
#include "src/run/stream/spools.h"

#define FIELD(name) offsetof(struct sb_watershed_options, name)

static const struct sb_option options[] = {
    {"invert", SB_FLAG, FIELD(invert), .help = "Find bright objects: negate the image first."},
    {"min-depth", SB_REAL, FIELD(min_depth), "H", .low = 0, .high = 1e30,
     .help = "Fill the basins that are no deeper than H, in the image's units. Default: 0."},
    {"min-value", SB_REAL, FIELD(min_value), "T", .low = -1e300, .high = 1e300,
     .help = "Give label 0 to the pixels whose value in the input is below T. Default: none."},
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
    return (struct sb_watershed){stack, opt->invert, depth, min_value,
                                 .depth_option = "--min-depth"};
}

static const struct sb_column region_columns[] = {
    {"regions/frame", SB_INT64, offsetof(struct sb_basin_row, frame)},
    {"regions/label", SB_INT32, offsetof(struct sb_basin_row, label)},
    {"regions/area", SB_INT64, offsetof(struct sb_basin_row, area), "px^2"},
    {"regions/y", SB_FLOAT64, offsetof(struct sb_basin_row, y), "px"},
    {"regions/x", SB_FLOAT64, offsetof(struct sb_basin_row, x), "px"},
    {0},
};

static void run(struct sb_job *job)
{
    struct sb_watershed watershed = sb_describe_watershed(job->step, sb_open_stack(job));
    struct sb_stream stream = sb_watershed_stream(&watershed);
    struct sb_slabs slabs;
    bool is_streamed = sb_suits_a_stream(&job->resources, &stream);
    if (is_streamed)
        sb_plan_stream(&job->resources, &job->report, &stream);
    else
        slabs = sb_plan_slabs(&job->resources, &job->report, &watershed);

    const struct sb_dataset datasets[] = {
        [SB_LABELS_DATASET] = {"labels", watershed.stack.shape, SB_INT32,
                               .geometry = sb_input_geometry(watershed.stack.input),
                               .is_labels = true},
        [SB_COUNT_DATASET] = {"count", {1, {watershed.stack.frames}}, SB_INT64},
    };
    sb_begin_output(job, datasets, SB_LENGTH(datasets));
    if (sb_is_dry_run(job)) {
        sb_append(&job->report.note, "the size leaves out /regions, which takes 36 bytes a basin");
        sb_foresee_table(job, region_columns);
        return;
    }
    watershed.regions = sb_open_spool(job, region_columns, sizeof(struct sb_basin_row));
    if (is_streamed) {
        sb_run_stream(job, &stream);
    } else {
        sb_pass_over_progress(&job->checkpointer);
        sb_run_slabs(&job->resources, &job->owner, &job->report, job->output, &slabs);
    }
    job->report.result = sb_count_text(sb_write_spool(job, watershed.regions), "basin");
}

const struct sb_command sb_watershed_command = {
    .name = "watershed",
    .summary = "Divides each frame into basins, by steepest descent.",
    .usage = "INPUT -o OUT.h5 [options]",
    .description =
        "Writes each pixel's basin to /labels, the number of basins in each frame to\n"
        "/count, and their areas and centroids to /regions. Noise makes many small basins:\n"
        "smooth the image first, or give --min-depth.\n",
    .inputs = 1,
    .keeps_grid = true,
    .options = options,
    .options_bytes = sizeof(struct sb_watershed_options),
    .run = run,
};

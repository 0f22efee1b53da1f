#include "src/commands/shared/regions.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/commands/shared/stack.h"
#include "src/io/input_geometry.h"
#include "src/methods/regions/frames.h"
#include "src/methods/regions/split.h"
#include "src/methods/regions/table.h"
#include "src/run/attributes.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"
#include "src/run/stream/driver.h"
#include "src/run/stream/table_output.h"

static void compare_axes(struct sb_job *job, const char *option, const struct sb_input *input,
                         const struct sb_input *first)
{
    struct sb_geometry own = sb_input_geometry(input), firsts = sb_input_geometry(first);
    for (int axis = 0; own.axes[axis] && firsts.axes[axis]; axis++) {
        if (sb_is_spatial(own.axes[axis]) && sb_is_spatial(firsts.axes[axis]) &&
            own.axes[axis] != firsts.axes[axis]) {
            sb_warn(&job->report,
                    "%s: %s has the axes %s, and %s has %s; they are matched as they are stored, "
                    "and 'splitbox convert --axes' reorders one",
                    option, sb_input_name(input), own.axes, sb_input_name(first), firsts.axes);
            return;
        }
    }
}

struct sb_input *sb_open_alike(struct sb_job *job, const struct sb_stack *stack, const char *option,
                               const char *location)
{
    if (!location)
        return NULL;
    struct sb_input *input = sb_open_same_shape_input(job, option, location, stack->input);
    compare_axes(job, option, input, stack->input);
    return input;
}

/* 0 unless the size is known along every axis that is worked on. */
static double voxel_volume(const struct sb_stack *stack, const struct sb_geometry *geometry)
{
    double volume = 1;
    for (int axis = stack->shape.axes - stack->dims; axis < stack->shape.axes; axis++)
        volume *= geometry->voxel_size[axis];
    return volume;
}

enum { MOST_COLUMNS = 15 };

struct table {
    struct sb_column columns[MOST_COLUMNS + 1];
    int count;
    int64_t row_bytes; /* As far as a row is used. */
    struct sb_text volume_units;
};

#define MEMBER(name) offsetof(struct sb_region_row, name)

/* The job owns the result, since its output keeps the names of the units. */
static struct table *describe_table(struct sb_job *job, const struct sb_segmentation *segmentation,
                                    const char *unit)
{
    struct table *table = sb_allocate(sizeof *table);
    sb_own(&job->owner, table, free);
    int dims = segmentation->stack.dims;
    if (*unit)
        sb_append(&table->volume_units, "%s^%d", unit, dims);
    bool is_deep = dims == 3, has_intensity = segmentation->inputs[SB_INTENSITY];
    const struct {
        bool is_there;
        struct sb_column column;
    } all[MOST_COLUMNS] = {
        {true, {"regions/frame", SB_INT64, MEMBER(frame)}},
        {true, {"regions/label", segmentation->label_element, MEMBER(label)}},
        {true, {"regions/area", SB_INT64, MEMBER(area), is_deep ? "px^3" : "px^2"}},
        {is_deep, {"regions/z", SB_FLOAT64, MEMBER(z), "px"}},
        {true, {"regions/y", SB_FLOAT64, MEMBER(y), "px"}},
        {true, {"regions/x", SB_FLOAT64, MEMBER(x), "px"}},
        {is_deep, {"regions/z0", SB_INT32, MEMBER(z0), "px"}},
        {true, {"regions/y0", SB_INT32, MEMBER(y0), "px"}},
        {true, {"regions/x0", SB_INT32, MEMBER(x0), "px"}},
        {is_deep, {"regions/z1", SB_INT32, MEMBER(z1), "px"}},
        {true, {"regions/y1", SB_INT32, MEMBER(y1), "px"}},
        {true, {"regions/x1", SB_INT32, MEMBER(x1), "px"}},
        {segmentation->voxel_volume > 0,
         {"regions/volume", SB_FLOAT64, MEMBER(volume), *unit ? table->volume_units.text : NULL}},
        {has_intensity, {"regions/mean", SB_FLOAT64, MEMBER(mean)}},
        {has_intensity, {"regions/max", SB_FLOAT64, MEMBER(max)}},
    };
    for (int i = 0; i < MOST_COLUMNS; i++) {
        const struct sb_column *column = &all[i].column;
        if (!all[i].is_there)
            continue;
        table->columns[table->count++] = *column;
        table->row_bytes =
            sb_max(table->row_bytes, (int64_t)column->offset + sb_elements[column->element].bytes);
    }
    return table;
}

struct sb_regions_plan sb_plan_regions(struct sb_job *job, struct sb_segmentation *segmentation)
{
    struct sb_regions_plan plan = {segmentation, .stream = sb_segmentation_stream(segmentation),
                                   .layout = {job->resources.device}};
    plan.is_streamed = sb_suits_a_stream(&job->resources, &plan.stream);
    if (!plan.is_streamed)
        plan.layout = sb_plan_slabs(&job->resources, &job->report, segmentation);
    return plan;
}

void sb_begin_regions(struct sb_job *job, struct sb_regions_plan *plan)
{
    struct sb_segmentation *segmentation = plan->segmentation;
    const struct sb_stack *stack = &segmentation->stack;
    /* The latest plan sizes the input's buffers, so this one must follow any survey's. */
    if (plan->is_streamed)
        sb_plan_stream(&job->resources, &job->report, &plan->stream);
    segmentation->list_bytes = plan->is_streamed
                                   ? sb_stream_list_bytes(&job->resources, &plan->stream)
                                   : plan->layout.list_bytes;
    struct sb_geometry geometry = sb_input_geometry(stack->input);
    segmentation->voxel_volume = voxel_volume(stack, &geometry);
    sb_warn_of_axis_order(job, stack, "the columns of /regions");
    const struct sb_dataset datasets[] = {
        [SB_LABELS_DATASET] = {"labels", stack->shape, segmentation->label_element,
                               .geometry = geometry, .is_labels = true},
        [SB_COUNT_DATASET] = {"count", {1, {sb_stack_items(stack)}}, SB_INT64},
    };
    sb_begin_output(job, datasets, SB_LENGTH(datasets));
}

static int64_t write_table(struct sb_job *job, const struct sb_segmentation *segmentation,
                           const struct table *table)
{
    /* The summary gets one line for the whole table, in place of one for each column. */
    struct sb_text outputs = job->report.outputs;
    int64_t rows = sb_write_growing_table(job, segmentation->regions);
    job->report.outputs = outputs;
    sb_append(&job->report.outputs, "\n%s:/regions, a table of %s and %d columns",
              job->step->common.output, sb_count_text(rows, "row").text, table->count);
    const struct sb_input *intensity = segmentation->inputs[SB_INTENSITY];
    if (intensity) {
        sb_copy_attribute(job, intensity, "regions/mean", "units");
        sb_copy_attribute(job, intensity, "regions/max", "units");
    }
    job->report.result = sb_count_text(rows, segmentation->noun);
    return rows;
}

int64_t sb_write_regions(struct sb_job *job, const struct sb_regions_plan *plan)
{
    struct sb_segmentation *segmentation = plan->segmentation;
    struct sb_geometry geometry = sb_input_geometry(segmentation->stack.input);
    const struct table *table = describe_table(job, segmentation, geometry.unit);
    if (sb_is_dry_run(job)) {
        int bytes = 0;
        for (const struct sb_column *column = table->columns; column->name; column++)
            bytes += sb_elements[column->element].bytes;
        sb_append(&job->report.note,
                  "the size leaves out /regions, which takes %d bytes for each %s", bytes,
                  segmentation->noun);
        sb_declare_table(job, table->columns);
        return -1;
    }

    segmentation->regions = sb_open_growing_table(job, table->columns, table->row_bytes);
    sb_open_sums_list(&job->owner, segmentation, plan->layout.device);
    if (plan->is_streamed) {
        sb_run_stream(job, &plan->stream);
    } else {
        sb_drop_progress(&job->checkpointer);
        struct sb_slabs slabs = sb_allocate_slabs(&job->owner, segmentation, plan->layout);
        sb_run_slabs(&job->report, job->output, &slabs);
    }
    return write_table(job, segmentation, table);
}

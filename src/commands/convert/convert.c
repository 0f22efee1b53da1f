/* splitbox convert: copies any input to any format that splitbox writes. */
#include "src/commands/convert/convert.h"

#include <fnmatch.h>

#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/commands/table.h"
#include "src/io/base/appended_output.h"
#include "src/io/input_attributes.h"
#include "src/io/input_selection.h"
#include "src/io/vdif/format.h"
#include "src/run/idle.h"

#define FIELD(name) offsetof(struct sb_convert_options, name)

/* In the order of enum sb_element. */
static const char *const dtypes[] = {
    "same",  "bool",   "int8",    "uint8",   "int16",   "uint16",    "int32",      "uint32",
    "int64", "uint64", "float16", "float32", "float64", "complex64", "complex128", NULL};
static const char *const automatic[] = {"auto", NULL};

static const struct sb_option options[] = {
    {"axes", SB_REALS, FIELD(axes), "A,B,...", .low = -SB_MAX_AXES, .high = SB_MAX_AXES - 1,
     .whole = true,
     .help = "Reorder the axes, after --select, as numpy.transpose does. Default: as they are."},
    {"dtype", SB_CHOICE, FIELD(dtype), "TYPE", .choices = dtypes,
     .help = "Convert to this NumPy type, such as uint16 or float32. For an integer type, values "
             "are rounded and clipped to its range."},
    {"phase", SB_ARRAY, FIELD(phase), "INPUT2",
     .help =
         "Make a complex array, with INPUT as its magnitude and this as its phase. Default: none."},
    {"phase-range", SB_REALS, FIELD(phase_range), "LOW,HIGH|auto", .choices = automatic,
     .low = -1e300, .high = 1e300,
     .help = "The phase values that mean -pi and pi; auto takes the least and the greatest. "
             "Default: radians, if the values look like it."},
    {"labels", SB_FLAG, FIELD(labels), .is_later_flag = true,
     .help =
         "Treat the values as labels of objects. The pyramid of an .ome.zarr output then "
         "subsamples them instead of averaging them. HDF5 and Zarr outputs record this setting."},
    {"start-time", SB_TEXT, FIELD(start_time), "TIME",
     .help =
         "For VDIF: the UTC time of the first sample, as in 2017-04-11T02:30:00. Default: none."},
    {"sample-rate", SB_REAL, FIELD(sample_rate), "R", .low = 1e-6, .high = 1e6,
     .help = "The sample rate in MHz, which a VDIF, HDF5 or Zarr output gets. It also confirms the "
             "rate of a VDIF input. Default: the input's attribute sample_rate."},
    {0},
};

static void check(const struct sb_step *step)
{
    const struct sb_convert_options *opt = step->options;
    const struct sb_reals *range = &opt->phase_range;
    if ((range->count || range->word) && !opt->phase)
        sb_refuse("%s: --phase-range is only for --phase", step->origin);
    if (range->count && (range->count != 2 || range->values[0] >= range->values[1]))
        sb_refuse("%s: --phase-range takes LOW,HIGH with LOW below HIGH, or auto", step->origin);
    if (opt->phase && opt->dtype && sb_elements[opt->dtype - 1].kind != 'c')
        sb_refuse("%s: with --phase, --dtype is complex64 or complex128", step->origin);

    const struct sb_writer *writer = sb_step_writer(step);
    if (opt->phase && writer && writer->is_appended)
        sb_refuse("%s: --phase is not for CSV, TSV or VDIF; convert to .h5 first", step->origin);
    if (writer == &sb_vdif_writer)
        sb_check_signal(step);
    else if (opt->start_time)
        sb_refuse("%s: --start-time is only for a .vdif output", step->origin);
}

void sb_apply_axes(struct sb_input *input, const struct sb_reals *given)
{
    const struct sb_shape *shape = sb_input_shape(input);
    if (given->count == 0)
        return;
    int axes[SB_MAX_AXES];
    bool seen[SB_MAX_AXES] = {false}, is_permutation = given->count == shape->axes;
    for (int i = 0; is_permutation && i < given->count; i++) {
        axes[i] = (int)given->values[i] + (given->values[i] < 0 ? shape->axes : 0);
        is_permutation = axes[i] >= 0 && axes[i] < shape->axes && !seen[axes[i]];
        if (is_permutation)
            seen[axes[i]] = true;
    }
    if (!is_permutation)
        sb_refuse("--axes: must name each axis once, from 0, and %s is %s", sb_input_name(input),
                  sb_shape_text(shape).text);
    sb_input_transpose(input, axes);
}

enum sb_element sb_apply_dtype(const struct sb_step *step, const struct sb_input *input,
                               enum sb_element otherwise)
{
    const struct sb_convert_options *opt = step->options;
    enum sb_element element = opt->dtype ? (enum sb_element)(opt->dtype - 1) : otherwise;
    if (sb_elements[sb_input_element(input)].kind == 'c' && sb_elements[element].kind != 'c')
        sb_refuse("--dtype %s: %s is complex, and would lose its imaginary part",
                  dtypes[opt->dtype], sb_input_name(input));
    return element;
}

void sb_check_sample_rate(const struct sb_job *job)
{
    const struct sb_convert_options *opt = job->step->options;
    if (opt->sample_rate > 0 && !sb_holds_attributes(sb_step_writer(job->step)) &&
        !(job->first_input && sb_input_says(job->first_input, "sample_rate", NULL)))
        sb_refuse("--sample-rate: is only for a .vdif, .h5 or .zarr output, or to confirm the rate "
                  "of a VDIF input");
}

void sb_append_round(struct sb_job *job, const void *data, int64_t bytes, double share)
{
    struct sb_report *report = &job->report;
    double start = sb_now();
    report->output_bytes = sb_append_to_output(job->output, data, bytes);
    report->seconds[SB_WRITING] += sb_now() - start;
    sb_progress_add(&report->progress, share * report->progress.total_bytes, sb_now());
    sb_stop_if_asked();
}

static void run(struct sb_job *job)
{
    const struct sb_convert_options *opt = job->step->options;
    const struct sb_writer *writer = sb_step_writer(job->step);
    if (job->step->common.device == SB_GPU_ONLY)
        sb_warn_of_idle_argument(job, "device", "on convert, which uses no GPU");
    if (opt->labels && !sb_holds_attributes(writer))
        sb_warn_of_idle_argument(job, "labels", "unless the output is HDF5 or Zarr");
    const char *path = job->step->common.output;
    if (!job->step->common.temporary &&
        fnmatch("*.@(map|rec)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        sb_warn(&job->report, "%s: is written as HDF5; for MRC, end its name in .mrc", path);
    if (writer == &sb_vdif_writer)
        sb_convert_signal(job);
    else if (writer->separator)
        sb_convert_table(job);
    else
        sb_convert_array(job);
}

const struct sb_command sb_convert_command = {
    .name = "convert",
    .summary = "Converts data to HDF5, Zarr, npy, TIFF, NIfTI, MRC, CSV or VDIF.",
    .usage = "INPUT -o OUT.h5|.zarr|.npy|.tif|.nii|.mrc|.csv|.vdif [options]",
    .description =
        "Copies INPUT to the format that the ending of the output's name selects, and keeps the "
        "voxel size. In HDF5 and Zarr, the array is the dataset /data. OUT.tif is a TIFF for "
        "ImageJ, and OUT.ome.tif is OME-TIFF. OUT.ome.zarr also gets a pyramid of smaller copies "
        "for viewers. OUT.csv and OUT.tsv hold a table, such as x.h5:/regions, and OUT.vdif holds "
        "time series. This command uses no GPU.",
    .inputs = 1,
    .is_conversion = true,
    .keeps_voxels = true,
    .options = options,
    .options_bytes = sizeof(struct sb_convert_options),
    .check = check,
    .run = run,
};

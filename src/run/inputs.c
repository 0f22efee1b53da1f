#include "src/run/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/indexes.h"
#include "src/io/base/reader.h"
#include "src/io/input_attributes.h"
#include "src/io/input_geometry.h"
#include "src/io/input_read.h"
#include "src/io/input_selection.h"
#include "src/io/input_table.h"
#include "src/run/voxel_options.h"

static void close_input(void *input)
{
    sb_input_close(input);
}

struct sb_input *sb_open_array(struct sb_job *job, const char *location, const char *slices)
{
    struct sb_input *input =
        sb_input_open(location, slices, sb_step_channel(job->step),
                      sb_share_index(job->step, location), job->resources.host_bytes);
    sb_own(&job->owner, input, close_input);
    sb_agree();

    uint64_t digest = sb_input_element(input);
    for (int axis = 0; axis < sb_input_shape(input)->axes; axis++)
        digest = digest * 1000003 + (uint64_t)sb_input_shape(input)->length[axis];
    if (!sb_true_on_all(sb_least_of_all((int64_t)digest) == (int64_t)digest))
        sb_refuse("%s: is not the same array on all ranks; use a shared file system", location);
    return input;
}

/* The readers pass over a choice that does not apply, as they must for a mask. So do later steps
 * of a parameter file, whose inputs have come from the chosen channel and series. */
static void check_choice(const struct sb_input *input, const char *noun, int choice, int count)
{
    if (sb_input_says(input, "splitbox_version", NULL))
        return;
    if (count == 0)
        sb_refuse("--%s: %s is not a TIFF, PNG or OME-Zarr image; take a part of it with --select",
                  noun, sb_input_name(input));
    if (choice >= count)
        sb_refuse("--%s %d: %s has only one %s", noun, choice, sb_input_name(input), noun);
}

struct sb_input *sb_open_input(struct sb_job *job, int index)
{
    struct sb_input *input = sb_open_named_input(job, job->step->inputs[index],
                                                 index == 0 ? job->step->common.select : NULL);
    if (index > 0)
        return input;
    int channel = sb_step_channel(job->step), series = sb_step_series(job->step);
    if (channel != SB_NO_CHANNEL)
        check_choice(input, "channel", channel, sb_input_channels(input));
    if (series != SB_NO_SERIES)
        check_choice(input, "series", series, sb_input_series(input));
    sb_apply_voxel_options(job, input);
    job->first_input = input;
    return input;
}

void sb_pass_on_warnings(struct sb_job *job, const char *location)
{
    const struct sb_index *index = sb_index_of(job->step, location);
    for (struct sb_cursor texts = sb_cursor_of(&index->parts[SB_WARNINGS]); sb_has_more(&texts);)
        sb_warn(&job->report, "%s", sb_unpack_text(&texts));
    if (index->peak_bytes > job->resources.host_bytes)
        sb_warn(&job->report,
                "%s: HDF5 took about %s on the first rank to list its sources, which is more than "
                "--host-memory; that memory has been given back",
                location, sb_bytes_text(index->peak_bytes).text);
}

static void warn_of_table(struct sb_job *job, const struct sb_input *input)
{
    struct sb_text warnings = sb_input_table_warnings(input);
    for (char *rest = warnings.text; rest && *rest;)
        sb_warn(&job->report, "%s: %s", sb_input_name(input), strsep(&rest, "\n"));
}

/* The user confirms the rate of a recording by giving the same rate as an option. */
static void warn_of_unconfirmed_rate(struct sb_job *job, const struct sb_input *input)
{
    double rate = sb_input_positive(input, "unconfirmed_rate");
    struct sb_setting *option = sb_settings_find(&job->step->settings, "rate-in");
    option = option ? option : sb_settings_find(&job->step->settings, "sample-rate");
    if (rate == 0 || (option && fabs(*(const double *)option->field / rate - 1) < 1e-12))
        return;
    sb_warn(&job->report,
            "%s: states no sample rate, and only its first second shows one, %s MHz; if the true "
            "rate is higher, frames are missing at the end of that second, and all later samples "
            "come too early; if the rate is right, confirm it with --%s %s%s",
            sb_input_name(input), sb_real_text(rate, SB_DOUBLE).text,
            option ? option->option->name : "sample-rate", sb_real_text(rate, SB_DOUBLE).text,
            option ? "" : " in 'splitbox convert', and read the copy");
}

struct sb_input *sb_list_input(struct sb_job *job, const char *location, struct sb_input *input)
{
    sb_pass_on_warnings(job, location);
    job->inputs = sb_grow(job->inputs, job->input_count, sizeof(struct sb_input *));
    job->inputs[job->input_count++] = input;
    const struct sb_shape *shape = sb_input_shape(input);
    sb_list_array(&job->report.inputs, sb_input_name(input), shape,
                  sb_elements[sb_input_element(input)].name);
    job->report.input_bytes += sb_shape_size(shape) * sb_elements[sb_input_element(input)].bytes;
    job->resources.host_bytes_taken += sb_input_buffer_bytes(input, job->resources.ranks);
    warn_of_table(job, input);
    warn_of_unconfirmed_rate(job, input);
    return input;
}

struct sb_input *sb_open_named_input(struct sb_job *job, const char *location, const char *slices)
{
    return sb_list_input(job, location, sb_open_array(job, location, slices));
}

static struct sb_input *list_matching_input(struct sb_job *job, const char *option,
                                            const char *location, struct sb_input *input,
                                            const struct sb_input *first, int spare, int least)
{
    struct sb_shape wanted = *sb_input_shape(first);
    const struct sb_shape *shape = sb_input_shape(input);
    wanted.axes -= spare;
    int skipped = wanted.axes - shape->axes;
    if (skipped < 0 || (skipped > 0 && shape->axes != least) ||
        memcmp(shape->length, wanted.length + skipped, shape->axes * sizeof *shape->length) != 0)
        sb_refuse("%s: %s is %s, and to go with %s it must be %s%s", option, sb_input_name(input),
                  sb_shape_text(shape).text, sb_input_name(first), sb_shape_text(&wanted).text,
                  sb_shape_size(shape) == sb_shape_size(&wanted)
                      ? "; 'splitbox convert --axes' reorders it"
                      : "");
    return sb_list_input(job, location, input);
}

struct sb_input *sb_open_matching_input(struct sb_job *job, const char *option,
                                        const char *location, const struct sb_input *first,
                                        int spare, int least)
{
    struct sb_input *input = sb_open_array(job, location, NULL);
    sb_require_real(job, input);
    sb_input_select_alike(input, first, spare);
    return list_matching_input(job, option, location, input, first, spare, least);
}

struct sb_input *sb_open_same_shape_input(struct sb_job *job, const char *option,
                                          const char *location, const struct sb_input *first)
{
    struct sb_input *input = sb_open_array(job, location, NULL);
    sb_require_real(job, input);
    struct sb_geometry geometry = sb_input_geometry(input);
    bool is_hyperstack = sb_frames_together(&geometry) > 0;
    /* --select counts the frames of both as they are stored. */
    if (is_hyperstack && sb_input_is_regrouped(first) && job->step->common.select) {
        input = sb_open_array(job, location, job->step->common.select);
        sb_input_regroup(input);
    } else {
        sb_input_select_volumes_alike(input, first);
    }
    return list_matching_input(job, option, location, input, first, 0, sb_input_shape(first)->axes);
}

struct sb_input *sb_open_columns(struct sb_job *job, const char *location,
                                 const struct sb_wanted_column *wanted)
{
    struct sb_input *input = sb_open_array(job, location, NULL);
    sb_input_choose_columns(input, wanted);
    sb_agree();
    return sb_list_input(job, location, input);
}

void sb_take_default(struct sb_job *job, const struct sb_input *input, const char *attribute,
                     const char *option)
{
    struct sb_setting *setting = sb_settings_find(&job->step->settings, option);
    char *value = setting->given ? NULL : sb_input_attribute(input, attribute);
    if (!value)
        return;
    sb_own(&job->owner, value, free);
    struct sb_text origin = {""};
    sb_append(&origin, "%s: attribute %s, the default of --%s", sb_input_name(input), attribute,
              option);
    sb_setting_parse(setting, value, origin.text);
}

bool sb_expect_one_volume(struct sb_job *job, const struct sb_input *input, int count)
{
    struct sb_geometry geometry = sb_input_geometry(input);
    bool joins_volumes = count == SB_MAX_DIMS && strlen(geometry.axes) <= SB_MAX_DIMS &&
                         sb_frames_together(&geometry) > 0;
    if (joins_volumes)
        sb_warn(&job->report,
                "%s: has both times and slices on its first axis, and %s takes them as one volume; "
                "take the frames of one time with --select",
                sb_input_name(input), job->step->command->name);
    return !joins_volumes;
}

bool sb_expect_space(struct sb_job *job, const struct sb_input *input, int count)
{
    struct sb_geometry geometry = sb_input_geometry(input);
    const char *axes = geometry.axes, *used = axes + sb_max(0, (int64_t)strlen(axes) - count);
    const char *other = strpbrk(used, "tc"), *space = strpbrk(axes, "zyx");
    bool is_across = other && space && space < used;
    if (is_across)
        sb_warn(
            &job->report,
            "%s: has the axes %s, and %s works over the last %d, so across %s and not along %c; "
            "reorder them with 'splitbox convert --axes', or take one %s with --select",
            sb_input_name(input), axes, job->step->command->name, count,
            *other == 't' ? "time" : "channels", *space, *other == 't' ? "time" : "channel");
    return sb_expect_one_volume(job, input, count) && !is_across;
}

void sb_require_real(const struct sb_job *job, const struct sb_input *input)
{
    if (sb_elements[sb_input_element(input)].kind == 'c')
        sb_refuse("%s: is complex, and %s needs real numbers", sb_input_name(input),
                  job->step->command->name);
}

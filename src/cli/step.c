#include "src/cli/step.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/indexes.h"
#include "src/io/array_file.h"
#include "src/io/writers.h"

#define FIELD(name) offsetof(struct sb_common_options, name)

static const char *const devices[] = {"auto", "gpu", "cpu", NULL};
static const char *const channel_words[] = {"mean", NULL};

const struct sb_option sb_file_options[] = {
    {"output", SB_TEXT, FIELD(output), "FILE", .required = true, .changes_no_result = true,
     .letter = 'o', .help = "The file to write, or a Zarr store if the name ends in .zarr."},
    {"overwrite", SB_FLAG, FIELD(overwrite), .changes_no_result = true,
     .help =
         "Replace the output if it exists, and discard any saved progress that cannot be resumed."},
    {"temporary", SB_FLAG, FIELD(temporary), .unstored = true,
     .help = "In a parameter file: hold the output for the later steps that read it, and write no "
             "file."},
    {"select", SB_SLICES, FIELD(select), "SLICES",
     .help = "Read only this part of the first input, in NumPy's slice syntax, as in 10:200,:,::2. "
             "Default: all."},
    {"channel", SB_EITHER, FIELD(channel), "N|mean", .choices = channel_words, .high = UINT16_MAX,
     .whole = true,
     .help =
         "Which channel of a colour or multi-channel image to read, counted from 0. mean averages "
         "the channels. Default: the only channel, or the grey value if all colours are equal."},
    {"series", SB_REAL, FIELD(series), "N", .high = INT32_MAX, .whole = true,
     .help = "Which series of an image to read, counted from 0. A microscope may save one series "
             "for each position of its stage. Default: the only one."},
    {"raw-shape", SB_SHAPE, FIELD(raw_shape), "A,B,...", .describes_input = true,
     .help = "Read the first input as raw binary of this shape, in C order. The size of the file "
             "must match. Default: the file's header gives the shape."},
    {"raw-dtype", SB_TEXT, FIELD(raw_dtype), "TYPE", .describes_input = true,
     .help = "The type of that raw input, as in NumPy: uint16 or u2, and for big-endian uint16be "
             "or '>u2'. Required with --raw-shape."},
    {"voxel-size", SB_REALS, FIELD(voxel_size), "Z,Y,X", .low = 0, .high = 1e100,
     .describes_input = true,
     .help = "The size of the first input's voxels, before --select is applied. Give one value for "
             "each spatial axis, or one for all. 0 means unknown. Default: what the input says."},
    {"voxel-unit", SB_TEXT, FIELD(voxel_unit), "UNIT", .describes_input = true,
     .help = "The unit of the voxel size, such as um, nm, mm or angstrom. It only names the unit, "
             "and does not rescale the sizes. Default: what the input says."},
    {"dry-run", SB_FLAG, FIELD(dry_run), .unstored = true,
     .help = "Check the job, print its memory and output size, and write nothing."},
    {"ranks", SB_INTEGER, FIELD(ranks), "N", .least = 1, .most = 1 << 20, .unstored = true,
     .help = "With --dry-run: estimate what the job needs on N ranks. Default: the number of ranks "
             "that are running."},
    {"resume", SB_FLAG, FIELD(resume), .unstored = true,
     .help = "Continue a run that was stopped or killed, and skip the steps that it finished."},
    {"progress-mark", SB_TEXT, FIELD(progress_mark), "FILE", .unstored = true,
     .help = "Create FILE as soon as this run has finished a step or saved a checkpoint. A job "
             "script can then tell whether the run made progress. Default: none."},
    {"quiet", SB_FLAG, FIELD(quiet), .changes_no_result = true,
     .help = "Print no progress and no summary."},
    {0},
};

const struct sb_option sb_device_options[] = {
    {"device", SB_CHOICE, FIELD(device), .changes_no_result = true, .choices = devices,
     .help = "Where to compute. auto takes the GPU if there is one."},
    {"memory", SB_SIZE, FIELD(memory), "SIZE", .changes_no_result = true,
     .help = "The most working memory that one rank may use on its device, such as 512M or 40G. "
             "Larger data is processed in pieces. Default: the rank's share of the free memory."},
    {"host-memory", SB_SIZE, FIELD(host_memory), "SIZE", .changes_no_result = true,
     .help = "The most host memory (RAM) that one rank may use. Default: the rank's share of the "
             "node's memory, or of the job's limit."},
    {0},
};

bool sb_is_file_option(const char *name)
{
    const struct sb_option *option = sb_file_options;
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    return option->name;
}

struct sb_step *sb_step_create(const struct sb_command *command, const char *origin,
                               bool with_files)
{
    struct sb_step *step = sb_allocate(sizeof *step);
    step->command = command;
    step->origin = sb_format("%s", origin);
    step->options = sb_allocate(command->options_bytes);
    sb_settings_add(&step->settings, command->options, step->options);
    if (with_files) {
        sb_settings_add(&step->settings, sb_file_options, &step->common);
        for (int i = 0; i < SB_LENGTH(command->lacks) && command->lacks[i]; i++)
            sb_settings_remove(&step->settings, command->lacks[i]);
        if (!sb_settings_find(&step->settings, "select")) {
            sb_settings_remove(&step->settings, "raw-shape");
            sb_settings_remove(&step->settings, "raw-dtype");
        }
        if (!command->keeps_grid && !command->keeps_voxels) {
            sb_settings_remove(&step->settings, "voxel-size");
            sb_settings_remove(&step->settings, "voxel-unit");
        }
    }
    sb_settings_add(&step->settings, sb_device_options, &step->common);
    return step;
}

struct sb_step *sb_step_copy(const struct sb_step *step)
{
    struct sb_step *copy = sb_step_create(step->command, step->origin, true);
    copy->is_typed = step->is_typed;
    copy->common = step->common;
    memcpy(copy->options, step->options, step->command->options_bytes);
    for (int i = 0; i < copy->settings.count; i++) {
        struct sb_setting *setting = &copy->settings.entries[i];
        setting->given = step->settings.entries[i].given;
        if (setting->given && sb_takes_text(setting->option))
            *(char **)setting->field = sb_format("%s", *(char **)setting->field);
    }
    for (int i = 0; i < step->input_count; i++)
        sb_step_add_input(copy, step->inputs[i]);
    return copy;
}

void sb_step_add_input(struct sb_step *step, const char *input)
{
    if (!*input)
        sb_refuse("%s: an input's name is empty", step->origin);
    int most = step->command->inputs + step->command->optional_inputs;
    if (step->input_count == most)
        sb_refuse("%s: takes %s, so '%s' is one too many; "
                  "an output goes after -o, and a pattern of frames in quotes",
                  step->origin, sb_count_text(most, "input").text, input);
    step->inputs = sb_reallocate(step->inputs, (step->input_count + 1) * (int64_t)sizeof(char *));
    step->inputs[step->input_count++] = sb_format("%s", input);
}

/* Counts through the options that name an input. NULL after the last. */
static struct sb_setting *source_setting(const struct sb_step *step, int index)
{
    for (int i = 0; i < step->settings.count; i++) {
        const struct sb_setting *setting = &step->settings.entries[i];
        if (setting->option->type == SB_ARRAY && setting->given && !sb_is_word(setting) &&
            index-- == 0)
            return (struct sb_setting *)setting;
    }
    return NULL;
}

const char *sb_step_source(const struct sb_step *step, int index)
{
    if (index < step->input_count)
        return step->inputs[index];
    const struct sb_setting *setting = source_setting(step, index - step->input_count);
    return setting ? *(const char **)setting->field : NULL;
}

void sb_replace_step_source(struct sb_step *step, int index, const char *source)
{
    if (index >= step->input_count) {
        sb_setting_parse(source_setting(step, index - step->input_count), source, step->origin);
        return;
    }
    free(step->inputs[index]);
    step->inputs[index] = sb_format("%s", source);
}

const char *sb_step_first_input(const struct sb_step *step)
{
    const char *option = step->command->input_option;
    for (int i = 0; option && i < step->settings.count; i++) {
        if (strcmp(step->settings.entries[i].option->name, option) == 0)
            return *(const char **)step->settings.entries[i].field;
    }
    return step->input_count > 0 ? step->inputs[0] : NULL;
}

char *sb_step_source_path(const struct sb_step *step, int index)
{
    struct sb_location location = sb_locate(sb_step_source(step, index));
    free(location.dataset);
    return location.path;
}

int64_t sb_step_ranks(const struct sb_step *step)
{
    return step->common.ranks ? step->common.ranks : sb_world()->ranks;
}

const struct sb_writer *sb_step_writer(const struct sb_step *step)
{
    return sb_writer_for(step->common.output);
}

int sb_step_channel(const struct sb_step *step)
{
    const struct sb_either *channel = &step->common.channel;
    if (!sb_given(&step->settings, channel))
        return SB_NO_CHANNEL;
    return channel->word ? SB_MEAN_CHANNEL : (int)channel->number;
}

int sb_step_series(const struct sb_step *step)
{
    const double *series = &step->common.series;
    return sb_given(&step->settings, series) ? (int)*series : SB_NO_SERIES;
}

void sb_steps_destroy(struct sb_step *first)
{
    for (struct sb_step *step = first, *next; step; step = next) {
        next = step->next;
        sb_forget_indexes(step);
        sb_settings_clear(&step->settings);
        for (int i = 0; i < step->input_count; i++)
            free(step->inputs[i]);
        free(step->inputs);
        free(step->options);
        free(step->origin);
        free(step);
    }
}

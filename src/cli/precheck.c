#include "src/cli/precheck.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/file_sets.h"
#include "src/cli/help.h"
#include "src/cli/indexes.h"
#include "src/io/array_file.h"
#include "src/io/base/paths.h"
#include "src/io/base/tree.h"
#include "src/io/base/units.h"
#include "src/io/binary/format.h"
#include "src/io/columns/plan.h"
#include "src/io/output.h"
#include "src/io/writers.h"

static void check_input_options(const struct sb_step *step)
{
    const char *type = step->common.raw_dtype;
    if ((step->common.raw_shape.axes > 0) != (type != NULL))
        sb_refuse("%s: a raw input needs both --raw-shape and --raw-dtype", step->origin);
    if (type && sb_parse_raw_type(type, &(bool){false}) == SB_ELEMENTS)
        sb_refuse("%s: --raw-dtype %s: is no type such as uint8, float32, '>u2' or uint16be",
                  step->origin, type);
    if (type && !sb_step_first_input(step))
        sb_refuse("%s: has no input that --raw-shape could describe", step->origin);
    if (step->common.voxel_size.count > SB_SPATIAL_AXES)
        sb_refuse("%s: --voxel-size takes at most three sizes, as in 2,0.5,0.5", step->origin);
    if (step->common.voxel_unit && !sb_name_unit((char[SB_UNIT_BYTES]){0}, step->common.voxel_unit))
        sb_refuse("%s: --voxel-unit takes one line of UTF-8 under %d bytes, such as um",
                  step->origin, SB_UNIT_BYTES);
}

static void check_settings(const struct sb_step *step)
{
    const struct sb_command *command = step->command;
    if (step->input_count < command->inputs)
        sb_refuse("%s: needs %s; see 'splitbox help %s'", step->origin,
                  sb_count_text(command->inputs, "input").text, command->name);
    if (!step->common.output)
        sb_refuse("%s: needs an output: -o OUT.h5, or 'output' in a parameter file", step->origin);
    for (int i = 0; i < step->settings.count; i++) {
        const struct sb_setting *setting = &step->settings.entries[i];
        if (setting->option->required && !setting->given)
            sb_refuse("%s: needs %s; see 'splitbox help %s'", step->origin,
                      sb_option_syntax(setting->option).text, command->name);
    }
    if (step->common.ranks && !step->common.dry_run)
        sb_refuse("--ranks: only sizes a --dry-run; to run on several ranks, use mpirun or srun");
    check_input_options(step);
    if (command->check)
        command->check(step);
}

/* The first of a step's files for which test(file, path) holds, to be freed; or NULL. */
static char *find_file(const struct sb_step *step, bool (*test)(const char *, const char *),
                       const char *path)
{
    char *file = NULL;
    for (int i = 0; step->common.output && (file = sb_step_file(step, i)) && !test(file, path); i++)
        free(file);
    return file;
}

static bool written_before(const struct sb_step *first, const struct sb_step *step,
                           const char *path)
{
    bool is_written = false;
    for (const struct sb_step *earlier = first; earlier != step; earlier = earlier->next) {
        char *file = find_file(earlier, sb_same_file, path);
        is_written |= file != NULL;
        free(file);
    }
    return is_written;
}

static void protect(const struct sb_step *first, const char *path)
{
    for (const struct sb_step *step = first; step; step = step->next) {
        const char *file = find_file(step, sb_output_displaces, path);
        if (file)
            sb_refuse("%s: would replace the input %s; choose another output", file, path);
    }
}

void sb_protect_file(const struct sb_step *first, const char *path)
{
    if (sb_world()->rank == 0)
        protect(first, path);
    sb_agree();
}

/* Whether an earlier step writes a file that `reader` can take only from the disk, for the reason
 * that `how` gives. That file cannot be temporary. */
static bool is_rewritten(const struct sb_step *first, const struct sb_step *reader,
                         const char *path, const char *how)
{
    for (const struct sb_step *earlier = first; earlier != reader; earlier = earlier->next) {
        const char *output = earlier->common.output;
        if (!sb_reads_output(path, output) &&
            !(sb_names_store(output) && sb_lies_within(path, output)))
            continue;
        if (earlier->common.temporary)
            sb_refuse("%s: reads %s %s, which needs a real file; leave out 'temporary' (%s)",
                      reader->origin, output, how, earlier->origin);
        return true;
    }
    return false;
}

static const char INDIRECTLY[] = "through a link or under another name";

struct files {
    const struct sb_step *first, *reader;
    struct sb_paths paths;
    atomic_bool has_rewritten;
};

static void check_file_behind(void *context, int64_t index)
{
    struct files *files = context;
    const char *path = files->paths.list[index];
    protect(files->reader, path);
    if (is_rewritten(files->first, files->reader, path, INDIRECTLY))
        files->has_rewritten = true;
}

/* For a folder that is an input with all that it holds. */
static void protect_folder(const struct sb_step *first, const char *folder)
{
    protect(first, folder);
    for (const struct sb_step *step = first; step; step = step->next) {
        const char *output = step->common.output;
        if (output && sb_lies_within(output, folder))
            sb_refuse("%s: lies inside the input %s; choose another output", output, folder);
    }
}

static void check_array(struct sb_step *step, int source)
{
    const char *input = sb_step_source(step, source);
    const struct sb_index *index = sb_index_of(step, input);
    if (sb_is_table(index))
        return;
    const char *gap = step->common.select ? NULL : sb_find_gap(index, NULL);
    if (gap)
        sb_refuse("%s", gap);
    struct sb_array_file *file = sb_open_array_file(input, sb_step_channel(step), index);
    if (file->check)
        file->check(file);
    file->close(file);
}

static void check_source(const struct sb_step *first, struct sb_step *step, int source,
                         const char *path)
{
    if (step->command->check_file)
        step->command->check_file(step, path);
    else
        check_array(step, source);
    /* A folder may have 100,000 files, and the time goes in waiting for the file system. */
    struct files files = {first, step, sb_files_behind(step, source, SB_FILES)};
    sb_run_tasks(files.paths.count, check_file_behind, &files);
    step->reads_output_indirectly |= files.has_rewritten;
    free(files.paths.list);

    struct sb_paths folders = sb_files_behind(step, source, SB_FOLDERS);
    if (folders.count > 0)
        protect_folder(step, path);
    for (int64_t i = 0; i < folders.count; i++) {
        protect_folder(step, folders.list[i]);
        step->reads_output_indirectly |= is_rewritten(first, step, folders.list[i], INDIRECTLY);
    }
    free(folders.list);
}

/* Its scratch file, if it needs one, is made in the folder of its name. */
static void check_temporary(const struct sb_step *step)
{
    const char *path = step->common.output;
    if (!sb_is_verbatim(sb_step_writer(step)))
        sb_refuse("%s: a temporary output can only replace an HDF5, plain Zarr or npy file; end "
                  "its name in .h5",
                  path);
    if (strstr(path, ":/"))
        sb_refuse("%s: an output is a whole file, and its datasets have fixed names; leave out the "
                  "part from ':/' on",
                  path);
    char *target = sb_follow_links(path), *folder = sb_folder_of(target);
    if (access(folder, W_OK | X_OK) != 0)
        sb_refuse("%s: cannot write in the folder %s: %s", path, folder, strerror(errno));
    free(folder);
    free(target);
}

/* A store is replaced with all that it holds. */
static void protect_earlier_outputs(const struct sb_step *first, const struct sb_step *step,
                                    const char *path)
{
    for (const struct sb_step *earlier = first; earlier != step; earlier = earlier->next) {
        const char *output = earlier->common.output;
        if (output && !earlier->common.temporary && sb_output_displaces(path, output))
            sb_refuse("%s: would replace %s, which an earlier step writes; choose another output",
                      path, output);
    }
}

static void check_written_file(const struct sb_step *first, const struct sb_step *step,
                               const char *path)
{
    if (written_before(first, step, path))
        sb_refuse("%s: %s is the output of an earlier step too", step->origin, path);
    if (!step->common.temporary)
        protect_earlier_outputs(first, step, path);
    sb_check_ending(path, step->command->is_conversion);
    if (step->common.temporary)
        check_temporary(step);
    else
        sb_check_destination(path, step->common.overwrite || step->common.resume);
    char *other_name = find_file(step, sb_same_file, path);
    if (other_name && strcmp(other_name, path) != 0)
        sb_refuse("%s: leads to the same file as %s", path, other_name);
    free(other_name);
}

static void check_files(const struct sb_step *first, struct sb_step *step)
{
    for (int i = 0; sb_step_source(step, i); i++) {
        char *path = sb_step_source_path(step, i);
        bool is_made = written_before(first, step, path);
        protect(is_made ? step : first, path);
        if (!is_made)
            check_source(first, step, i, path);
        else if (step->common.raw_dtype && sb_step_source(step, i) == sb_step_first_input(step))
            step->reads_output_indirectly |= is_rewritten(first, step, path, "as raw bytes");
        free(path);
    }
    /* A later step's inputs may change before it starts. */
    if (step != first)
        sb_forget_indexes(step);
    char *file;
    for (int i = 0; (file = sb_step_file(step, i)); i++) {
        check_written_file(first, step, file);
        free(file);
    }
    if (step->common.progress_mark && access(step->common.progress_mark, W_OK) != 0)
        sb_check_destination(step->common.progress_mark, true);
}

void sb_check_steps(struct sb_step *first)
{
    for (struct sb_step *step = first; step; step = step->next)
        check_settings(step);
    sb_name_file_sets(first);
    for (struct sb_step *step = first; step && sb_world()->rank == 0; step = step->next)
        check_files(first, step);
    sb_agree();
}

void sb_check_bench(const struct sb_step *step)
{
    for (int i = 0; i < step->settings.count; i++) {
        const struct sb_setting *setting = &step->settings.entries[i];
        if (setting->option->type == SB_ARRAY && setting->given)
            sb_refuse("--%s: a benchmark makes its own data; leave it out", setting->option->name);
    }
}

bool sb_follows_on(const struct sb_step *first, const struct sb_step *step)
{
    bool follows = false;
    if (sb_world()->rank == 0 && sb_step_first_input(step)) {
        struct sb_location location = sb_locate(sb_step_first_input(step));
        follows = written_before(first, step, location.path);
        free(location.path);
        free(location.dataset);
    }
    return !sb_true_on_all(!follows);
}

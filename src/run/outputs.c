#include "src/run/outputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/file_sets.h"
#include "src/cli/parameters.h"
#include "src/io/held/format.h"
#include "src/io/writers.h"
#include "src/run/attributes.h"
#include "src/run/holding.h"
#include "src/run/resume.h"

static void close_output(void *output)
{
    sb_output_close(output);
}

static void release_destination(void *destination)
{
    sb_release_destination(destination);
    free(destination);
}

struct sb_destination *sb_new_destination(struct sb_job *job)
{
    struct sb_destination *destination = sb_allocate(sizeof *destination);
    sb_own(&job->owner, destination, release_destination);
    return destination;
}

struct sb_destination *sb_claim(struct sb_job *job, const char *path, bool overwrite)
{
    struct sb_destination *destination = sb_new_destination(job);
    sb_claim_destination(destination, path, overwrite);
    return destination;
}

struct sb_output *sb_new_output(struct sb_job *job, struct sb_destination *destination,
                                const struct sb_dataset *datasets, int count)
{
    struct sb_output *output = sb_output_new(sb_writer_for(destination->path), destination);
    sb_own(&job->owner, output, close_output);
    output->buffer_bytes = sb_output_buffer_bytes(output->writer, job->resources.host_bytes);
    sb_output_create(output, datasets, count);
    return output;
}

static void list_dataset(struct sb_job *job, const struct sb_dataset *dataset)
{
    const char *path = job->step->common.output;
    const struct sb_writer *writer = sb_step_writer(job->step);
    struct sb_shape shape = dataset->shape;
    for (int axis = 0; writer->traits.reverses_axes && axis < shape.axes; axis++)
        shape.length[axis] = dataset->shape.length[shape.axes - 1 - axis];
    char *name = sb_holds_attributes(writer) ? sb_format("%s:/%s", path, dataset->name)
                                             : sb_format("%s", path);
    sb_list_array(&job->report.outputs, name, &shape,
                  dataset->text_bytes ? "strings" : sb_elements[dataset->element].name);
    free(name);
    job->report.output_bytes += sb_datasets_bytes(dataset, 1);
}

void sb_report_dry_run(struct sb_job *job)
{
    const struct sb_common_options *common = &job->step->common;
    bool resumes = !common->temporary && sb_would_resume(job);
    if (resumes)
        sb_append(&job->report.resumed,
                  "it would go on from the progress that an earlier run has saved");
    if (common->temporary)
        sb_describe_holding(job);
    if (!sb_true_on_all(!sb_guesses.values && !sb_guesses.shapes))
        sb_append(&job->report.resumed,
                  "%sthe sizes are estimates, since they may depend on what an "
                  "earlier step computes",
                  resumes ? "\n" : "");
    if (sb_world()->rank == 0) {
        sb_print_dry_run(&job->resources, &job->report);
        if (!resumes && !common->temporary)
            sb_check_disk_space(common->output,
                                sb_least_stored_bytes(common->output, job->report.output_bytes));
        /* Guessed values may have caused them. */
        if (!sb_guesses.values)
            fputs(job->report.warnings.text, stderr);
    }
    sb_agree();
}

static void create_output(struct sb_job *job, const struct sb_dataset *datasets, int count)
{
    if (!job->held) {
        sb_claim_output(job, sb_datasets_bytes(datasets, count));
        job->output = sb_new_output(job, job->checkpointer.checkpoint.destination, datasets, count);
        return;
    }
    job->output = sb_held_output(job->held);
    sb_own(&job->owner, job->output, close_output);
    sb_output_create(job->output, datasets, count);
}

void sb_begin_output(struct sb_job *job, const struct sb_dataset *datasets, int count)
{
    const struct sb_common_options *common = &job->step->common;
    bool speaks = sb_world()->rank == 0;
    char *parameters = sb_write_parameters(job->recipe, job->recipe_steps);
    sb_own(&job->owner, parameters, free);
    for (int i = 0; i < count; i++)
        list_dataset(job, &datasets[i]);

    double start = sb_now();
    if (job->report.working_since == 0)
        job->report.working_since = start;
    sb_arrange_holding(job, datasets, count);
    create_output(job, datasets, count);
    job->report.warns_at_once = !sb_is_dry_run(job);
    if (sb_holds_attributes(sb_step_writer(job->step)))
        sb_label_output(job, datasets[0].name, parameters);
    job->report.seconds[SB_WRITING] += sb_now() - start;
    if (sb_is_dry_run(job))
        return;
    if (speaks)
        fputs(job->report.warnings.text, stderr);
    if (speaks && !common->quiet)
        job->report.progress = sb_progress_start(
            stderr, job->step->command->name,
            (double)(job->report.input_bytes + job->report.output_bytes), sb_now());
}

struct sb_output *sb_begin_further_file(struct sb_job *job, int index,
                                        const struct sb_dataset *datasets, int count)
{
    char *path = sb_step_file(job->step, index);
    sb_own(&job->owner, path, free);
    int64_t bytes = sb_datasets_bytes(datasets, count);
    job->report.output_bytes += bytes;
    struct sb_destination *destination = sb_claim(job, path, sb_may_replace_set(job->step));
    sb_clear_destination(destination, bytes);
    struct sb_output *file = sb_new_output(job, destination, datasets, count);
    sb_output_set_integer(file, "/", "format_version", SB_FORMAT_VERSION);
    sb_output_set_text(file, "/", "fingerprint", sb_fingerprint_text(job->fingerprint).text);
    return file;
}

void sb_commit_further_files(struct sb_job *job, struct sb_output *const *files, int count)
{
    if (count == 0)
        return;
    double start = sb_now();
    sb_require_unchanged(&job->stamps);
    const struct sb_destination *first = job->output->destination;
    if (sb_world()->rank == 0 && first->may_replace && unlink(first->target) != 0 &&
        errno != ENOENT)
        sb_give_up("%s: cannot be replaced: %s", first->path, strerror(errno));
    sb_agree();
    for (int i = 0; i < count; i++)
        sb_output_commit(files[i]);
    job->report.seconds[SB_WRITING] += sb_now() - start;
}

int sb_add_dataset(struct sb_job *job, const struct sb_dataset *dataset)
{
    list_dataset(job, dataset);
    return sb_output_add(job->output, dataset);
}

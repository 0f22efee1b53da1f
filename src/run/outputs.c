/* The output of a job. */
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/parameters.h"
#include "src/io/base/destination.h"
#include "src/run/attributes.h"
#include "src/run/report.h"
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
    sb_job_own(job, destination, release_destination);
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
    struct sb_output *output = sb_output_new(destination);
    sb_job_own(job, output, close_output);
    sb_output_create(output, datasets, count);
    return output;
}

static void list_dataset(struct sb_job *job, const struct sb_dataset *dataset)
{
    const char *path = job->step->common.output;
    char *name = sb_holds_attributes(path) ? sb_format("%s:/%s", path, dataset->name)
                                           : sb_format("%s", path);
    sb_list_array(&job->outputs, name, &dataset->shape,
                  dataset->text_bytes ? "strings" : sb_elements[dataset->element].name);
    free(name);
    job->output_bytes += sb_datasets_bytes(dataset, 1);
}

void sb_write_texts(struct sb_job *job, int dataset,
                    const char *(*text_at)(void *context, int64_t index), void *context)
{
    const struct sb_dataset *texts = sb_output_dataset(job->output, dataset);
    int64_t count = sb_world()->rank == 0 ? texts->shape.length[0] : 0;
    int64_t width = texts->text_bytes, most = sb_ceil_div(SB_MIB, width);
    for (int64_t first = 0; first < count; first += most) {
        struct sb_range part = {first, sb_min(most, count - first)};
        char *buffer = sb_allocate(part.count * width);
        for (int64_t i = 0; i < part.count; i++)
            strncpy(buffer + i * width, text_at(context, first + i), width - 1);
        sb_output_write(job->output, dataset, part, buffer);
        free(buffer);
    }
    sb_agree();
}

static void finish_dry_run(struct sb_job *job)
{
    bool resumes = sb_would_resume(job);
    if (resumes)
        sb_append(&job->resumed, "it would go on from the progress that an earlier run has saved");
    if (sb_world()->rank == 0) {
        sb_print_dry_run(job);
        if (!resumes)
            sb_check_disk_space(job->step->common.output, job->output_bytes);
        fputs(job->warnings.text, stderr);
    }
    sb_agree();
}

bool sb_begin_output(struct sb_job *job, const struct sb_dataset *datasets, int count)
{
    const struct sb_common_options *common = &job->step->common;
    bool speaks = sb_world()->rank == 0;
    char *parameters = sb_write_parameters(job->step);
    sb_job_own(job, parameters, free);
    for (int i = 0; i < count; i++)
        list_dataset(job, &datasets[i]);
    if (common->dry_run) {
        finish_dry_run(job);
        return false;
    }

    double start = sb_now();
    if (job->working_since == 0)
        job->working_since = start;
    sb_claim_output(job, sb_datasets_bytes(datasets, count));
    job->output = sb_new_output(job, job->checkpoint.destination, datasets, count);
    if (sb_holds_attributes(common->output))
        sb_label_output(job, datasets[0].name, parameters);
    job->seconds[SB_WRITING] += sb_now() - start;
    if (speaks)
        fputs(job->warnings.text, stderr);
    if (speaks && !common->quiet)
        job->progress = sb_progress_start(stderr, job->step->command->name,
                                          (double)(job->input_bytes + job->output_bytes), sb_now());
    return true;
}

int sb_add_dataset(struct sb_job *job, const struct sb_dataset *dataset)
{
    list_dataset(job, dataset);
    return sb_output_add(job->output, dataset);
}

void sb_write_elements(struct sb_job *job, int dataset, struct sb_range elements, const void *data)
{
    sb_output_write(job->output, dataset, elements, data);
}

void sb_require_no_overflow(const struct sb_job *job, struct sb_number number, const void *data,
                            int64_t count)
{
    if (sb_find_not_finite(number, data, count) < 0)
        return;
    bool can_widen =
        number.precision == SB_SINGLE && sb_settings_find(&job->step->settings, "precision");
    sb_refuse("%s: the values are so large that the transform overflows; %s", job->step->origin,
              can_widen ? "use --precision double" : "scale them down");
}

void sb_write_whole(struct sb_job *job, int dataset, const void *data)
{
    struct sb_range all = {0, sb_shape_size(&sb_output_dataset(job->output, dataset)->shape)};
    if (sb_world()->rank == 0)
        sb_output_write(job->output, dataset, all, data);
}

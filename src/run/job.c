#include "src/run/job.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/io/input_read.h"
#include "src/run/array/boxes.h"
#include "src/run/holding.h"
#include "src/run/machine.h"
#include "src/run/outputs.h"
#include "src/run/report.h"

static struct sb_job *running;

struct sb_job *sb_job_start(struct sb_step *step)
{
    running = sb_allocate(sizeof *running);
    running->step = step;
    running->report = (struct sb_report){
        .command = step->command->name,
        .origin = step->origin,
        .offers_double = sb_settings_find(&step->settings, "precision") != NULL,
        .transport = {"none"},
        .started = sb_now(),
    };
    running->checkpointer.mark = step->common.progress_mark;
    struct sb_common_options options = step->common;
    if (step->command->is_conversion)
        options.device = SB_CPU_ONLY;
    running->world = sb_world();
    running->resources = sb_find_resources(&options, &running->report.device_note);
    if (options.output && !options.temporary)
        running->resources.host_bytes_taken +=
            sb_output_buffer_bytes(sb_step_writer(step), running->resources.host_bytes);
    running->boxes = sb_new_boxes(&running->resources, &running->owner, &running->report,
                                  options.ranks > 0, sb_is_dry_run(running));
    return running;
}

static void close_job(void)
{
    sb_progress_end(&running->report.progress);
    sb_release_owned(&running->owner);
    free(running->inputs);
    free(running);
    running = NULL;
}

void sb_job_abandon(enum sb_exit_status status)
{
    if (!running)
        return;
    struct sb_destination *destination = running->checkpointer.checkpoint.destination;
    if (status == SB_EXIT_BAD_INPUT && destination && !destination->is_resumed &&
        destination->cleanup == SB_KEPT_UNLESS_REFUSED)
        destination->cleanup = SB_REMOVED;
    close_job();
}

static void warn_of_invalid_data(struct sb_job *job)
{
    for (int i = 0; i < job->input_count; i++) {
        if (!sb_true_on_all(!sb_input_has_given_invalid(job->inputs[i])))
            sb_warn(&job->report, "%s: has frames that are marked invalid; they were read as zeros",
                    sb_input_name(job->inputs[i]));
    }
}

void sb_job_finish(struct sb_job *job)
{
    if (job->output && sb_is_dry_run(job)) {
        sb_output_commit(job->output);
        if (!job->step->is_sizing_pass)
            sb_report_dry_run(job);
    } else if (job->output) {
        sb_require_unchanged(&job->stamps);
        double start = sb_now();
        job->report.seconds[SB_EXCHANGING] += sb_exchanged_seconds(job->boxes);
        job->report.seconds[SB_COMPUTING] =
            start - job->report.working_since + job->report.overlapped_seconds -
            job->report.seconds[SB_READING] - job->report.seconds[SB_EXCHANGING] -
            job->report.seconds[SB_WRITING];
        if (sb_output_commit(job->output))
            sb_mark_progress(&job->checkpointer);
        job->report.seconds[SB_WRITING] += sb_now() - start;
        sb_progress_end(&job->report.progress);
        warn_of_invalid_data(job);
        if (job->step->common.temporary)
            sb_describe_holding(job);
        if (!job->step->common.quiet)
            sb_print_summary(&job->resources, &job->report);
    }
    close_job();
}

#include "src/run/job.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/run/array/boxes.h"
#include "src/run/report.h"
#include "src/run/resources.h"
#include "src/run/resume.h"

struct sb_possession {
    void *thing;
    void (*release)(void *thing);
    struct sb_possession *earlier;
};

static struct sb_job *running;

struct sb_job *sb_job_start(struct sb_step *step)
{
    running = sb_allocate(sizeof *running);
    running->step = step;
    running->started = sb_now();
    running->transport = "none";
    struct sb_common_options options = step->common;
    if (step->command->is_conversion)
        options.device = SB_CPU_ONLY;
    running->resources = sb_find_resources(&options, &running->device_note);
    return running;
}

void sb_job_own(struct sb_job *job, void *thing, void (*release)(void *thing))
{
    struct sb_possession *possession = sb_allocate(sizeof *possession);
    *possession = (struct sb_possession){thing, release, job->possessions};
    job->possessions = possession;
}

static void close_job(void)
{
    sb_progress_end(&running->progress);
    for (struct sb_possession *last = running->possessions, *earlier; last; last = earlier) {
        earlier = last->earlier;
        last->release(last->thing);
        free(last);
    }
    free(running);
    running = NULL;
}

void sb_job_abandon(enum sb_exit_status status)
{
    if (!running)
        return;
    struct sb_destination *destination = running->checkpoint.destination;
    if (status == SB_EXIT_BAD_INPUT && destination && !destination->is_resumed &&
        destination->fate == SB_KEPT_UNLESS_REFUSED)
        destination->fate = SB_REMOVED;
    close_job();
}

void sb_job_finish(struct sb_job *job)
{
    if (job->output) {
        sb_require_unchanged(&job->stamps);
        double start = sb_now();
        job->seconds[SB_EXCHANGING] += sb_exchanged_seconds(job);
        job->seconds[SB_COMPUTING] = start - job->working_since + job->overlapped_seconds -
                                     job->seconds[SB_READING] - job->seconds[SB_EXCHANGING] -
                                     job->seconds[SB_WRITING];
        if (sb_output_commit(job->output))
            sb_mark_progress(job);
        job->seconds[SB_WRITING] += sb_now() - start;
        sb_progress_end(&job->progress);
        if (!job->step->common.quiet)
            sb_print_summary(job);
    }
    close_job();
}

struct allocation {
    const struct sb_device *device;
    void (*release)(const struct sb_device *device, void *memory);
    void *memory;
};

static void release_allocation(void *thing)
{
    struct allocation *allocation = thing;
    allocation->release(allocation->device, allocation->memory);
    free(allocation);
}

static void *own_allocation(struct sb_job *job, struct allocation allocation)
{
    struct allocation *kept = sb_allocate(sizeof *kept);
    *kept = allocation;
    sb_job_own(job, kept, release_allocation);
    return allocation.memory;
}

void *sb_job_allocate(struct sb_job *job, const struct sb_device *device, int64_t bytes)
{
    return own_allocation(
        job, (struct allocation){device, sb_device_release, sb_device_allocate(device, bytes)});
}

void *sb_job_allocate_pinned(struct sb_job *job, const struct sb_device *device, int64_t bytes)
{
    return own_allocation(job, (struct allocation){device, sb_device_release_pinned,
                                                   sb_device_allocate_pinned(device, bytes)});
}

void sb_claim_host_memory(struct sb_job *job, int64_t bytes, const char *what)
{
    struct sb_resources *resources = &job->resources;
    resources->host_bytes_taken += bytes;
    if (resources->host_bytes_taken > resources->host_bytes)
        sb_refuse("--host-memory: holding %s needs %s, and a rank has %s", what,
                  sb_bytes_text(resources->host_bytes_taken).text,
                  sb_bytes_text(resources->host_bytes).text);
    sb_agree();
}

/* A job is one step while it runs. Commands and benchmarks hold the job, and hand each method only
 * the parts that it uses. Every function is collective. */
#ifndef SB_RUN_JOB_H
#define SB_RUN_JOB_H

#include "src/base/error.h"
#include "src/base/world.h"
#include "src/io/held/held.h"
#include "src/run/array/boxes.h"
#include "src/run/checkpointer.h"
#include "src/run/fingerprint.h"

struct sb_job {
    struct sb_step *step;
    /* The ranks that are running. A dry run may plan its `resources` for other ranks. */
    const struct sb_world *world;
    struct sb_resources resources;
    struct sb_owner owner;
    struct sb_report report;
    struct sb_boxes *boxes;
    struct sb_output *output; /* It is NULL until sb_begin_output() has begun it. */
    struct sb_checkpointer checkpointer;
    /* A temporary step or a dry run fills `held` in place of a file. It belongs to the caller of
     * sb_job_start(). `later_room` is the memory that later steps leave for it. */
    struct sb_held *held;
    struct sb_tier_bytes later_room;
    /* The temporary steps whose outputs lead to this step, followed by this step. */
    const struct sb_step *const *recipe;
    int recipe_steps;

    const struct sb_input **inputs; /* All those in the summary. */
    int input_count;
    /* The output takes over some attributes of this input. */
    const struct sb_input *first_input;
    /* These say what the result depends on. The caller of sb_job_start() keeps the stamps. */
    struct sb_fingerprint fingerprint;
    struct sb_stamps stamps;
};

/* Starts the job of a step, and opens its device. Only one job runs at a time. */
struct sb_job *sb_job_start(struct sb_step *step);

/* Whether the step is only being sized. Not collective. */
static inline bool sb_is_dry_run(const struct sb_job *job)
{
    return job->step->common.dry_run || job->step->is_sizing_pass;
}

/* Commits the output, if there is one, prints the summary and closes everything. Refuses if an
 * input has changed during the job. */
void sb_job_finish(struct sb_job *job);

/* Closes everything that the running job has open. Its unfinished output is removed, unless
 * progress has been saved. After a refusal the saved progress is removed too, unless some of it
 * comes from an earlier run. */
void sb_job_abandon(enum sb_exit_status status);

#endif

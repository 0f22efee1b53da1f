/* A job is one step while it runs. Commands and benchmarks hold the job, and hand each method only
 * the parts that it uses. Every function is collective. */
#ifndef SB_RUN_JOB_H
#define SB_RUN_JOB_H

#include "src/base/error.h"
#include "src/io/held/held.h"
#include "src/run/array/boxes.h"
#include "src/run/checkpointer.h"
#include "src/run/fingerprint.h"

struct sb_job {
    struct sb_step *step;
    struct sb_resources resources;
    struct sb_owner owner;
    struct sb_report report;
    struct sb_boxes *boxes;
    struct sb_output *output; /* It is NULL until sb_begin_output() has begun it. */
    struct sb_checkpointer checkpointer;
    /* What a temporary step or a dry run fills in place of a file, and the room that later steps
     * leave it. The caller of sb_job_start() keeps it. */
    struct sb_held *held;
    struct sb_room later_room;
    /* The temporary steps behind this one, and then this one. */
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

/* Opens the device. One job runs at a time. */
struct sb_job *sb_job_start(struct sb_step *step);

/* Whether the step is only being sized. Not collective. */
static inline bool sb_is_dry_run(const struct sb_job *job)
{
    return job->step->common.dry_run || job->step->is_rehearsal;
}

/* Commits the output, if there is one, prints the summary and closes everything. Refuses if an
 * input has changed during the job. */
void sb_job_finish(struct sb_job *job);

/* Closes everything that a running job has. Its unfinished output is removed, unless it has saved
 * progress. A refusal removes even that, if no earlier run had a part in it. */
void sb_job_abandon(enum sb_exit_status status);

#endif

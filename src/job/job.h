/* A job: one step while it runs. It owns what is opened for it, and closes it whether the step
 * ends well or is refused. Every function is collective unless it says otherwise. */
#ifndef SB_JOB_H
#define SB_JOB_H

#include "mpi/layout.h"
#include "src/cli/progress.h"
#include "src/cli/step.h"
#include "src/io/input.h"
#include "src/io/output.h"

enum sb_activity { SB_READING, SB_COMPUTING, SB_EXCHANGING, SB_WRITING, SB_ACTIVITIES };

struct sb_job {
    struct sb_step *step;
    struct sb_resources resources;
    struct sb_output *output;

    /* For the dry run's report and the summary. */
    struct sb_text inputs, outputs, arrangement, device_note;
    const char *transport;
    int64_t device_bytes, host_bytes, input_bytes, output_bytes;
    double started, seconds[SB_ACTIVITIES];
    struct sb_progress progress;

    struct sb_possession *possessions;
};

/* Opens the device. One job runs at a time. */
struct sb_job *sb_job_start(struct sb_step *step);

/* Commits the output, if there is one, prints the summary and closes everything. */
void sb_job_finish(struct sb_job *job);

/* Closes everything that a running job has, and removes its unfinished output. */
void sb_job_abandon(void);

/* Things are released in the reverse order. Not collective. */
void sb_job_own(struct sb_job *job, void *thing, void (*release)(void *thing));

/* The step's input number `index`; --select applies to the first. */
struct sb_input *sb_open_input(struct sb_job *job, int index);

/* Any array file, whole or in part. */
struct sb_input *sb_open_array(struct sb_job *job, const char *location, const char *slices);

/* Creates the output with these datasets, of which the first is the main one, and records the
 * settings as they are now. A dry run prints its report instead, and gets false. */
bool sb_begin_output(struct sb_job *job, const struct sb_dataset *datasets, int count);

/* Gives a dataset of the output the input's attribute `name`, as text, if it has one. */
void sb_copy_attribute(struct sb_job *job, const struct sb_input *input, const char *dataset,
                       const char *name);

/* An empty output that the job owns. */
struct sb_output *sb_new_output(struct sb_job *job);

#endif

/* A job: one step while it runs. It owns what is opened for it, and closes it whether the step
 * ends well or is refused. Every function is collective unless it says otherwise. */
#ifndef SB_JOB_H
#define SB_JOB_H

#include "src/base/error.h"
#include "src/cli/progress.h"
#include "src/cli/step.h"
#include "src/io/input.h"
#include "src/io/output.h"
#include "src/run/array/box.h"
#include "src/run/array/plan.h"
#include "src/run/checkpoint.h"
#include "src/run/fingerprint.h"

enum sb_activity { SB_READING, SB_COMPUTING, SB_EXCHANGING, SB_WRITING, SB_ACTIVITIES };

struct sb_job {
    struct sb_step *step;
    struct sb_resources resources;
    const struct sb_input *first_input;
    struct sb_output *output;
    struct sb_box *boxes[SB_MOST_BOXES];
    int box_count;

    /* For resuming. */
    struct sb_fingerprint fingerprint;
    struct sb_stamps stamps; /* Borrowed. */
    struct sb_checkpoint checkpoint;
    void *memo;
    int64_t memo_bytes;
    double next_save;
    struct sb_spool *spools; /* The last that was opened. */

    /* For the dry run's report and the summary. */
    struct sb_text inputs, outputs, arrangement, device_note, resumed, note, result;
    struct sb_text warnings;
    const char *transport;
    int64_t device_bytes, host_bytes, input_bytes, output_bytes;
    double started, working_since;
    double seconds[SB_ACTIVITIES]; /* Computing is what the others leave of the work. */
    double overlapped_seconds;     /* By how much they add up to more than the time taken. */
    struct sb_progress progress;

    struct sb_possession *possessions;
};

/* Opens the device. One job runs at a time. */
struct sb_job *sb_job_start(struct sb_step *step);

/* Commits the output, if there is one, prints the summary and closes everything. Refuses if an
 * input has changed during the job. */
void sb_job_finish(struct sb_job *job);

/* Closes everything that a running job has. Its unfinished output is removed, unless it has saved
 * progress. A refusal removes even that, if no earlier run had a part in it. */
void sb_job_abandon(enum sb_exit_status status);

/* Things are released in the reverse order. Not collective. */
void sb_job_own(struct sb_job *job, void *thing, void (*release)(void *thing));

/* Memory that the job owns. Not collective. */
void *sb_job_allocate(struct sb_job *job, const struct sb_device *device, int64_t bytes);
void *sb_job_allocate_pinned(struct sb_job *job, const struct sb_device *device, int64_t bytes);

/* Counts memory that the step will hold for `what`, or refuses if a rank has too little. */
void sb_claim_host_memory(struct sb_job *job, int64_t bytes, const char *what);

/* Adds a line that is printed once the output is begun, even with --quiet: so a refusal before that
 * is the only message. Not collective. */
SB_PRINTF(2, 3) void sb_warn(struct sb_job *job, const char *format, ...);

/* Inputs */

/* The step's input number `index`; --select applies to the first. */
struct sb_input *sb_open_input(struct sb_job *job, int index);

/* An input that an option names, or that is a part of one. */
struct sb_input *sb_open_named_input(struct sb_job *job, const char *location, const char *slices);

/* The real input that `option` names to go with the first one. Its shape is the first one's without
 * its `spare` last axes, or else the last `least` axes of that. If it matches the first input's
 * file rather than its selection, --select applies to it too. */
struct sb_input *sb_open_companion(struct sb_job *job, const char *option, const char *location,
                                   const struct sb_input *first, int spare, int least);

/* Any array file, whole or in part, left out of the summary. */
struct sb_input *sb_open_array(struct sb_job *job, const char *location, const char *slices);

/* Adds such an array to the summary and to the memory that is counted. Not collective. */
struct sb_input *sb_list_input(struct sb_job *job, const char *location, struct sb_input *input);

/* Sets `option` from the input's `attribute`, if that is there and the user has left the option
 * open. Refuses a value that the user could not have given. Not collective. */
void sb_take_default(struct sb_job *job, const struct sb_input *input, const char *attribute,
                     const char *option);

/* Refuses complex elements. */
void sb_require_real(const struct sb_job *job, const struct sb_input *input);

/* All of a small input, in host memory that the job owns. Refuses NaN and infinity. */
void *sb_read_whole(struct sb_job *job, struct sb_input *input, struct sb_number number);

/* Reads consecutive elements as sb_input_read() does, refuses NaN and infinity, and shows progress.
 * `share` is the part of the input that this rank reads. Not collective: sb_agree() must follow. */
void sb_read_finite(struct sb_job *job, struct sb_input *input, struct sb_block block,
                    int64_t horizon, struct sb_number number, double share);

/* Counts the time since `started`, before the output is begun, as reading. Not collective. */
void sb_count_early_reading(struct sb_job *job, double started);

/* The output */

/* Creates the output with these datasets, of which the first is the main one, and records the
 * settings as they are now. A dry run prints its report instead, and gets false. */
bool sb_begin_output(struct sb_job *job, const struct sb_dataset *datasets, int count);

/* A dataset whose size was not known at the beginning. Returns its index. */
int sb_add_dataset(struct sb_job *job, const struct sb_dataset *dataset);

/* Writes consecutive elements of a dataset. Not collective. */
void sb_write_elements(struct sb_job *job, int dataset, struct sb_range elements, const void *data);

/* Writes all of a small dataset, from rank 0. */
void sb_write_whole(struct sb_job *job, int dataset, const void *data);

/* Writes a dataset of strings, which rank 0 asks for in their order. */
void sb_write_texts(struct sb_job *job, int dataset,
                    const char *(*text_at)(void *context, int64_t index), void *context);

/* Refuses a transform's result that is not finite. Not collective: sb_agree() must follow. */
void sb_require_no_overflow(const struct sb_job *job, struct sb_number number, const void *data,
                            int64_t count);

/* A number as an attribute of the output. */
void sb_record_real(struct sb_job *job, const char *name, double value);

/* Gives a dataset of the output the input's attribute `name`, as text, if it has one. */
void sb_copy_attribute(struct sb_job *job, const struct sb_input *input, const char *dataset,
                       const char *name);

/* Other files */

/* A zeroed one, which the job owns. Not collective. */
struct sb_destination *sb_new_destination(struct sb_job *job);

/* A place for an output, which the job owns. It is yet to be cleared or adopted. */
struct sb_destination *sb_claim(struct sb_job *job, const char *path, bool overwrite);

/* An output there, which the job owns. */
struct sb_output *sb_new_output(struct sb_job *job, struct sb_destination *destination,
                                const struct sb_dataset *datasets, int count);

#endif

/* What a step tells the user: its warnings, its progress, and the summary with its clocks.
 * Nothing here is collective unless it says so. */
#ifndef SB_RUN_REPORT_H
#define SB_RUN_REPORT_H

#include "src/cli/progress.h"
#include "src/run/resources.h"

enum sb_activity { SB_READING, SB_COMPUTING, SB_EXCHANGING, SB_WRITING, SB_ACTIVITIES };

struct sb_report {
    const char *command, *origin; /* Messages name the step by these. */
    bool offers_double;           /* The user can ask the command for double precision. */

    /* These are the lines of the summary, and of a dry run's report. */
    struct sb_text inputs, outputs, holding, arrangement, device_note, resumed, note, result;
    struct sb_text transport, measured;
    struct sb_process_grid grid; /* Of the boxes, if there are any. */
    int64_t device_bytes, host_bytes, input_bytes, output_bytes;

    struct sb_text warnings; /* They wait here until the output is begun. */
    bool warns_at_once;

    double started, working_since;
    double seconds[SB_ACTIVITIES]; /* Computing is what the other activities leave of the work. */
    /* By how much the activities, which overlap, exceed the time taken. */
    double overlapped_seconds;
    struct sb_progress progress;
};

/* Adds a warning, which is printed even with --quiet. It is held back until the output is begun, so
 * that a refusal before then is the only message. */
SB_PRINTF(2, 3) void sb_warn(struct sb_report *report, const char *format, ...);

/* Counts the time since `started` as reading, before the output is begun. */
void sb_count_early_reading(struct sb_report *report, double started);

/* Adds a line to the list of inputs or of outputs. */
void sb_list_array(struct sb_text *list, const char *name, const struct sb_shape *shape,
                   const char *type);

/* Prints the report of a dry run. Only rank 0 calls this. */
void sb_print_dry_run(const struct sb_resources *resources, const struct sb_report *report);

/* Collective. Prints the summary. Each time in it is that of the slowest rank. */
void sb_print_summary(const struct sb_resources *resources, const struct sb_report *report);

/* Gives a text such as "gpu (NVIDIA H100), 4 ranks, transport peer". */
struct sb_text sb_machine_text(const struct sb_resources *resources,
                               const struct sb_report *report);

#endif

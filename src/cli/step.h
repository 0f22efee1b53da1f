/* A step: one command with its inputs and all its settings. */
#ifndef SB_STEP_H
#define SB_STEP_H

#include "src/cli/options.h"

enum sb_device_choice { SB_ANY_DEVICE, SB_GPU_ONLY, SB_CPU_ONLY };

/* The options of every command. */
struct sb_common_options {
    const char *output, *select, *progress_mark;
    struct sb_either channel;
    double series;
    struct sb_shape raw_shape;
    struct sb_reals voxel_size;
    const char *raw_dtype, *voxel_unit;
    bool temporary, overwrite, resume, dry_run, quiet;
    int64_t ranks;
    enum sb_device_choice device;
    int64_t memory, host_memory;
};

/* The tables of the common options. sb_file_options apply only to a command that reads and writes
 * files, and not to its benchmark. */
extern const struct sb_option sb_file_options[], sb_device_options[];

bool sb_is_file_option(const char *name);

struct sb_command;
struct sb_writer;

struct sb_step {
    const struct sb_command *command;
    char *origin;        /* For messages: "fft", or "job.yml:3". */
    bool is_typed;       /* The step was given on the command line, and not in a parameter file. */
    bool is_sizing_pass; /* It is a copy that is only sized, and prints nothing. */
    /* Set only on rank 0. The step reads an earlier step's file through a link within an input, or
     * as raw bytes. A placeholder (see src/run/chain.h) then cannot stand in for that file. */
    bool reads_output_indirectly;
    char **inputs;
    int input_count;
    struct sb_common_options common;
    void *options; /* The command's own struct. */
    struct sb_settings settings;
    struct sb_indexed_input *indexes;
    struct sb_step *next;
};

/* Makes a step with default settings. It has the sb_file_options only if `with_files` is set. */
struct sb_step *sb_step_create(const struct sb_command *command, const char *origin,
                               bool with_files);
/* A step with the same inputs and settings, but with no indexes and no next step. */
struct sb_step *sb_step_copy(const struct sb_step *step);

void sb_step_add_input(struct sb_step *step, const char *input);

/* Returns source number `index`, or NULL after the last. A step's sources are its inputs, followed
 * by the inputs that its options name. */
const char *sb_step_source(const struct sb_step *step, int index);

void sb_replace_step_source(struct sb_step *step, int index, const char *source);

/* The input that --select applies to, or NULL. */
const char *sb_step_first_input(const struct sb_step *step);

/* Returns the path of the file that holds source number `index`, to be freed. */
char *sb_step_source_path(const struct sb_step *step, int index);

/* The ranks that the step is planned for: those of --ranks, or else those that are running. */
int64_t sb_step_ranks(const struct sb_step *step);

/* The writer of the step's output, whose name has been checked. */
const struct sb_writer *sb_step_writer(const struct sb_step *step);

/* The user's --channel and --series, as array_file.h takes them. */
int sb_step_channel(const struct sb_step *step);
int sb_step_series(const struct sb_step *step);

/* Destroys the following steps too. */
void sb_steps_destroy(struct sb_step *first);

#endif

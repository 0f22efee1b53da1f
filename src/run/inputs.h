/* Opens the inputs of a job, which then owns them. Every function is collective unless it says
 * otherwise. */
#ifndef SB_RUN_INPUTS_H
#define SB_RUN_INPUTS_H

#include "src/io/tables/header.h"
#include "src/run/job.h"

/* Opens the step's input number `index`. The first one is cut down by --select. */
struct sb_input *sb_open_input(struct sb_job *job, int index);

/* Opens an input that an option names, or that is a part of one. */
struct sb_input *sb_open_named_input(struct sb_job *job, const char *location, const char *slices);

/* Opens a real-valued input that `option` names to go with the input `first`, such as a mask. Its
 * shape must be that of `first` without the last `spare` axes, or else the last `least` axes of
 * that shape. If it matches the file of `first` rather than the selection, --select applies to it
 * too. */
struct sb_input *sb_open_matching_input(struct sb_job *job, const char *option,
                                        const char *location, const struct sb_input *first,
                                        int spare, int least);

/* As sb_open_matching_input(), for an input that has the whole shape of `first`. Either of the two
 * may store times and slices on one axis where the other has two. */
struct sb_input *sb_open_same_shape_input(struct sb_job *job, const char *option,
                                          const char *location, const struct sb_input *first);

/* Opens any array file, whole or in part, and leaves it out of the summary. */
struct sb_input *sb_open_array(struct sb_job *job, const char *location, const char *slices);

/* Adds an input from sb_open_array() to the summary, and counts its memory. Not collective. */
struct sb_input *sb_list_input(struct sb_job *job, const char *location, struct sb_input *input);

/* Gives the warnings that indexing an input has found, as opening the input would. Not
 * collective. */
void sb_pass_on_warnings(struct sb_job *job, const char *location);

/* Sets `option` from the input's `attribute`, if that is there and the user has left the option
 * open. Refuses a value that the user could not have given. Not collective. */
void sb_take_default(struct sb_job *job, const struct sb_input *input, const char *attribute,
                     const char *option);

/* Warns if the last `count` axes, over which the command works, join the volumes of several times.
 * Returns false if it has warned. Not collective. */
bool sb_expect_one_volume(struct sb_job *job, const struct sb_input *input, int count);

/* The same, but it also warns if those axes include time or channels and leave out an axis of
 * space. */
bool sb_expect_space(struct sb_job *job, const struct sb_input *input, int count);

/* Refuses complex elements. */
void sb_require_real(const struct sb_job *job, const struct sb_input *input);

/* Opens an input whose columns have meanings. If it is a text table whose `wanted` columns can be
 * identified, the input has just those, in their order. The caller must still check the shape. */
struct sb_input *sb_open_columns(struct sb_job *job, const char *location,
                                 const struct sb_wanted_column *wanted);

#endif

/* Runs the streams that methods describe. Every function is collective. */
#ifndef SB_RUN_STREAM_DRIVER_H
#define SB_RUN_STREAM_DRIVER_H

#include "src/run/job.h"
#include "src/run/stream/stream.h"

/* Takes every block that an earlier run has not done through a planned stream, and releases its
 * memory. */
void sb_run_stream(struct sb_job *job, const struct sb_stream *stream);

/* Plans and runs a stream that only reads, to learn something before the output is begun. It
 * runs on the CPU, and in a dry run too. */
void sb_run_survey(struct sb_job *job, struct sb_stream *stream);

/* Only counts its memory, for a dry run that does not need what it would find. */
void sb_size_survey(struct sb_job *job, struct sb_stream *stream);

#endif

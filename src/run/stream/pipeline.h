/* Runs a rank's three stages side by side. One thread reads, and another feeds the device. The main
 * thread, which alone may call MPI and HDF5, writes, and also makes the reading thread's calls to
 * HDF5. Nothing here is collective, and any call may refuse. */
#ifndef SB_PIPELINE_H
#define SB_PIPELINE_H

#include "src/run/owner.h"
#include "src/run/stream/pending_blocks.h"
#include "src/run/stream/stages.h"

struct sb_pipeline;

/* Prepares the state, and starts on this rank's share of the pending blocks. The pipeline takes
 * over `pending`, and the owner gets the pipeline. The ring is not yet allocated. */
struct sb_pipeline *sb_start_pipeline(struct sb_owner *owner, struct sb_ring ring,
                                      struct sb_pending_blocks pending);

/* Writes this rank's next block, and returns where it lies. */
struct sb_stream_piece sb_write_next(struct sb_pipeline *pipeline);

/* Pauses the computing of further blocks, and returns how many have been begun in all. Once those
 * are written, the state and the growing tables reflect exactly those blocks, and do not change
 * until sb_resume_pipeline(). */
int64_t sb_pause_pipeline(struct sb_pipeline *pipeline);
void sb_resume_pipeline(struct sb_pipeline *pipeline);

void *sb_pipeline_state(const struct sb_pipeline *pipeline);

/* Ends the threads, frees the memory, and adds its times to the report's. `elapsed` leaves out what
 * the main thread has spent on other things. */
void sb_end_pipeline(struct sb_pipeline *pipeline, double elapsed);

#endif

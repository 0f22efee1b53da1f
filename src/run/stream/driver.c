/* Takes a stream through its rounds. After each the ranks agree whether to fail, to save their
 * progress, or to stop. */
#include "src/run/stream/driver.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/io/held/held.h"
#include "src/run/stream/blocks.h"
#include "src/run/stream/pipeline.h"
#include "src/run/stream/table_output.h"

/* Between two saves a stream works so many times as long as the first of them took. */
static const double WORK_FOR_A_SAVE = 30;

struct driver {
    struct sb_job *job;
    const struct sb_stream *stream;
    struct sb_stream unsaved_stream; /* It takes the stream's place if the output is held. */
    struct sb_pipeline *pipeline;
    int64_t written;          /* Of this rank's blocks. */
    struct sb_range *unsaved; /* Their rows, since the last save. */
    int64_t unsaved_count;
    double outside_seconds; /* Spent on agreeing and saving. */
};

static void destroy(void *driver)
{
    free(((struct driver *)driver)->unsaved);
    free(driver);
}

static void write_block(struct driver *driver)
{
    struct sb_range rows = sb_rows_of(driver->stream, sb_write_next(driver->pipeline));
    driver->written++;
    if (driver->stream->is_unsaved)
        return;
    driver->unsaved =
        sb_reallocate(driver->unsaved, (driver->unsaved_count + 1) * (int64_t)sizeof rows);
    driver->unsaved[driver->unsaved_count++] = rows;
}

static void merge(const struct driver *driver)
{
    const struct sb_stream *stream = driver->stream;
    if (stream->merge)
        stream->merge(stream->context, driver->job->resources.device,
                      sb_pipeline_state(driver->pipeline));
}

static void drain(struct driver *driver)
{
    for (int64_t begun = sb_pause_pipeline(driver->pipeline); driver->written < begun;)
        write_block(driver);
}

/* The pipelines of all ranks have been drained. */
static void save(struct driver *driver)
{
    struct sb_job *job = driver->job;
    double started = sb_now();
    merge(driver);
    sb_keep_structure(&job->checkpointer.checkpoint, job->output);
    sb_save_growing_tables(&job->checkpointer);
    sb_enter_rows(&job->checkpointer.checkpoint, driver->unsaved, driver->unsaved_count);
    driver->unsaved_count = 0;
    sb_save_progress(&job->checkpointer, job->output);
    job->report.seconds[SB_WRITING] += sb_now() - started;
    driver->outside_seconds += sb_now() - started;
}

static double share_done(const struct driver *driver)
{
    const struct sb_checkpoint *checkpoint = &driver->job->checkpointer.checkpoint;
    double rows = 0;
    for (int64_t i = 0; i < checkpoint->head.ranges; i++)
        rows += (double)checkpoint->done[i].count;
    return rows / (double)(driver->stream->frames * driver->stream->rows);
}

/* Returns whether all ranks have written their `turns`. */
static bool end_round(struct driver *driver, int64_t turns)
{
    struct sb_job *job = driver->job;
    double started = sb_now();
    if (sb_is_asked_to_stop())
        drain(driver);
    double waiting_since = sb_now();
    sb_agree();
    job->report.seconds[SB_EXCHANGING] += sb_now() - waiting_since;
    driver->outside_seconds += sb_now() - waiting_since;
    bool is_complete = sb_true_on_all(driver->written == turns);
    if (is_complete && driver->stream->part.count == 0)
        return true;
    if (driver->stream->is_unsaved) {
        sb_stop_if_asked();
        return is_complete;
    }

    const char *signal = sb_stop_signal();
    if (!signal && !sb_true_on_all(started >= job->checkpointer.next_save))
        return is_complete;
    started = sb_now();
    drain(driver);
    sb_agree();
    save(driver);
    if (signal)
        sb_stop("%s: stopped by %s, with %.0f%% of %s saved; --resume goes on from there, if you "
                "add it to the same command",
                job->step->common.output, signal, floor(100 * share_done(driver)),
                driver->stream->part.count ? "this band" : "it");
    sb_resume_pipeline(driver->pipeline);
    job->checkpointer.next_save = sb_now() + WORK_FOR_A_SAVE * (sb_now() - started);
    return is_complete;
}

/* What an earlier run has done counts only if it was on the same part. */
static struct sb_pending_blocks take_up(struct driver *driver)
{
    struct sb_job *job = driver->job;
    const struct sb_stream *stream = driver->stream;
    struct sb_checkpoint_head *head = &job->checkpointer.checkpoint.head;
    if (stream->is_unsaved)
        return sb_list_pending_blocks(stream, NULL, 0);
    if (head->part.first != stream->part.first || head->part.count != stream->part.count)
        head->ranges = 0;
    head->part = stream->part;
    if (job->checkpointer.checkpoint.destination->is_resumed && !*job->report.resumed.text)
        sb_append(&job->report.resumed, "resumed with %.0f%% of %s done",
                  floor(100 * share_done(driver)), stream->part.count ? "a band" : "it");
    job->report.progress.total_bytes *= stream->part.count ? 1 : 1 - share_done(driver);
    return sb_list_pending_blocks(stream, job->checkpointer.checkpoint.done, head->ranges);
}

void sb_run_stream(struct sb_job *job, const struct sb_stream *stream)
{
    struct driver *driver = sb_allocate(sizeof *driver);
    *driver = (struct driver){job, stream};
    sb_own(&job->owner, driver, destroy);
    if (job->held) {
        driver->unsaved_stream = *stream;
        driver->unsaved_stream.is_unsaved = true;
        stream = driver->stream = &driver->unsaved_stream;
    }
    struct sb_pending_blocks pending = take_up(driver);
    int rank = job->resources.rank, ranks = job->resources.ranks;
    int64_t turns = sb_stream_turns(pending.blocks, rank, ranks);
    struct sb_ring ring = {stream, &job->resources, &job->report, job->output};
    driver->pipeline = sb_start_pipeline(&job->owner, ring, pending);

    double started = sb_now();
    int64_t due = 0;
    for (int64_t round = 0; pending.blocks > 0; round++) {
        due += sb_stream_run(pending.blocks, round, rank, ranks).count;
        /* Each run does at least one block, however early it is asked to stop. */
        while (driver->written < due && (driver->written == 0 || !sb_is_asked_to_stop()))
            write_block(driver);
        if (end_round(driver, turns))
            break;
    }
    double elapsed = sb_now() - started - driver->outside_seconds;
    merge(driver);
    sb_end_pipeline(driver->pipeline, elapsed);
}

static void survey(struct sb_job *job, struct sb_stream *stream, bool runs)
{
    const struct sb_resources resources = job->resources;
    const struct sb_text arrangement = job->report.arrangement;
    int64_t device_bytes = job->report.device_bytes;
    job->resources.device = &sb_cpu;
    job->resources.rank = sb_world()->rank;
    job->resources.ranks = sb_world()->ranks;
    stream->is_unsaved = true;
    sb_plan_stream(&job->resources, &job->report, stream);
    if (runs) {
        sb_fit_held((struct sb_tier_bytes){
            {INT64_MAX, job->resources.host_bytes - stream->plan.host_bytes}});
        sb_run_stream(job, stream);
    }
    job->resources = resources;
    job->report.arrangement = arrangement;
    job->report.device_bytes = device_bytes;
}

void sb_run_survey(struct sb_job *job, struct sb_stream *stream)
{
    if (job->step->is_sizing_pass) {
        sb_guesses.shapes = true;
        sb_refuse("it reads an input before it can be sized");
    }
    if (job->report.working_since == 0)
        job->report.working_since = sb_now();
    survey(job, stream, true);
    /* What a survey finds may decide the shapes of the output. */
    if (sb_guesses.values)
        sb_guesses.shapes = true;
}

void sb_size_survey(struct sb_job *job, struct sb_stream *stream)
{
    survey(job, stream, false);
}

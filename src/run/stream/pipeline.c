#include "src/run/stream/pipeline.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/failure.h"
#include "src/base/world.h"
#include "src/io/base/main_thread.h"
#include "src/io/input_read.h"
#include "src/run/stream/blocks.h"
#include "src/run/stream/stages.h"

struct worker {
    struct sb_pipeline *pipeline;
    void (*work)(void *pipeline);
    pthread_t thread;
};

struct sb_pipeline {
    struct sb_ring ring;
    struct sb_pending_blocks pending;
    int64_t turns;
    bool main_reads; /* No other thread may. */
    int team;        /* OpenMP's setting is not inherited by a new thread. */
    struct worker workers[2];
    int working;

    /* The reader's place. */
    int64_t round, block;
    struct sb_range run;
    double seconds[SB_STAGES], awaited_seconds;

    pthread_mutex_t mutex; /* For the rest. */
    pthread_cond_t changed;
    int64_t done[SB_STAGES];
    int64_t begun; /* Blocks that have been let into the compute stage. */
    bool is_held, stopped, is_ending;
    struct sb_main_thread_call call; /* That the reader is waiting for, if it has work. */
    double call_started;
    struct sb_failure failure;
};

static struct sb_range own_run(const struct sb_pipeline *pipeline, int64_t round)
{
    const struct sb_resources *resources = pipeline->ring.resources;
    return sb_stream_run(pipeline->pending.blocks, round, resources->rank, resources->ranks);
}

/* The reader waits even if the stream has been stopped, since the call may be using its stack. */
static void send_call(void *context, struct sb_main_thread_call call)
{
    struct sb_pipeline *pipeline = context;
    double sent = omp_get_wtime();
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->call = call;
    pthread_cond_broadcast(&pipeline->changed);
    while (pipeline->call.work && !pipeline->is_ending)
        pthread_cond_wait(&pipeline->changed, &pipeline->mutex);
    bool was_run = !pipeline->call.work;
    pthread_mutex_unlock(&pipeline->mutex);
    if (!was_run)
        sb_stop("the stream has ended"); /* Only to leave the thread: the run has failed already. */
    pipeline->seconds[SB_READ_STAGE] -= pipeline->call_started - sent;
}

/* For the main thread, which holds the mutex. False if no call is waiting. */
static bool run_call(struct sb_pipeline *pipeline)
{
    struct sb_main_thread_call call = pipeline->call;
    if (!call.work)
        return false;
    pipeline->call_started = omp_get_wtime();
    pthread_mutex_unlock(&pipeline->mutex);
    call.work(call.context);
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->call.work = NULL;
    pthread_cond_broadcast(&pipeline->changed);
    return true;
}

/* For the main thread, which holds the mutex. If other ranks may ask it for data, it looks for
 * their requests and sleeps only briefly. */
static void await_change(struct sb_pipeline *pipeline)
{
    enum { NAP_NANOSECONDS = 100000, NANOSECONDS = 1000000000 };
    if (!sb_has_service()) {
        pthread_cond_wait(&pipeline->changed, &pipeline->mutex);
        return;
    }
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + NAP_NANOSECONDS) / NANOSECONDS;
    end.tv_nsec = (end.tv_nsec + NAP_NANOSECONDS) % NANOSECONDS;
    pthread_cond_timedwait(&pipeline->changed, &pipeline->mutex, &end);
    pthread_mutex_unlock(&pipeline->mutex);
    sb_serve();
    pthread_mutex_lock(&pipeline->mutex);
}

/* Waits until `stage` may take its next turn. False if the stream has been stopped instead. */
static bool await_turn(struct sb_pipeline *pipeline, enum sb_pipeline_stage stage)
{
    int64_t lead = stage == SB_READ_STAGE ? pipeline->ring.stream->plan.slots : 0;
    const int64_t *before = &pipeline->done[(stage + SB_STAGES - 1) % SB_STAGES];
    pthread_mutex_lock(&pipeline->mutex);
    bool computes = stage == SB_COMPUTE_STAGE;
    while (!pipeline->stopped &&
           (pipeline->done[stage] >= *before + lead || (computes && pipeline->is_held))) {
        if (stage != SB_WRITE_STAGE)
            pthread_cond_wait(&pipeline->changed, &pipeline->mutex);
        else if (!run_call(pipeline))
            await_change(pipeline);
    }
    pipeline->begun += computes;
    bool goes_on = !pipeline->stopped;
    pthread_mutex_unlock(&pipeline->mutex);
    return goes_on;
}

/* Before the main thread gets busy, so that the reader has something to decode meanwhile. */
static void serve_reader(struct sb_pipeline *pipeline)
{
    sb_serve();
    pthread_mutex_lock(&pipeline->mutex);
    run_call(pipeline);
    pthread_mutex_unlock(&pipeline->mutex);
}

static void end_turn(struct sb_pipeline *pipeline, enum sb_pipeline_stage stage, double started)
{
    pipeline->seconds[stage] += omp_get_wtime() - started;
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->done[stage]++;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->mutex);
}

/* The first failure counts. Without one, it is the main thread that ends the stream. */
static void stop(struct sb_pipeline *pipeline, const struct sb_failure *failure)
{
    pthread_mutex_lock(&pipeline->mutex);
    if (failure && !pipeline->stopped)
        pipeline->failure = *failure;
    pipeline->stopped = true;
    pipeline->is_ending |= !failure;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->mutex);
}

static void read_next(struct sb_pipeline *pipeline)
{
    double started = omp_get_wtime();
    if (pipeline->block == pipeline->run.first + pipeline->run.count) {
        pipeline->run = own_run(pipeline, pipeline->round++);
        pipeline->block = pipeline->run.first;
    }
    const struct sb_pending_blocks *pending = &pipeline->pending;
    bool is_alone = pipeline->ring.resources->ranks == 1;
    int64_t end = is_alone ? pending->blocks : pipeline->run.first + pipeline->run.count;
    sb_read_stage(&pipeline->ring, pipeline->done[SB_READ_STAGE],
                  sb_pending_piece(pending, pipeline->block++), sb_pending_piece(pending, end - 1));
    end_turn(pipeline, SB_READ_STAGE, started);
}

static void read_all(void *context)
{
    struct sb_pipeline *pipeline = context;
    sb_route_main_thread_calls(send_call, pipeline);
    for (int64_t turn = 0; turn < pipeline->turns && await_turn(pipeline, SB_READ_STAGE); turn++)
        read_next(pipeline);
}

static void compute_all(void *context)
{
    struct sb_pipeline *pipeline = context;
    sb_device_attach(pipeline->ring.resources->device);
    for (int64_t turn = 0; turn < pipeline->turns && await_turn(pipeline, SB_COMPUTE_STAGE);
         turn++) {
        double started = omp_get_wtime();
        sb_compute_stage(&pipeline->ring, turn);
        end_turn(pipeline, SB_COMPUTE_STAGE, started);
    }
}

/* With no thread to read, the main one fills the ring between its writes. */
struct sb_stream_piece sb_write_next(struct sb_pipeline *pipeline)
{
    int64_t turn = pipeline->done[SB_WRITE_STAGE], room = turn + pipeline->ring.stream->plan.slots;
    while (pipeline->main_reads && pipeline->done[SB_READ_STAGE] < sb_min(room, pipeline->turns))
        read_next(pipeline);
    if (!await_turn(pipeline, SB_WRITE_STAGE))
        sb_fail(&pipeline->failure);
    serve_reader(pipeline);
    double queued = omp_get_wtime();
    sb_await_block(&pipeline->ring, turn);
    pipeline->awaited_seconds += omp_get_wtime() - queued;
    serve_reader(pipeline);
    double started = omp_get_wtime();
    struct sb_stream_piece piece = sb_write_stage(&pipeline->ring, turn);
    end_turn(pipeline, SB_WRITE_STAGE, started);
    return piece;
}

static int64_t set_hold(struct sb_pipeline *pipeline, bool is_held)
{
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->is_held = is_held;
    int64_t begun = pipeline->begun;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->mutex);
    return begun;
}

int64_t sb_pause_pipeline(struct sb_pipeline *pipeline)
{
    return set_hold(pipeline, true);
}

void sb_resume_pipeline(struct sb_pipeline *pipeline)
{
    set_hold(pipeline, false);
}

void *sb_pipeline_state(const struct sb_pipeline *pipeline)
{
    return pipeline->ring.state;
}

static void *run_worker(void *context)
{
    struct worker *worker = context;
    struct sb_failure failure;
    omp_set_num_threads(worker->pipeline->team);
    if (!sb_try(worker->work, worker->pipeline, &failure))
        stop(worker->pipeline, &failure);
    return NULL;
}

static void start_worker(struct sb_pipeline *pipeline, void (*work)(void *pipeline))
{
    struct worker *worker = &pipeline->workers[pipeline->working];
    *worker = (struct worker){pipeline, work};
    int error = pthread_create(&worker->thread, NULL, run_worker, worker);
    if (error)
        sb_fault("cannot start a thread: %s", strerror(error));
    pipeline->working++;
}

static void join_workers(struct sb_pipeline *pipeline)
{
    stop(pipeline, NULL);
    while (pipeline->working > 0)
        pthread_join(pipeline->workers[--pipeline->working].thread, NULL);
}

/* After a refusal, the workers may still be using the inputs, which the owner closes after this. */
static void destroy(void *context)
{
    struct sb_pipeline *pipeline = context;
    join_workers(pipeline);
    sb_ring_release(&pipeline->ring);
    sb_free_pending_blocks(&pipeline->pending);
    pthread_cond_destroy(&pipeline->changed);
    pthread_mutex_destroy(&pipeline->mutex);
    free(pipeline);
}

static bool suits_any_thread(const struct sb_stream *stream)
{
    bool suits = true;
    for (const struct sb_operand *operand = stream->operands;
         operand < stream->operands + SB_MOST_OPERANDS; operand++)
        suits &= !operand->input || sb_input_suits_any_thread(operand->input);
    return suits;
}

struct sb_pipeline *sb_start_pipeline(struct sb_owner *owner, struct sb_ring ring,
                                      struct sb_pending_blocks pending)
{
    const struct sb_stream *stream = pending.stream;
    struct sb_pipeline *pipeline = sb_allocate(sizeof *pipeline);
    pipeline->ring = ring;
    pipeline->pending = pending;
    pipeline->turns = sb_stream_turns(pending.blocks, ring.resources->rank, ring.resources->ranks);
    pipeline->main_reads = !suits_any_thread(stream);
    pipeline->team = omp_get_max_threads();
    pthread_mutex_init(&pipeline->mutex, NULL);
    pthread_cond_init(&pipeline->changed, NULL);
    sb_own(owner, pipeline, destroy);
    sb_ring_allocate(&pipeline->ring);
    if (stream->prepare)
        stream->prepare(stream->context, ring.resources->device, pipeline->ring.state);

    if (!pipeline->main_reads)
        start_worker(pipeline, read_all);
    start_worker(pipeline, compute_all);
    return pipeline;
}

void sb_end_pipeline(struct sb_pipeline *pipeline, double elapsed)
{
    join_workers(pipeline);
    sb_ring_release(&pipeline->ring);
    struct sb_report *report = pipeline->ring.report;
    const double *seconds = pipeline->seconds;
    report->seconds[SB_READING] += seconds[SB_READ_STAGE];
    report->seconds[SB_WRITING] += seconds[SB_WRITE_STAGE];
    report->overlapped_seconds += seconds[SB_READ_STAGE] + seconds[SB_COMPUTE_STAGE] +
                                  pipeline->awaited_seconds + seconds[SB_WRITE_STAGE] - elapsed;
}

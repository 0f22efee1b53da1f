/* Runs the stages of a stream side by side: a thread reads, another feeds the device, and the main
 * one, which alone may call MPI and HDF5, writes. */
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/failure.h"
#include "kernels/cpu/cpu.h"
#include "mpi/world.h"
#include "src/stream/stages.h"

struct worker {
    struct driver *driver;
    void (*work)(void *driver);
    pthread_t thread;
};

struct driver {
    struct sb_ring ring;
    int64_t rounds, turns;
    int team; /* OpenMP's setting is not inherited by a new thread. */
    struct worker workers[2];
    int working;

    /* The reader's place. */
    int64_t round, block;
    struct sb_range run;
    double seconds[SB_STAGES], awaited_seconds;

    pthread_mutex_t mutex; /* For the rest. */
    pthread_cond_t changed;
    int64_t done[SB_STAGES];
    bool stopped;
    struct sb_failure failure;
};

static struct sb_range own_run(const struct driver *driver, int64_t round)
{
    const struct sb_resources *resources = &driver->ring.job->resources;
    return sb_stream_run(driver->ring.stream->plan.blocks, round, resources->rank,
                         resources->ranks);
}

/* Waits until `stage` may take its next turn. False if the stream has been stopped instead. */
static bool await_turn(struct driver *driver, enum sb_stage stage)
{
    int64_t lead = stage == SB_READ_STAGE ? driver->ring.stream->plan.slots : 0;
    const int64_t *before = &driver->done[(stage + SB_STAGES - 1) % SB_STAGES];
    pthread_mutex_lock(&driver->mutex);
    while (!driver->stopped && driver->done[stage] >= *before + lead)
        pthread_cond_wait(&driver->changed, &driver->mutex);
    bool goes_on = !driver->stopped;
    pthread_mutex_unlock(&driver->mutex);
    return goes_on;
}

static void end_turn(struct driver *driver, enum sb_stage stage, double started)
{
    driver->seconds[stage] += omp_get_wtime() - started;
    pthread_mutex_lock(&driver->mutex);
    driver->done[stage]++;
    pthread_cond_broadcast(&driver->changed);
    pthread_mutex_unlock(&driver->mutex);
}

/* `failure` may be NULL. The first one counts. */
static void stop(struct driver *driver, const struct sb_failure *failure)
{
    pthread_mutex_lock(&driver->mutex);
    if (failure && !driver->stopped)
        driver->failure = *failure;
    driver->stopped = true;
    pthread_cond_broadcast(&driver->changed);
    pthread_mutex_unlock(&driver->mutex);
}

static void read_next(struct driver *driver)
{
    double started = omp_get_wtime();
    if (driver->block == driver->run.first + driver->run.count) {
        driver->run = own_run(driver, driver->round++);
        driver->block = driver->run.first;
    }
    sb_read_stage(&driver->ring, driver->done[SB_READ_STAGE], driver->block++, driver->run);
    end_turn(driver, SB_READ_STAGE, started);
}

static void read_all(void *context)
{
    struct driver *driver = context;
    for (int64_t turn = 0; turn < driver->turns && await_turn(driver, SB_READ_STAGE); turn++)
        read_next(driver);
}

static void compute_all(void *context)
{
    struct driver *driver = context;
    driver->ring.job->resources.device->attach();
    for (int64_t turn = 0; turn < driver->turns && await_turn(driver, SB_COMPUTE_STAGE); turn++) {
        double started = omp_get_wtime();
        sb_compute_stage(&driver->ring, turn);
        end_turn(driver, SB_COMPUTE_STAGE, started);
    }
}

static void write_next(struct driver *driver)
{
    int64_t turn = driver->done[SB_WRITE_STAGE];
    if (!await_turn(driver, SB_WRITE_STAGE))
        sb_fail(&driver->failure);
    double queued = omp_get_wtime();
    sb_await_block(&driver->ring, turn);
    double started = omp_get_wtime();
    driver->awaited_seconds += started - queued;
    sb_write_stage(&driver->ring, turn);
    end_turn(driver, SB_WRITE_STAGE, started);
}

static void *run_worker(void *context)
{
    struct worker *worker = context;
    struct sb_failure failure;
    omp_set_num_threads(worker->driver->team);
    if (!sb_try(worker->work, worker->driver, &failure))
        stop(worker->driver, &failure);
    return NULL;
}

static void start_worker(struct driver *driver, void (*work)(void *driver))
{
    struct worker *worker = &driver->workers[driver->working];
    *worker = (struct worker){driver, work};
    int error = pthread_create(&worker->thread, NULL, run_worker, worker);
    if (error)
        sb_fault("cannot start a thread: %s", strerror(error));
    driver->working++;
}

static void join_workers(struct driver *driver)
{
    stop(driver, NULL);
    while (driver->working > 0)
        pthread_join(driver->workers[--driver->working].thread, NULL);
}

/* After a refusal, the workers may still be using the inputs, which the job closes after this. */
static void destroy(void *context)
{
    struct driver *driver = context;
    join_workers(driver);
    sb_ring_release(&driver->ring);
    pthread_cond_destroy(&driver->changed);
    pthread_mutex_destroy(&driver->mutex);
    free(driver);
}

static struct driver *create(struct sb_job *job, const struct sb_stream *stream)
{
    struct driver *driver = sb_allocate(sizeof *driver);
    driver->ring = (struct sb_ring){job, stream};
    driver->team = omp_get_max_threads();
    driver->rounds = sb_stream_rounds(stream->plan.blocks, job->resources.ranks);
    for (int64_t round = 0; round < driver->rounds; round++)
        driver->turns += own_run(driver, round).count;
    pthread_mutex_init(&driver->mutex, NULL);
    pthread_cond_init(&driver->changed, NULL);
    sb_job_own(job, driver, destroy);
    sb_ring_allocate(&driver->ring);
    return driver;
}

static bool suits_any_thread(const struct sb_stream *stream)
{
    bool suits = true;
    for (const struct sb_lane *lane = stream->lanes; lane < stream->lanes + SB_MOST_LANES; lane++)
        suits &= !lane->input || sb_input_suits_any_thread(lane->input);
    return suits;
}

/* With no thread to read, the main one fills the ring between its writes. */
static void run_round(struct driver *driver, int64_t round, bool reads)
{
    for (int64_t left = own_run(driver, round).count; left > 0; left--) {
        int64_t room = driver->done[SB_WRITE_STAGE] + driver->ring.stream->plan.slots;
        while (reads && driver->done[SB_READ_STAGE] < sb_min(room, driver->turns))
            read_next(driver);
        write_next(driver);
    }
    double started = sb_now();
    sb_agree();
    driver->ring.job->seconds[SB_EXCHANGING] += sb_now() - started;
}

static void count_seconds(struct sb_job *job, const struct driver *driver, double elapsed)
{
    const double *seconds = driver->seconds;
    job->seconds[SB_READING] += seconds[SB_READ_STAGE];
    job->seconds[SB_WRITING] += seconds[SB_WRITE_STAGE];
    job->overlapped_seconds += seconds[SB_READ_STAGE] + seconds[SB_COMPUTE_STAGE] +
                               driver->awaited_seconds + seconds[SB_WRITE_STAGE] - elapsed;
}

void sb_run_stream(struct sb_job *job, const struct sb_stream *stream)
{
    const struct sb_device *device = job->resources.device;
    struct driver *driver = create(job, stream);
    if (stream->prepare)
        stream->prepare(stream->context, device, driver->ring.state);

    double started = sb_now(), exchanged = job->seconds[SB_EXCHANGING];
    bool main_reads = !suits_any_thread(stream);
    if (!main_reads)
        start_worker(driver, read_all);
    start_worker(driver, compute_all);
    for (int64_t round = 0; round < driver->rounds; round++)
        run_round(driver, round, main_reads);
    join_workers(driver);
    count_seconds(job, driver, sb_now() - started - (job->seconds[SB_EXCHANGING] - exchanged));

    if (stream->merge)
        stream->merge(stream->context, device, driver->ring.state);
    sb_ring_release(&driver->ring);
}

void sb_run_survey(struct sb_job *job, struct sb_stream *stream)
{
    const struct sb_job before = *job;
    job->resources.device = &sb_cpu;
    job->resources.rank = sb_world()->rank;
    job->resources.ranks = sb_world()->ranks;
    if (job->working_since == 0)
        job->working_since = sb_now();
    sb_plan_stream(job, stream);
    sb_run_stream(job, stream);
    job->resources = before.resources;
    job->arrangement = before.arrangement;
    job->device_bytes = before.device_bytes;
}

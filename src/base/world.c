#include "src/base/world.h"

#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/base/text.h"
#include "mpi/context/cache.h"
#include "src/base/allocation.h"
#include "src/base/error.h"

enum { FAULT_MICROSECONDS = 500000, LAST_TO_SPEAK = 8 };

static struct sb_world world;
static struct sb_transport_cache cache;

static void (*clean_up_job)(enum sb_exit_status status);
static void (*service)(void);

/* The sb_try_together() that is under way. */
static struct trial {
    jmp_buf place;
    void (*clean_up)(enum sb_exit_status status);
    struct sb_failure *failure;
} * trial;

const struct sb_world *sb_world(void)
{
    return &world;
}

struct sb_context sb_world_context(const struct sb_device *device)
{
    return (struct sb_context){world.all, world.rank, world.ranks, device, &cache, world.rank};
}

void sb_set_service(void (*serve)(void))
{
    service = serve;
}

bool sb_has_service(void)
{
    return service != NULL;
}

void sb_serve(void)
{
    if (service)
        service();
}

void sb_serve_until(MPI_Request request)
{
    for (int is_done = 0; !is_done;) {
        sb_serve();
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    }
}

static void reduce(void *value, MPI_Datatype type, MPI_Op operation, MPI_Comm comm)
{
    if (!service) {
        MPI_Allreduce(MPI_IN_PLACE, value, 1, type, operation, comm);
        return;
    }
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, value, 1, type, operation, comm, &request);
    sb_serve_until(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* `status` is 0 on a rank that has no objection. Votes use `control`, so that a refusal can never
 * be matched with another collective call. */
static void vote(int status, const char *message)
{
    int objector = status ? world.rank : world.ranks;
    reduce(&objector, MPI_INT, MPI_MIN, world.control);
    if (objector == world.ranks)
        return;

    struct sb_failure verdict = {.status = status};
    snprintf(verdict.message, sizeof verdict.message, "%s", message);
    MPI_Bcast(&verdict, sizeof verdict, MPI_BYTE, objector, world.control);

    service = NULL;
    if (trial) {
        struct trial *failed = trial;
        trial = NULL;
        failed->clean_up(verdict.status);
        *failed->failure = verdict;
        longjmp(failed->place, 1);
    }
    clean_up_job(verdict.status);
    if (world.rank == 0) {
        fflush(stdout);
        fprintf(stderr, "splitbox: %s\n", verdict.message);
    }
    sb_world_stop();
    exit(verdict.status);
}

void sb_agree(void)
{
    vote(0, "");
}

bool sb_try_together(void (*work)(void *context), void *context,
                     void (*clean_up)(enum sb_exit_status status), struct sb_failure *failure)
{
    struct trial attempt = {.clean_up = clean_up, .failure = failure};
    if (setjmp(attempt.place) != 0)
        return false;
    trial = &attempt;
    work(context);
    sb_agree();
    trial = NULL;
    return true;
}

static void object(enum sb_exit_status status, const char *message)
{
    vote((int)status, message);
}

/* Skips all finalisers: after a failed write, those of HDF5 crash. */
static void abort_job(const char *message)
{
    fflush(stdout);
    if (world.ranks == 1) {
        fprintf(stderr, "splitbox: %s\n", message);
    } else {
        /* A full disk stops many ranks at once. The lowest speaks first, and ends the others. */
        signal(SIGTERM, SIG_DFL);
        usleep((useconds_t)(FAULT_MICROSECONDS * sb_min(world.rank, LAST_TO_SPEAK)));
        fprintf(stderr, "splitbox: rank %d: %s\n", world.rank, message);
        MPI_Abort(MPI_COMM_WORLD, SB_EXIT_FAILED);
    }
    _Exit(SB_EXIT_FAILED);
}

static int64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : 0;
}

/* How many processes the launcher has started with this one, or 0 if there is no launcher. mpirun
 * may itself run within a step of Slurm, so it is asked first. SLURM_NTASKS would not do, since a
 * batch script has it too. */
static int64_t launched_processes(void)
{
    static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                         "SLURM_STEP_NUM_TASKS"};
    /* Of the tasks of `srun --pty bash`, only one has a user who types commands. */
    if (getenv("SLURM_PTY_PORT") && number_in("SLURM_TASK_PID") != getpid())
        return 0;
    for (int i = 0; i < SB_LENGTH(counts); i++) {
        if (getenv(counts[i]))
            return number_in(counts[i]);
    }
    return 0;
}

/* An MPI that does not speak the launcher's PMI takes each process for a whole job. */
static void refuse_split_launch(void)
{
    int64_t launched = launched_processes();
    if (world.ranks == 1 && launched > 1 && number_in("SPLITBOX_INDEPENDENT") != 1)
        sb_refuse(
            "%" PRId64 " processes were launched, but MPI sees this one alone; use the mpirun "
            "of splitbox's MPI, or give srun the plug-in that suits it (see srun --mpi=list). "
            "If each is meant to be a job of its own, set SPLITBOX_INDEPENDENT=1",
            launched);
}

void sb_world_start(void (*clean_up)(enum sb_exit_status status))
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);

    world.all = MPI_COMM_WORLD;
    MPI_Comm_rank(world.all, &world.rank);
    MPI_Comm_size(world.all, &world.ranks);
    MPI_Comm_split_type(world.all, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL, &world.node);
    MPI_Comm_rank(world.node, &world.node_rank);
    MPI_Comm_size(world.node, &world.node_ranks);
    world.nodes = world.node_rank == 0;
    MPI_Allreduce(MPI_IN_PLACE, &world.nodes, 1, MPI_INT, MPI_SUM, world.all);

    MPI_Comm_dup(world.all, &world.control);
    clean_up_job = clean_up;
    sb_set_error_handlers((struct sb_error_handlers){.agreed = object, .local = abort_job});
    refuse_split_launch();
}

void sb_world_stop(void)
{
    sb_release_cache(&cache);
    sb_set_error_handlers((struct sb_error_handlers){0});
    /* A launcher kills the rest once one rank has left with an error, so none leaves early. */
    MPI_Barrier(world.control);
    MPI_Comm_free(&world.control);
    MPI_Comm_free(&world.node);
    MPI_Finalize();
}

bool sb_true_on_all(bool value)
{
    return sb_least_of_all(value) != 0;
}

int64_t sb_least_of_all(int64_t value)
{
    reduce(&value, MPI_INT64_T, MPI_MIN, world.all);
    return value;
}

double sb_most_of_all(double value)
{
    reduce(&value, MPI_DOUBLE, MPI_MAX, world.all);
    return value;
}

static void sum_over_all(void *values, int64_t count, MPI_Datatype type, int64_t bytes_each)
{
    enum { AT_ONCE = 1 << 20 };
    for (int64_t done = 0; done < count; done += AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * bytes_each,
                      (int)sb_min(AT_ONCE, count - done), type, MPI_SUM, world.all);
}

void sb_sum_over_all(int64_t *values, int64_t count)
{
    sum_over_all(values, count, MPI_INT64_T, sizeof *values);
}

void sb_sum_reals_over_all(double *values, int64_t count)
{
    sum_over_all(values, count, MPI_DOUBLE, sizeof *values);
}

int64_t sb_sum_over_lower(int64_t value)
{
    int64_t with_own = 0;
    MPI_Scan(&value, &with_own, 1, MPI_INT64_T, MPI_SUM, world.all);
    return with_own - value;
}

static MPI_Datatype new_item_type(int bytes)
{
    MPI_Datatype item;
    MPI_Type_contiguous(bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    return item;
}

/* MPI passes no context to an operation, so that of sb_combine_on_first() waits here. */
static void (*combine_items)(const void *from, void *into, int64_t count);

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void call_combine(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    combine_items(from, into, *count);
}

void sb_combine_on_first(void *items, int count, int bytes_each,
                         void (*combine)(const void *from, void *into, int64_t count))
{
    MPI_Datatype item = new_item_type(bytes_each);
    MPI_Op operation;
    combine_items = combine;
    MPI_Op_create(call_combine, true, &operation);
    MPI_Reduce(world.rank == 0 ? MPI_IN_PLACE : items, items, count, item, operation, 0, world.all);
    MPI_Op_free(&operation);
    MPI_Type_free(&item);
}

void sb_barrier(void)
{
    MPI_Barrier(world.all);
}

void sb_broadcast(void *data, int64_t bytes)
{
    for (int64_t done = 0; done < bytes; done += SB_GIB)
        MPI_Bcast((char *)data + done, (int)sb_min(SB_GIB, bytes - done), MPI_BYTE, 0, world.all);
}

void *sb_append_all(void *list, int64_t *total, const void *items, int64_t count, int bytes_each)
{
    int own = (int)count, *counts = sb_allocate((2 * world.ranks + 1) * (int64_t)sizeof *counts);
    int *starts = counts + world.ranks;
    MPI_Allgather(&own, 1, MPI_INT, counts, 1, MPI_INT, world.all);
    for (int rank = 0; rank < world.ranks; rank++)
        starts[rank + 1] = starts[rank] + counts[rank];
    list = sb_reallocate(list, (*total + starts[world.ranks]) * bytes_each);

    MPI_Datatype item = new_item_type(bytes_each);
    MPI_Allgatherv(items, own, item, (char *)list + *total * bytes_each, counts, starts, item,
                   world.all);
    MPI_Type_free(&item);
    *total += starts[world.ranks];
    free(counts);
    return list;
}

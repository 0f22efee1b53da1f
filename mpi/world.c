#include "mpi/world.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/base/text.h"

static struct sb_world world;

/* Votes have a communicator of their own, so that a refusal can never be matched with another
 * collective call. */
static MPI_Comm ballot;

static void (*clean_up_job)(void);

const struct sb_world *sb_world(void)
{
    return &world;
}

/* `status` is 0 on a rank that has no objection. */
static void vote(int status, const char *message)
{
    int objector = status ? world.rank : world.ranks;
    MPI_Allreduce(MPI_IN_PLACE, &objector, 1, MPI_INT, MPI_MIN, ballot);
    if (objector == world.ranks)
        return;

    struct {
        int status;
        char message[SB_MESSAGE_BYTES];
    } verdict = {.status = status};
    snprintf(verdict.message, sizeof verdict.message, "%s", message);
    MPI_Bcast(&verdict, sizeof verdict, MPI_BYTE, objector, ballot);

    clean_up_job();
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
        fprintf(stderr, "splitbox: rank %d: %s\n", world.rank, message);
        MPI_Abort(MPI_COMM_WORLD, SB_EXIT_FAILED);
    }
    _Exit(SB_EXIT_FAILED);
}

void sb_world_start(void (*clean_up)(void))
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

    MPI_Comm_dup(world.all, &ballot);
    clean_up_job = clean_up;
    sb_set_error_handlers((struct sb_error_handlers){.agreed = object, .local = abort_job});
}

void sb_world_stop(void)
{
    sb_set_error_handlers((struct sb_error_handlers){0});
    /* A launcher kills the rest once one rank has left with an error, so none leaves early. */
    MPI_Barrier(ballot);
    MPI_Comm_free(&ballot);
    MPI_Comm_free(&world.node);
    MPI_Finalize();
}

bool sb_true_on_all(bool value)
{
    return sb_least_of_all(value) != 0;
}

int64_t sb_least_of_all(int64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, world.all);
    return value;
}

double sb_most_of_all(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, world.all);
    return value;
}

void sb_sum_over_all(int64_t *values, int64_t count)
{
    enum { AT_ONCE = 1 << 20 };
    for (int64_t done = 0; done < count; done += AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)sb_min(AT_ONCE, count - done), MPI_INT64_T,
                      MPI_SUM, world.all);
}

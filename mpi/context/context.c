#include "mpi/context/context.h"

#include <stdlib.h>
#include <string.h>

bool sb_mpi_check(const struct sb_context *context, int code)
{
    if (code == MPI_SUCCESS)
        return true;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, reason, &length);
    sb_set_error(sb_error_of(context), SB_MPI_FAILED, "MPI failed: %s", reason);
    return false;
}

/* `code` is the result of the call that has made the context's communicator. */
static enum sb_status adopt(struct sb_context *context, int code)
{
    if (!sb_mpi_check(context, code)) {
        context->comm = MPI_COMM_NULL;
        return SB_MPI_FAILED;
    }
    MPI_Comm_set_errhandler(context->comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(context->comm, &context->rank);
    MPI_Comm_size(context->comm, &context->ranks);
    return SB_OK;
}

enum sb_status sb_context_open(struct sb_context *context, MPI_Comm comm,
                               const struct sb_device *device, struct sb_transport_cache *cache)
{
    *context = sb_context_alone(device);
    context->cache = cache;
    MPI_Comm_rank(comm, &context->original_rank);
    /* MPI may run out of communicators, and the caller's handler would then abort. */
    MPI_Errhandler callers;
    MPI_Comm_get_errhandler(comm, &callers);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int code = MPI_Comm_dup(comm, &context->comm);
    MPI_Comm_set_errhandler(comm, callers);
    MPI_Errhandler_free(&callers);
    return adopt(context, code);
}

static struct sb_context alone_within(const struct sb_context *whole)
{
    return (struct sb_context){MPI_COMM_NULL,       0, 1, whole->device, whole->cache,
                               whole->original_rank};
}

enum sb_status sb_context_split(struct sb_context *part, const struct sb_context *whole, int colour)
{
    *part = alone_within(whole);
    if (whole->ranks == 1)
        return SB_OK;
    return adopt(part, MPI_Comm_split(whole->comm, colour, whole->rank, &part->comm));
}

enum sb_status sb_context_of_node(struct sb_context *node, const struct sb_context *whole)
{
    *node = alone_within(whole);
    if (whole->ranks == 1)
        return SB_OK;
    return adopt(node, MPI_Comm_split_type(whole->comm, MPI_COMM_TYPE_SHARED, whole->rank,
                                           MPI_INFO_NULL, &node->comm));
}

enum sb_status sb_context_of_neighbours(struct sb_context *node, const struct sb_context *whole)
{
    enum sb_status status = sb_context_of_node(node, whole);
    const char *setting = getenv("SPLITBOX_RANKS_PER_NODE");
    int64_t ranks = setting ? strtoll(setting, NULL, 10) : 0;
    sb_context_reduce(node, &ranks, 1, MPI_MAX);
    if (ranks <= 0)
        return status;
    struct sb_context real = *node;
    status = sb_context_split(node, &real, (int)(whole->original_rank / ranks));
    sb_context_close(&real);
    return status;
}

void sb_context_close(struct sb_context *context)
{
    if (context->device && context->comm != MPI_COMM_NULL && sb_mpi_is_running())
        MPI_Comm_free(&context->comm);
    *context = sb_context_alone(context->device);
}

bool sb_mpi_is_running(void)
{
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

void sb_context_barrier(const struct sb_context *context)
{
    if (context->ranks > 1)
        sb_mpi_check(context, MPI_Barrier(context->comm));
}

void sb_context_broadcast(const struct sb_context *context, void *data, int bytes)
{
    if (context->ranks > 1)
        sb_mpi_check(context, MPI_Bcast(data, bytes, MPI_BYTE, 0, context->comm));
}

void sb_context_reduce(const struct sb_context *context, int64_t *values, int count,
                       MPI_Op operation)
{
    if (context->ranks > 1)
        sb_mpi_check(context, MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, operation,
                                            context->comm));
}

bool sb_context_true_on_all(const struct sb_context *context, bool condition)
{
    int64_t least = condition;
    sb_context_reduce(context, &least, 1, MPI_MIN);
    return least != 0;
}

enum sb_status sb_context_agree(const struct sb_context *context)
{
    struct sb_error *error = sb_error_of(context);
    int64_t lowest = error->status ? context->rank : context->ranks;
    sb_context_reduce(context, &lowest, 1, MPI_MIN);
    if (lowest == context->ranks || context->ranks == 1)
        return error->status;

    struct sb_error first = *error;
    if (sb_mpi_check(context,
                     MPI_Bcast(&first, sizeof first, MPI_BYTE, (int)lowest, context->comm))) {
        first.handler = error->handler;
        *error = first;
    }
    return error->status;
}

void *sb_context_gather(const struct sb_context *context, const void *mine, int bytes)
{
    void *all = sb_calloc(sb_error_of(context), context->ranks, bytes);
    if (sb_context_agree(context) != SB_OK || !all) {
        free(all);
        return NULL;
    }
    if (context->ranks == 1)
        memcpy(all, mine, bytes);
    else
        sb_mpi_check(context,
                     MPI_Allgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, context->comm));
    return all;
}

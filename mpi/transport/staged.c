/* MPI_Alltoallv on copies in pinned host memory. It works with any MPI. */
#include "mpi/transport/alltoall.h"
#include "mpi/transport/transport.h"

static const char *obstacle(const struct sb_context *context)
{
    (void)context;
    return NULL;
}

static struct sb_buffer_bytes buffer_bytes(int64_t near, int64_t far, bool far_is_contiguous)
{
    (void)far_is_contiguous;
    return (struct sb_buffer_bytes){.pinned = near + far};
}

static void open_staged(struct sb_redistribution *move)
{
    sb_alltoall_open(move, true);
}

const struct sb_transport sb_staged_transport = {
    .name = "staged",
    .chunk_bytes = 8 * SB_MIB, /* Larger ones are no faster, and pin more. */
    .obstacle = obstacle,
    .buffer_bytes = buffer_bytes,
    .open = open_staged,
    .run = sb_alltoall_run,
    .close = sb_alltoall_close,
};

/* MPI_Alltoallv on the device's own memory. */
#include "mpi/transport/alltoall.h"
#include "mpi/transport/transport.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

bool sb_mpi_is_cuda_aware(void)
{
    /* The library at run time decides, whatever the headers at build time said. */
#if defined(OMPI_HAVE_MPI_EXT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA)
    /* MPICH 3.4 aborts in MPIX_Query_cuda_support(). */
    int supported = 0;
    return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported;
#else
    return false;
#endif
}

static const char *obstacle(const struct sb_context *context)
{
    if (context->device->is_host || context->ranks == 1 ||
        sb_holds_everywhere(context, sb_mpi_is_cuda_aware()))
        return NULL;
    return "this MPI is not CUDA-aware";
}

static struct sb_buffer_bytes buffer_bytes(int64_t near, int64_t far, bool far_is_contiguous)
{
    return (struct sb_buffer_bytes){.device = near + (far_is_contiguous ? 0 : far)};
}

static void open_direct(struct sb_redistribution *move)
{
    sb_alltoall_open(move, false);
}

const struct sb_transport sb_direct_transport = {
    .name = "direct",
    .chunk_bytes = 128 * SB_MIB, /* Smaller ones cost more in waits than they gain in overlap. */
    .obstacle = obstacle,
    .buffer_bytes = buffer_bytes,
    .open = open_direct,
    .run = sb_alltoall_run,
    .close = sb_alltoall_close,
};

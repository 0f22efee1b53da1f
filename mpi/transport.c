#include "mpi/transport.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/world.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

const char *const sb_transport_names[] = {"auto", "peer", "direct", "staged", NULL};

bool sb_mpi_is_cuda_aware(void)
{
    /* The library at run time decides, whatever the headers at build time said. */
#if defined(OMPI_HAVE_MPI_EXT_CUDA) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

char **sb_open_peers(const struct sb_device *device, void *memory)
{
    const struct sb_world *world = sb_world();
    struct offer {
        struct sb_memory_handle handle;
        bool has_memory;
    } mine = {.has_memory = memory != NULL};
    if (!sb_true_on_all(!memory || device->ops->export_memory(memory, &mine.handle)))
        return NULL;

    struct offer *offers = sb_allocate(world->ranks * (int64_t)sizeof *offers);
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, offers, sizeof mine, MPI_BYTE, world->all);
    char **peers = sb_allocate(world->ranks * (int64_t)sizeof *peers);
    bool opened = true;
    for (int rank = 0; opened && rank < world->ranks; rank++) {
        if (offers[rank].has_memory) {
            peers[rank] =
                rank == world->rank ? memory : device->ops->open_memory(&offers[rank].handle);
            opened = peers[rank] != NULL;
        }
    }
    free(offers);
    if (sb_true_on_all(opened))
        return peers;
    sb_close_peers(device, peers);
    return NULL;
}

void sb_close_peers(const struct sb_device *device, char **peers)
{
    const struct sb_world *world = sb_world();
    for (int rank = 0; rank < world->ranks; rank++) {
        if (rank != world->rank && peers[rank])
            device->ops->close_memory(device, peers[rank]);
    }
    free(peers);
    MPI_Barrier(world->all);
}

/* Why `peer` cannot work, or NULL. */
static const char *obstacle_to_peer(const struct sb_device *device)
{
    if (!device->ops->open_memory)
        return "it needs GPUs, and this run is on the CPU";
    if (sb_world()->nodes > 1)
        return "the ranks are on more than one node";
    if (sb_world()->ranks == 1)
        return NULL;

    void *trial = sb_device_allocate(device, 1);
    char **peers = sb_open_peers(device, trial);
    bool reachable = peers != NULL;
    if (reachable)
        sb_close_peers(device, peers);
    sb_device_release(device, trial);
    return reachable ? NULL
                     : "the ranks cannot open each other's GPU memory (under Slurm, ask for "
                       "--gpus-per-node and not --gpus-per-task)";
}

enum sb_transport sb_choose_transport(const struct sb_device *device, enum sb_transport wanted,
                                      bool hypothetical)
{
    bool can_be_direct = device->is_host || sb_true_on_all(sb_mpi_is_cuda_aware());
    enum sb_transport through_mpi = can_be_direct ? SB_DIRECT : SB_STAGED;
    if (hypothetical && !device->is_host)
        return wanted == SB_TRANSPORT_AUTO ? through_mpi : wanted;
    if (wanted == SB_TRANSPORT_AUTO)
        return obstacle_to_peer(device) ? through_mpi : SB_PEER;

    const char *obstacle = NULL;
    if (wanted == SB_PEER)
        obstacle = obstacle_to_peer(device);
    else if (wanted == SB_DIRECT && !can_be_direct && sb_world()->ranks > 1)
        obstacle = "this MPI is not CUDA-aware";
    if (obstacle)
        sb_refuse("--transport %s: %s; use --transport auto", sb_transport_names[wanted], obstacle);
    return wanted;
}

/* Within a node, each rank maps the others' far arrays through CUDA IPC, and a kernel copies every
 * piece straight to its place. MPI only says when. */
#include <stdlib.h>

#include "mpi/transport/transport.h"

static void unmap_peers(const struct sb_context *context, char **peers)
{
    for (int rank = 0; rank < context->ranks; rank++) {
        if (rank != context->rank && peers[rank])
            context->device->ops->close_memory(context->device, peers[rank]);
    }
    free(peers);
    /* No rank may release its memory while another still maps it. */
    if (sb_mpi_is_running())
        sb_mpi_check(context, MPI_Barrier(context->comm));
}

/* The address here of every rank's `memory`, which is a whole allocation or NULL. Returns NULL on
 * all ranks if any of them cannot reach another. */
static char **map_peers(const struct sb_context *context, void *memory)
{
    const struct sb_device_ops *ops = context->device->ops;
    struct offer {
        struct sb_memory_handle handle;
        bool has_memory;
    } mine = {.has_memory = memory != NULL};
    if (!sb_holds_everywhere(context, !memory || ops->export_memory(memory, &mine.handle)))
        return NULL;
    char **peers = sb_calloc(sb_error_of(context), context->ranks, sizeof *peers);
    struct offer *offers = sb_gather(context, &mine, sizeof mine);
    if (!peers || !offers) {
        free(offers);
        free(peers);
        return NULL;
    }

    bool opened = true;
    for (int rank = 0; opened && rank < context->ranks; rank++) {
        if (offers[rank].has_memory) {
            peers[rank] = rank == context->rank ? memory : ops->open_memory(&offers[rank].handle);
            opened = peers[rank] != NULL;
        }
    }
    free(offers);
    if (sb_holds_everywhere(context, opened))
        return peers;
    unmap_peers(context, peers);
    return NULL;
}

static const char *obstacle(const struct sb_context *context)
{
    if (!context->device->ops->open_memory)
        return "it needs GPUs, and this run is on the CPU";
    if (context->ranks == 1)
        return NULL;
    struct sb_context node;
    sb_context_of_node(&node, context);
    bool is_one_node = node.ranks == context->ranks;
    sb_context_close(&node);
    if (!is_one_node)
        return "the ranks are on more than one node";

    void *trial = sb_device_allocate(context->device, 1);
    char **peers = map_peers(context, trial);
    bool reachable = peers != NULL;
    if (reachable)
        unmap_peers(context, peers);
    sb_device_release(context->device, trial);
    return reachable ? NULL
                     : "the ranks cannot open each other's GPU memory (under Slurm, ask for "
                       "--gpus-per-node and not --gpus-per-task), or MPI has it mapped already";
}

static struct sb_buffer_bytes buffer_bytes(int64_t near, int64_t far, bool far_is_contiguous)
{
    (void)near;
    (void)far;
    (void)far_is_contiguous;
    return (struct sb_buffer_bytes){0};
}

static void open_peers(struct sb_redistribution *move)
{
    move->state = map_peers(move->context, move->spec.far.data);
    /* UCX keeps its own mappings of memory that has been freed, and they can be in the way. */
    if (!move->state)
        sb_set_error(
            sb_error_of(move->context), SB_UNAVAILABLE,
            "transport peer: the other ranks' GPU memory does not open; use another transport");
}

static void close_peers(struct sb_redistribution *move)
{
    if (move->state)
        unmap_peers(move->context, move->state);
}

/* Each rank starts with its next neighbour, so that they do not all go for the same link. */
static void copy_pieces(struct sb_redistribution *move, int64_t chunk, enum sb_queue queue)
{
    const struct sb_context *context = move->context;
    char **peers = move->state;
    for (int turn = 1; turn <= context->ranks; turn++) {
        int rank = (context->rank + turn) % context->ranks;
        sb_add_direct_copy(move, chunk, rank, peers[rank]);
    }
    sb_queue_copies(move, queue);
}

static void meet_peers(struct sb_redistribution *move)
{
    double start = MPI_Wtime();
    sb_mpi_check(move->context, MPI_Barrier(move->context->comm));
    move->seconds += MPI_Wtime() - start;
}

/* The first meeting frees the far arrays for others to touch, and the second gives them back. */
static void run(struct sb_redistribution *move)
{
    meet_peers(move);
    for (int64_t chunk = 0; chunk < move->chunks; chunk++)
        sb_serve_chunk(move, chunk, copy_pieces);
    sb_device_finish(move->context->device);
    meet_peers(move);
}

const struct sb_transport sb_peer_transport = {
    .name = "peer",
    .chunk_bytes = 128 * SB_MIB, /* Smaller ones cost more in waits than they gain in overlap. */
    .maps_far = true,
    .obstacle = obstacle,
    .buffer_bytes = buffer_bytes,
    .open = open_peers,
    .run = run,
    .close = close_peers,
};

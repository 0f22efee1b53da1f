/* Within a node, each rank maps the others' fixed arrays through CUDA IPC, and a kernel copies
 * every piece straight to its place. MPI only says when. The state is the address here of each of
 * those arrays, in the order of the node. */
#include <stdlib.h>

#include "mpi/transport/carriers.h"

void sb_unmap_peers(const struct sb_context *node, char **peers)
{
    for (int rank = 0; rank < node->ranks; rank++) {
        if (peers[rank])
            node->device->ops->close_memory(node->device, peers[rank]);
    }
    free(peers);
    /* No rank may release its memory while another still maps it. */
    if (sb_mpi_is_running())
        sb_context_barrier(node);
}

char **sb_map_peers(const struct sb_context *node, void *memory)
{
    const struct sb_device_ops *ops = node->device->ops;
    struct offer {
        struct sb_memory_handle handle;
        bool has_memory;
    } mine = {.has_memory = memory != NULL};
    bool works =
        sb_context_true_on_all(node, !mine.has_memory || ops->export_memory(memory, &mine.handle));
    char **peers = sb_calloc(sb_error_of(node), node->ranks, sizeof *peers);
    struct offer *offers = sb_context_gather(node, &mine, sizeof mine);
    if (!peers || !offers) {
        free(offers);
        free(peers);
        return NULL;
    }

    for (int rank = 0; works && rank < node->ranks; rank++) {
        if (rank != node->rank && offers[rank].has_memory)
            works = (peers[rank] = ops->open_memory(&offers[rank].handle)) != NULL;
    }
    free(offers);
    if (!works)
        sb_set_error(sb_error_of(node), SB_UNAVAILABLE,
                     "the ranks cannot open each other's GPU memory (under Slurm, ask for "
                     "--gpus-per-node and not --gpus-per-task)");
    return peers;
}

static void *map_peers(struct sb_redistribution *move)
{
    return sb_map_peers(&move->node, move->spec.fixed.data);
}

static void unmap_peers(struct sb_redistribution *move, void *state)
{
    sb_unmap_peers(&move->node, state);
}

/* Each rank starts with its next neighbour, so that they do not all go for the same link. */
static void locate(struct sb_redistribution *move, void *state, enum sb_end end, int64_t chunk)
{
    char **peers = state;
    for (int turn = 1; end == SB_CHUNKED && turn < move->node.ranks; turn++) {
        int peer = (move->node.rank + turn) % move->node.ranks, rank = move->neighbours[peer];
        struct sb_piece piece = sb_piece_with(move, SB_CHUNKED, chunk, rank);
        if (piece.bytes > 0)
            sb_add_endpoint(move, (struct sb_endpoint){
                                      rank, piece, sb_fixed_view(move, rank, peers[peer], &piece)});
    }
}

/* The meeting before a run frees the fixed arrays for others to touch, and the one after it gives
 * them back. */
static void meet(struct sb_redistribution *move, void *state)
{
    (void)state;
    sb_node_barrier(move);
}

const struct sb_carrier sb_peer_carrier = {
    .name = "peer",
    .open = map_peers,
    .locate = locate,
    .settle = meet,
    .close = unmap_peers,
};

#include "mpi/array/redistribution.h"

#include <stdlib.h>

#include "mpi/array/pieces.h"

/* Counts the chunks, and drops the transport if it would have nothing to carry. */
static void survey(struct sb_redistribution *move)
{
    const struct sb_context *context = move->context;
    bool stays = true;
    for (int rank = 0; rank < context->ranks; rank++) {
        const struct sb_holding *other = &move->holdings[rank];
        struct sb_region shared = sb_intersect(other->fixed, &move->spec.chunked.region);
        stays &= rank == context->rank || sb_region_size(&shared) == 0;
        if (sb_region_size(&other->chunked) > 0)
            move->chunks = sb_max(move->chunks,
                                  sb_ceil_div(other->chunked.count[move->spec.axis], other->chunk));
    }
    if (sb_context_true_on_all(context, stays))
        move->spec.transport = NULL;
}

/* Tells all ranks what each holds, and where it is. False on all of them after a failure. */
static bool gather_holdings(struct sb_redistribution *move)
{
    const struct sb_context *context = move->context;
    const struct sb_redistribution_spec *spec = &move->spec;
    int64_t lowest = context->rank;
    if (spec->transport->within_node) {
        sb_context_of_neighbours(&move->node, context);
        sb_context_reduce(&move->node, &lowest, 1, MPI_MIN);
    }
    struct sb_holding mine = {spec->chunked.region, spec->fixed.region, spec->fixed.distance,
                              spec->chunk,          spec->first_chunk,  context->original_rank,
                              (int)lowest};
    move->holdings = sb_context_gather(context, &mine, sizeof mine);
    for (int rank = 0, found = 0; move->holdings && rank < context->ranks; rank++) {
        if (move->holdings[rank].node == lowest)
            move->neighbours[found++] = rank;
    }
    return move->holdings != NULL;
}

static void open_carriers(struct sb_redistribution *move)
{
    const struct sb_context *context = move->context;
    const struct sb_carrier *within = move->spec.transport->within_node,
                            *between = move->spec.transport->between_nodes;
    if (within && move->node.ranks > 1)
        move->carriers[SB_WITHIN_NODE] = (struct sb_carrier_instance){within, within->open(move)};
    bool has_all = move->carriers[SB_WITHIN_NODE].state && move->node.ranks == context->ranks;
    if (sb_context_agree(context) != SB_OK || has_all)
        return;
    if (between)
        move->carriers[SB_BETWEEN_NODES] =
            (struct sb_carrier_instance){between, between->open(move)};
    else
        sb_set_error(sb_error_of(context), SB_UNAVAILABLE, "the ranks are on more than one node");
}

static void release(struct sb_redistribution *move)
{
    for (int i = 0; i < SB_CARRIERS; i++) {
        const struct sb_carrier_instance *instance = &move->carriers[i];
        if (instance->state)
            instance->carrier->close(move, instance->state);
    }
    sb_context_close(&move->node);
    free(move->holdings);
    free(move->neighbours);
    free(move->endpoints);
    free(move->copies);
    free(move->routes);
}

struct sb_redistribution *sb_redistribution_create(const struct sb_context *context,
                                                   const struct sb_redistribution_spec *spec)
{
    struct sb_error *error = sb_error_of(context);
    struct sb_redistribution *made = sb_calloc(error, 1, sizeof *made);
    struct sb_redistribution move = {context, *spec};
    move.neighbours = sb_calloc(error, context->ranks, sizeof *move.neighbours);
    move.endpoints = sb_calloc(error, context->ranks, sizeof *move.endpoints);
    move.copies = sb_calloc(error, context->ranks, sizeof *move.copies);
    move.routes = sb_calloc(error, context->ranks, sizeof *move.routes);
    if (spec->transport->maps_fixed && !spec->fixed_is_shareable && context->ranks > 1)
        sb_set_error(error, SB_UNAVAILABLE,
                     "transport peer cannot fill memory that is not the library's own");
    if (gather_holdings(&move)) {
        survey(&move);
        if (move.spec.transport)
            open_carriers(&move);
    }
    if (sb_context_agree(context) == SB_OK && made) {
        *made = move;
        return made;
    }
    release(&move);
    free(made);
    return NULL;
}

void sb_redistribution_destroy(struct sb_redistribution *move)
{
    if (move)
        release(move);
    free(move);
}

/* The host does not wait, so a transform on one rank stays asynchronous. */
static void run_locally(struct sb_redistribution *move)
{
    const struct sb_device *device = move->context->device;
    sb_device_queue_wait(device, SB_INBOUND, sb_device_mark(device, SB_COMPUTE));
    for (int64_t chunk = 0; chunk < move->chunks; chunk++)
        sb_serve_chunk(move, SB_CHUNKED, chunk);
    sb_device_queue_wait(device, SB_COMPUTE, sb_device_mark(device, SB_OUTBOUND));
}

static void settle(struct sb_redistribution *move)
{
    for (int i = 0; i < SB_CARRIERS; i++) {
        const struct sb_carrier_instance *instance = &move->carriers[i];
        if (instance->state && instance->carrier->settle)
            instance->carrier->settle(move, instance->state);
    }
}

/* A carrier may block the host, so the device is given the next chunk before this one is carried.
 * The device is idle at the start and at the end. */
static void run_with_others(struct sb_redistribution *move)
{
    enum sb_end sender = sb_sending_end(move);
    settle(move);
    move->filled[0] = sb_serve_chunk(move, sender, 0);
    for (int64_t chunk = 0; chunk < move->chunks; chunk++) {
        if (chunk + 1 < move->chunks)
            move->filled[(chunk + 1) % SB_SLOTS] = sb_serve_chunk(move, sender, chunk + 1);
        for (int i = 0; i < SB_CARRIERS; i++) {
            const struct sb_carrier_instance *instance = &move->carriers[i];
            if (instance->state && instance->carrier->carry)
                instance->carrier->carry(move, instance->state, chunk);
        }
        move->emptied[chunk % SB_SLOTS] = sb_serve_chunk(move, sb_receiving_end(move), chunk);
    }
    sb_device_finish(move->context->device);
    settle(move);
}

void sb_redistribute(struct sb_redistribution *move, enum sb_move_direction direction,
                     char *chunked, struct sb_chunk_work work)
{
    move->spec.chunked.data = chunked;
    move->direction = direction;
    move->work = work;
    if (!move->spec.transport) {
        run_locally(move);
        return;
    }
    sb_device_finish(move->context->device);
    double start = MPI_Wtime(), seconds_before = move->seconds;
    run_with_others(move);
    if (!work.run)
        move->seconds = seconds_before + MPI_Wtime() - start;
}

double sb_redistribution_seconds(const struct sb_redistribution *move)
{
    return move->seconds;
}

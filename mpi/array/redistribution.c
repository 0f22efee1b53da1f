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
        struct sb_region shared = sb_intersect(other->far, &move->spec.near.region);
        stays &= rank == context->rank || sb_region_size(&shared) == 0;
        if (sb_region_size(&other->near) > 0)
            move->chunks =
                sb_max(move->chunks, sb_ceil_div(other->near.count[move->spec.axis], other->chunk));
    }
    if (sb_holds_everywhere(context, stays))
        move->spec.transport = NULL;
}

struct sb_redistribution *sb_redistribution_create(const struct sb_context *context,
                                                   const struct sb_redistribution_spec *spec)
{
    struct sb_redistribution *move = sb_calloc(sb_error_of(context), 1, sizeof *move);
    struct sb_strided_copy *copies =
        sb_calloc(sb_error_of(context), context->ranks, sizeof *copies);
    if (spec->transport->maps_far && !spec->far_is_shareable && context->ranks > 1)
        sb_set_error(sb_error_of(context), SB_UNAVAILABLE,
                     "transport %s: it cannot fill memory that is not the library's own",
                     spec->transport->name);
    struct sb_holding mine = {spec->near.region, spec->far.region, spec->far.distance, spec->chunk,
                              spec->first_chunk};
    struct sb_holding *holdings = sb_gather(context, &mine, sizeof mine);
    if (!move || !holdings) {
        free(holdings);
        free(copies);
        free(move);
        return NULL;
    }
    *move = (struct sb_redistribution){context, *spec, holdings, .copies = copies};
    survey(move);
    if (move->spec.transport)
        move->spec.transport->open(move);
    if (sb_share_status(context) == SB_OK)
        return move;
    sb_redistribution_destroy(move);
    return NULL;
}

void sb_redistribution_destroy(struct sb_redistribution *move)
{
    if (!move)
        return;
    if (move->spec.transport)
        move->spec.transport->close(move);
    free(move->holdings);
    free(move->copies);
    free(move);
}

static void copy_own_piece(struct sb_redistribution *move, int64_t chunk, enum sb_queue queue)
{
    sb_add_direct_copy(move, chunk, move->context->rank, move->spec.far.data);
    sb_queue_copies(move, queue);
}

/* The host does not wait, so a transform on one rank stays asynchronous. */
static void run_locally(struct sb_redistribution *move)
{
    const struct sb_device *device = move->context->device;
    sb_device_queue_wait(device, SB_INBOUND, sb_device_mark(device, SB_COMPUTE));
    for (int64_t chunk = 0; chunk < move->chunks; chunk++)
        sb_serve_chunk(move, chunk, copy_own_piece);
    sb_device_queue_wait(device, SB_COMPUTE, sb_device_mark(device, SB_OUTBOUND));
}

void sb_redistribute(struct sb_redistribution *move, enum sb_heading heading, char *near,
                     struct sb_chunk_work work)
{
    move->spec.near.data = near;
    move->heading = heading;
    move->work = work;
    if (!move->spec.transport) {
        run_locally(move);
        return;
    }
    sb_device_finish(move->context->device);
    double start = MPI_Wtime(), seconds_before = move->seconds;
    move->spec.transport->run(move);
    if (!work.run)
        move->seconds = seconds_before + MPI_Wtime() - start;
}

double sb_redistribution_seconds(const struct sb_redistribution *move)
{
    return move->seconds;
}

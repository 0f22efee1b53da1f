/* In each round the device packs the records into an outbox, and finds the arrivals in an inbox.
 * MPI and the other ranks see only those two, and never the caller's memory. */
#include "mpi/transport/migration.h"

#include <stdlib.h>

#include "mpi/context/cache.h"
#include "mpi/transport/carriers.h"

/* From the way that asks most of the machine to the one that always works. */
enum way { BY_PEERS, BY_NCCL, DIRECTLY, THROUGH_HOST };

enum { OUT, IN, SIDES };

/* One side of the exchange, with an entry for each rank. All count records. */
struct side {
    char *box;
    int64_t *totals;
    int *counts, *offsets; /* Of this round. */
};

struct sb_migration {
    struct sb_context context;
    enum way way;
    int64_t box_bytes;
    struct side sides[SIDES];
    char *arrived; /* On the device. It is the inbox, unless that is on the host. */
    char **outboxes;
    int *their_offsets; /* Where each peer's outbox has this rank's records. */
    struct sb_nccl_message *messages;
};

static enum way way_of(const struct sb_transport *transport)
{
    const struct sb_carrier *between = transport->between_nodes;
    if (!between)
        return BY_PEERS;
    if (between == &sb_nccl_carrier)
        return BY_NCCL;
    return between == &sb_direct_carrier ? DIRECTLY : THROUGH_HOST;
}

static enum way choose_way(const struct sb_migration_spec *spec, bool on_host)
{
    return on_host ? DIRECTLY
                   : (enum way)sb_max(way_of(spec->transports[0]), way_of(spec->transports[1]));
}

/* Each message's share of a round may be rounded up by one record. */
static int64_t box_bytes(const struct sb_migration_spec *spec, int ranks)
{
    return sb_max(spec->round_bytes, spec->record_bytes) + ranks * spec->record_bytes;
}

struct sb_buffer_bytes sb_migration_bytes(const struct sb_migration_spec *spec, int ranks,
                                          bool on_host)
{
    if (ranks == 1)
        return (struct sb_buffer_bytes){0};
    int64_t box = box_bytes(spec, ranks);
    return choose_way(spec, on_host) == THROUGH_HOST ? (struct sb_buffer_bytes){box, SIDES * box}
                                                     : (struct sb_buffer_bytes){SIDES * box, 0};
}

static char *take_box(const struct sb_migration *self)
{
    if (self->way == THROUGH_HOST)
        return sb_device_allocate_pinned(self->context.device, self->box_bytes);
    return self->way == DIRECTLY ? sb_take_cached_buffer(&self->context, self->box_bytes)
                                 : sb_device_allocate(self->context.device, self->box_bytes);
}

static void return_box(const struct sb_migration *self, char *box)
{
    if (self->way == THROUGH_HOST)
        sb_device_release_pinned(self->context.device, box);
    else if (self->way == DIRECTLY)
        sb_return_cached_buffer(&self->context, box);
    else
        sb_device_release(self->context.device, box);
}

static void allocate(struct sb_migration *self)
{
    struct sb_error *error = sb_error_of(&self->context);
    int ranks = self->context.ranks;
    for (struct side *side = self->sides; side < self->sides + SIDES; side++)
        *side = (struct side){take_box(self), sb_calloc(error, ranks, sizeof(int64_t)),
                              sb_calloc(error, ranks, sizeof(int)),
                              sb_calloc(error, ranks, sizeof(int))};
    self->arrived = self->way == THROUGH_HOST
                        ? sb_device_allocate(self->context.device, self->box_bytes)
                        : self->sides[IN].box;
    self->their_offsets = sb_calloc(error, ranks, sizeof(int));
    self->messages = sb_calloc(error, (int64_t)SIDES * ranks, sizeof *self->messages);
}

static void release(struct sb_migration *self)
{
    sb_device_finish(self->context.device);
    if (self->outboxes)
        sb_unmap_peers(&self->context, self->outboxes);
    if (self->arrived != self->sides[IN].box)
        sb_device_release(self->context.device, self->arrived);
    for (struct side *side = self->sides; side < self->sides + SIDES; side++) {
        if (side->box)
            return_box(self, side->box);
        free(side->totals);
        free(side->counts);
        free(side->offsets);
    }
    free(self->their_offsets);
    free(self->messages);
}

struct sb_migration *sb_migration_create(const struct sb_context *context,
                                         const struct sb_migration_spec *spec)
{
    struct sb_migration *made = sb_calloc(sb_error_of(context), 1, sizeof *made);
    struct sb_migration self = {*context};
    if (context->ranks > 1) {
        self.way = choose_way(spec, context->device->is_host);
        self.box_bytes = box_bytes(spec, context->ranks);
        allocate(&self);
        if (sb_context_agree(context) == SB_OK && self.way == BY_PEERS)
            self.outboxes = sb_map_peers(context, self.sides[OUT].box);
    }
    if (sb_context_agree(context) == SB_OK && made) {
        *made = self;
        return made;
    }
    release(&self);
    free(made);
    return NULL;
}

void sb_migration_destroy(struct sb_migration *migration)
{
    if (migration)
        release(migration);
    free(migration);
}

/* Tells each rank what it will get, and returns the number of rounds that the busiest one needs. */
static int64_t announce(struct sb_migration *self, struct sb_outgoing_records outgoing)
{
    const struct sb_context *context = &self->context;
    for (int rank = 0; rank < context->ranks; rank++)
        self->sides[OUT].totals[rank] = rank == context->rank ? 0 : outgoing.counts[rank];
    sb_mpi_check(context, MPI_Alltoall(self->sides[OUT].totals, 1, MPI_INT64_T,
                                       self->sides[IN].totals, 1, MPI_INT64_T, context->comm));
    int64_t rounds = 0, room = self->box_bytes / outgoing.record_bytes - context->ranks;
    for (const struct side *side = self->sides; side < self->sides + SIDES; side++) {
        int64_t total = 0;
        for (int rank = 0; rank < context->ranks; rank++)
            total += side->totals[rank];
        rounds = sb_max(rounds, sb_ceil_div(total, room));
    }
    sb_context_reduce(context, &rounds, 1, MPI_MAX);
    return rounds;
}

/* Returns how many records the side has in this round. */
static int lay_out(struct side *side, int ranks, int64_t round, int64_t rounds)
{
    int end = 0;
    for (int rank = 0; rank < ranks; rank++) {
        side->offsets[rank] = end;
        end += side->counts[rank] = (int)sb_share(side->totals[rank], round, rounds).count;
    }
    return end;
}

static void queue_copy(const struct sb_migration *self, char *to, char *from, int64_t bytes)
{
    if (bytes > 0)
        sb_device_transfer(self->context.device, SB_COMPUTE,
                           (struct sb_copy){to, 0, from, 0, bytes, 1});
}

static void pack(const struct sb_migration *self, struct sb_outgoing_records outgoing,
                 int64_t round, int64_t rounds)
{
    const struct side *out = &self->sides[OUT];
    int64_t size = outgoing.record_bytes, before = 0;
    for (int rank = 0; rank < self->context.ranks; rank++) {
        struct sb_range part = sb_share(out->totals[rank], round, rounds);
        queue_copy(self, out->box + out->offsets[rank] * size,
                   outgoing.records + (before + part.first) * size, part.count * size);
        before += outgoing.counts[rank];
    }
}

/* A rank that has another's offset knows that its outbox is full. The meeting frees the outboxes.
 */
static void fetch_from_peers(struct sb_migration *self, int64_t size)
{
    const struct sb_context *context = &self->context;
    const struct side *in = &self->sides[IN];
    sb_mpi_check(context, MPI_Alltoall(self->sides[OUT].offsets, 1, MPI_INT, self->their_offsets, 1,
                                       MPI_INT, context->comm));
    for (int turn = 1; turn < context->ranks; turn++) {
        int peer = (context->rank + turn) % context->ranks;
        struct sb_strided_copy copy = {{in->box + in->offsets[peer] * size},
                                       {self->outboxes[peer] + self->their_offsets[peer] * size},
                                       {1, 1, 1, 1},
                                       in->counts[peer] * size};
        if (copy.width > 0)
            sb_device_copy(context->device, SB_COMPUTE, &copy, 1);
    }
    sb_device_finish(context->device);
    sb_context_barrier(context);
}

static void send_by_nccl(struct sb_migration *self, int64_t size)
{
    const struct sb_transport_cache *cache = self->context.cache;
    int count = 0;
    for (const struct side *side = self->sides; side < self->sides + SIDES; side++) {
        for (int rank = 0; rank < self->context.ranks; rank++) {
            if (side->counts[rank] > 0)
                self->messages[count++] = (struct sb_nccl_message){
                    side->box + side->offsets[rank] * size, side->counts[rank] * size, rank,
                    side == &self->sides[OUT]};
        }
    }
    cache->nccl_ops->exchange(cache->nccl, SB_INBOUND, self->messages, count);
    sb_device_finish(self->context.device);
    cache->nccl_ops->check(cache->nccl);
}

static void send_by_mpi(const struct sb_migration *self, int64_t size)
{
    const struct sb_context *context = &self->context;
    const struct side *out = &self->sides[OUT], *in = &self->sides[IN];
    MPI_Datatype record = MPI_DATATYPE_NULL;
    sb_mpi_check(context, MPI_Type_contiguous((int)size, MPI_BYTE, &record));
    sb_mpi_check(context, MPI_Type_commit(&record));
    sb_mpi_check(context, MPI_Alltoallv(out->box, out->counts, out->offsets, record, in->box,
                                        in->counts, in->offsets, record, context->comm));
    MPI_Type_free(&record);
}

double sb_migrate(struct sb_migration *migration, struct sb_outgoing_records outgoing,
                  struct sb_arrival arrival)
{
    const struct sb_context *context = &migration->context;
    int64_t size = outgoing.record_bytes, before = 0;
    int64_t rounds = context->ranks > 1 ? announce(migration, outgoing) : 0;
    for (int rank = 0; rank < context->rank; rank++)
        before += outgoing.counts[rank];
    if (outgoing.counts[context->rank] > 0)
        arrival.take(arrival.context, outgoing.records + before * size,
                     outgoing.counts[context->rank]);

    double seconds = 0;
    for (int64_t round = 0; round < rounds; round++) {
        lay_out(&migration->sides[OUT], context->ranks, round, rounds);
        int arriving = lay_out(&migration->sides[IN], context->ranks, round, rounds);
        pack(migration, outgoing, round, rounds);
        /* The outbox is then full, and the last round's arrivals have been taken. */
        sb_device_finish(context->device);
        double start = MPI_Wtime();
        if (migration->way == BY_PEERS)
            fetch_from_peers(migration, size);
        else if (migration->way == BY_NCCL)
            send_by_nccl(migration, size);
        else
            send_by_mpi(migration, size);
        seconds += MPI_Wtime() - start;
        if (migration->way == THROUGH_HOST)
            queue_copy(migration, migration->arrived, migration->sides[IN].box, arriving * size);
        if (arriving > 0)
            arrival.take(arrival.context, migration->arrived, arriving);
    }
    return seconds;
}

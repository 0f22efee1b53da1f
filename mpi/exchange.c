#include "mpi/exchange.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/world.h"

enum { SLOTS = 2 };

/* With many ranks, chunks grow so that messages do not shrink below this. */
#define SMALLEST_MESSAGE (256 * SB_KIB)

/* One end of an MPI_Alltoallv. Lines and whole rows are its units, so counts stay far from 2^31. */
struct end {
    MPI_Datatype unit;
    int *counts, *offsets;
};

struct sb_exchange {
    const struct sb_device *device;
    struct sb_exchange_layout layout;
    int rank, ranks;
    int64_t chunks;
    char *slab, *transposed;
    char **peers;

    /* A chunk of the slab, sorted by rank. Pinned if staged, else on the device. */
    char *packed[SLOTS];
    /* If staged, pinned copies of the planes of the transposed slab that belong to a chunk. */
    char *mirror[SLOTS];

    struct end slab_end, transposed_end;
    struct sb_copy *copies;
    double seconds;
};

static int64_t preferred_chunk_bytes(enum sb_transport transport, bool on_host)
{
    if (on_host)
        return 2 * SB_MIB; /* Stays in the cache from the transform to MPI. */
    if (transport == SB_STAGED)
        return 8 * SB_MIB; /* Larger ones are no faster, and pin more. */
    return 128 * SB_MIB;   /* Smaller ones cost more in waits than they gain in overlap. */
}

void sb_exchange_choose_chunk(struct sb_exchange_layout *layout, bool on_host, int ranks,
                              int64_t buffer_bytes)
{
    int64_t bytes =
        sb_max(preferred_chunk_bytes(layout->transport, on_host), ranks * SMALLEST_MESSAGE);
    bytes = sb_min(bytes, buffer_bytes / SLOTS);
    int64_t most = sb_share(layout->planes, 0, ranks).count;
    int64_t chunk = sb_clamp(bytes / (layout->rows * layout->line_bytes), 1, most);
    layout->chunk = sb_ceil_div(most, sb_ceil_div(most, chunk));
}

static int64_t chunk_count(const struct sb_exchange_layout *layout, int ranks)
{
    return sb_ceil_div(sb_share(layout->planes, 0, ranks).count, layout->chunk);
}

static int64_t packed_bytes(const struct sb_exchange_layout *layout)
{
    return layout->transport == SB_PEER ? 0 : layout->chunk * layout->rows * layout->line_bytes;
}

static int64_t mirror_bytes(const struct sb_exchange_layout *layout, int rank, int ranks)
{
    if (layout->transport != SB_STAGED)
        return 0;
    return sb_min(layout->chunk * ranks, layout->planes) *
           sb_share(layout->rows, rank, ranks).count * layout->line_bytes;
}

static int64_t slots_in_use(const struct sb_exchange_layout *layout, int ranks)
{
    return sb_min(SLOTS, chunk_count(layout, ranks));
}

struct sb_exchange_needs sb_exchange_needs(const struct sb_exchange_layout *layout, int rank,
                                           int ranks)
{
    int64_t bytes =
        slots_in_use(layout, ranks) * (packed_bytes(layout) + mirror_bytes(layout, rank, ranks));
    if (layout->transport == SB_STAGED)
        return (struct sb_exchange_needs){.pinned_bytes = bytes};
    return (struct sb_exchange_needs){.device_bytes = bytes};
}

static bool is_staged(const struct sb_exchange *exchange)
{
    return exchange->layout.transport == SB_STAGED;
}

static struct sb_range rows_of(const struct sb_exchange *exchange, int rank)
{
    return sb_share(exchange->layout.rows, rank, exchange->ranks);
}

/* The planes of the whole array that are a rank's part of a chunk. */
static struct sb_range planes_of(const struct sb_exchange *exchange, int rank, int64_t chunk)
{
    struct sb_range own = sb_share(exchange->layout.planes, rank, exchange->ranks);
    int64_t skipped = sb_min(chunk * exchange->layout.chunk, own.count);
    return (struct sb_range){own.first + skipped,
                             sb_min(exchange->layout.chunk, own.count - skipped)};
}

static char *chunk_in_slab(const struct sb_exchange *exchange, int64_t chunk)
{
    const struct sb_exchange_layout *layout = &exchange->layout;
    return exchange->slab + chunk * layout->chunk * layout->rows * layout->line_bytes;
}

static void create_end(struct end *end, int ranks, int64_t count, MPI_Datatype part)
{
    MPI_Type_contiguous((int)count, part, &end->unit);
    MPI_Type_commit(&end->unit);
    end->counts = sb_allocate(ranks * (int64_t)sizeof(int));
    end->offsets = sb_allocate(ranks * (int64_t)sizeof(int));
}

static void destroy_end(struct end *end)
{
    MPI_Type_free(&end->unit);
    free(end->counts);
    free(end->offsets);
}

struct sb_exchange *sb_exchange_create(const struct sb_device *device,
                                       const struct sb_exchange_layout *layout, char *slab,
                                       char *transposed)
{
    int rank = sb_world()->rank, ranks = sb_world()->ranks;
    struct sb_exchange *exchange = sb_allocate(sizeof *exchange);
    *exchange = (struct sb_exchange){
        .device = device,
        .layout = *layout,
        .rank = rank,
        .ranks = ranks,
        .chunks = chunk_count(layout, ranks),
        .slab = slab,
        .transposed = transposed,
        .copies = sb_allocate(ranks * (int64_t)sizeof(struct sb_copy)),
    };
    for (int slot = 0; slot < slots_in_use(layout, ranks); slot++) {
        exchange->packed[slot] =
            (is_staged(exchange) ? sb_device_allocate_pinned
                                 : sb_device_allocate)(device, packed_bytes(layout));
        exchange->mirror[slot] =
            sb_device_allocate_pinned(device, mirror_bytes(layout, rank, ranks));
    }
    create_end(&exchange->slab_end, ranks, layout->line_bytes / 8, MPI_UINT64_T);
    create_end(&exchange->transposed_end, ranks, sb_max(1, rows_of(exchange, rank).count),
               exchange->slab_end.unit);

    if (layout->transport == SB_PEER) {
        exchange->peers = sb_open_peers(device, transposed);
        if (!exchange->peers)
            sb_fault("the other ranks' slabs do not open; use --transport staged");
    }
    return exchange;
}

/* The copy of a chunk's rows for one rank, from the slab to the next place on their way. */
static struct sb_copy outward_copy(const struct sb_exchange *exchange, int64_t chunk, int rank)
{
    int64_t line = exchange->layout.line_bytes;
    struct sb_range planes = planes_of(exchange, exchange->rank, chunk);
    struct sb_range rows = rows_of(exchange, rank);
    if (planes.count == 0 || rows.count == 0)
        return (struct sb_copy){0};

    struct sb_copy copy = {
        .to_pitch = rows.count * line,
        .from = chunk_in_slab(exchange, chunk) + rows.first * line,
        .from_pitch = exchange->layout.rows * line,
        .width = rows.count * line,
        .height = planes.count,
    };
    if (exchange->peers)
        copy.to = exchange->peers[rank] + planes.first * copy.width;
    else if (rank == exchange->rank)
        copy.to = exchange->transposed + planes.first * copy.width;
    else
        copy.to = exchange->packed[chunk % SLOTS] + planes.count * rows.first * line;
    return copy;
}

/* Packs a chunk in SB_OUTBOUND, or unpacks it in SB_INBOUND. */
static struct sb_mark sort_chunk(struct sb_exchange *exchange, int64_t chunk, enum sb_queue queue)
{
    int count = 0;
    for (int turn = 1; turn <= exchange->ranks; turn++) {
        int rank = (exchange->rank + turn) % exchange->ranks;
        struct sb_copy copy = outward_copy(exchange, chunk, rank);
        if (queue == SB_INBOUND)
            copy = sb_reversed(copy);
        if (is_staged(exchange) && rank != exchange->rank)
            sb_device_transfer(exchange->device, queue, copy);
        else
            exchange->copies[count++] = copy;
    }
    for (int i = 0; i < count; i++)
        sb_device_transfer(exchange->device, queue, exchange->copies[i]);
    return sb_device_mark(exchange->device, queue);
}

/* Where a rank's planes of a chunk start in the mirror, in planes. */
static int64_t mirror_offset(const struct sb_exchange *exchange, int rank)
{
    struct sb_range own = sb_share(exchange->layout.planes, rank, exchange->ranks);
    return sb_min(own.first, rank * exchange->layout.chunk);
}

/* Fills the mirror in SB_OUTBOUND, or empties it in SB_INBOUND. */
static struct sb_mark mirror_chunk(struct sb_exchange *exchange, int64_t chunk, enum sb_queue queue)
{
    int64_t plane_bytes = rows_of(exchange, exchange->rank).count * exchange->layout.line_bytes;
    for (int rank = 0; is_staged(exchange) && plane_bytes && rank < exchange->ranks; rank++) {
        struct sb_range planes = planes_of(exchange, rank, chunk);
        struct sb_copy copy = {
            .to = exchange->mirror[chunk % SLOTS] + mirror_offset(exchange, rank) * plane_bytes,
            .from = exchange->transposed + planes.first * plane_bytes,
            .width = planes.count * plane_bytes,
            .height = 1,
        };
        if (rank != exchange->rank)
            sb_device_transfer(exchange->device, queue,
                               queue == SB_OUTBOUND ? copy : sb_reversed(copy));
    }
    return sb_device_mark(exchange->device, queue);
}

static void all_to_all(struct sb_exchange *exchange, int64_t chunk, bool to_transposed)
{
    struct end *near = &exchange->slab_end, *far = &exchange->transposed_end;
    int64_t own_planes = planes_of(exchange, exchange->rank, chunk).count;
    bool has_rows = rows_of(exchange, exchange->rank).count > 0;
    for (int rank = 0; rank < exchange->ranks; rank++) {
        struct sb_range rows = rows_of(exchange, rank), planes = planes_of(exchange, rank, chunk);
        bool other = rank != exchange->rank;
        near->counts[rank] = other ? (int)(own_planes * rows.count) : 0;
        near->offsets[rank] = (int)(own_planes * rows.first);
        far->counts[rank] = other && has_rows ? (int)planes.count : 0;
        far->offsets[rank] =
            (int)(is_staged(exchange) ? mirror_offset(exchange, rank) : planes.first);
    }

    char *packed = exchange->packed[chunk % SLOTS];
    char *transposed = is_staged(exchange) ? exchange->mirror[chunk % SLOTS] : exchange->transposed;
    double start = sb_now();
    if (to_transposed)
        MPI_Alltoallv(packed, near->counts, near->offsets, near->unit, transposed, far->counts,
                      far->offsets, far->unit, sb_world()->all);
    else
        MPI_Alltoallv(transposed, far->counts, far->offsets, far->unit, packed, near->counts,
                      near->offsets, near->unit, sb_world()->all);
    exchange->seconds += sb_now() - start;
}

static void meet_peers(struct sb_exchange *exchange)
{
    double start = sb_now();
    MPI_Barrier(sb_world()->all);
    exchange->seconds += sb_now() - start;
}

static void work_on_chunk(struct sb_exchange *exchange, int64_t chunk, struct sb_chunk_work work)
{
    int64_t planes = planes_of(exchange, exchange->rank, chunk).count;
    if (work.run && planes > 0)
        work.run(work.context, chunk_in_slab(exchange, chunk), planes);
}

static struct sb_mark send_off(struct sb_exchange *exchange, int64_t chunk,
                               struct sb_chunk_work before)
{
    work_on_chunk(exchange, chunk, before);
    sb_device_queue_wait(exchange->device, SB_OUTBOUND,
                         sb_device_mark(exchange->device, SB_COMPUTE));
    return sort_chunk(exchange, chunk, SB_OUTBOUND);
}

static struct sb_mark take_in(struct sb_exchange *exchange, int64_t chunk,
                              struct sb_chunk_work after)
{
    struct sb_mark unpacked = sort_chunk(exchange, chunk, SB_INBOUND);
    sb_device_queue_wait(exchange->device, SB_COMPUTE, unpacked);
    work_on_chunk(exchange, chunk, after);
    return unpacked;
}

/* The first meeting frees the transposed slabs for others to touch; the second gives them back. */
static void run_with_peers(struct sb_exchange *exchange, bool to_transposed,
                           struct sb_chunk_work work)
{
    meet_peers(exchange);
    for (int64_t chunk = 0; chunk < exchange->chunks; chunk++)
        (to_transposed ? send_off : take_in)(exchange, chunk, work);
    sb_device_finish(exchange->device);
    meet_peers(exchange);
}

/* MPI blocks the host, and knows nothing of queues. So the device is given the next chunk first,
 * and the host waits for both buffers of this one. */
static void run_with_mpi(struct sb_exchange *exchange, bool to_transposed,
                         struct sb_chunk_work work)
{
    struct sb_mark filled[SLOTS] = {0}, emptied[SLOTS] = {0};
    for (int64_t next = 0; next <= exchange->chunks; next++) {
        if (next < exchange->chunks)
            filled[next % SLOTS] = to_transposed ? send_off(exchange, next, work)
                                                 : mirror_chunk(exchange, next, SB_OUTBOUND);
        int64_t chunk = next - 1;
        if (chunk < 0)
            continue;
        sb_device_host_wait(exchange->device, filled[chunk % SLOTS]);
        if (chunk >= SLOTS)
            sb_device_host_wait(exchange->device, emptied[chunk % SLOTS]);
        all_to_all(exchange, chunk, to_transposed);
        emptied[chunk % SLOTS] = to_transposed ? mirror_chunk(exchange, chunk, SB_INBOUND)
                                               : take_in(exchange, chunk, work);
    }
    sb_device_finish(exchange->device);
}

static void run(struct sb_exchange *exchange, bool to_transposed, struct sb_chunk_work work)
{
    sb_device_finish(exchange->device);
    double start = sb_now(), seconds_before = exchange->seconds;
    (exchange->peers ? run_with_peers : run_with_mpi)(exchange, to_transposed, work);
    if (!work.run)
        exchange->seconds = seconds_before + sb_now() - start;
}

void sb_exchange_to_transposed(struct sb_exchange *exchange, struct sb_chunk_work before)
{
    run(exchange, true, before);
}

void sb_exchange_to_slab(struct sb_exchange *exchange, struct sb_chunk_work after)
{
    run(exchange, false, after);
}

double sb_exchange_seconds(const struct sb_exchange *exchange)
{
    return exchange->seconds;
}

void sb_exchange_destroy(struct sb_exchange *exchange)
{
    const struct sb_device *device = exchange->device;
    if (exchange->peers)
        sb_close_peers(device, exchange->peers);
    for (int slot = 0; slot < SLOTS; slot++) {
        (is_staged(exchange) ? sb_device_release_pinned
                             : sb_device_release)(device, exchange->packed[slot]);
        sb_device_release_pinned(device, exchange->mirror[slot]);
    }
    destroy_end(&exchange->transposed_end);
    destroy_end(&exchange->slab_end);
    free(exchange->copies);
    free(exchange);
}

/* Each piece is deflated alone and ends on a whole byte, so that the pieces join into one stream.
 */
#include "src/io/base/gzip_output.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/tasks.h"
#include "src/base/world.h"
#include "src/io/base/flat_output.h"
#include "src/io/base/inflate.h"
#include "src/io/base/shared_file.h"

/* No piece grows by more than the slack. */
enum { PIECE_BYTES = SB_MIB, SLACK = SB_KIB, ROOM = PIECE_BYTES + SLACK, MOST_PIECES = 16 };

/* Deflate, with no name and no time. */
static const uint8_t HEADER[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};

struct piece {
    int64_t bytes, packed_bytes, crc;
};

/* What one rank has in one round. */
struct batch {
    Bytef *plain, *packed;
    struct piece pieces[MOST_PIECES];
    int64_t count;
};

/* The stream so far. */
struct stream {
    int64_t end;
    uLong crc;
};

int64_t sb_gzip_lead(int64_t bytes)
{
    return (1 + sb_ceil_div(bytes, PIECE_BYTES)) * SLACK;
}

/* Returns false if the piece has no room. */
static bool deflate_piece(struct batch *batch, int64_t index, int level)
{
    enum { USUAL_MEMORY = 8 };
    z_stream stream = {.next_in = batch->plain + index * PIECE_BYTES,
                       .avail_in = (uInt)batch->pieces[index].bytes,
                       .next_out = batch->packed + index * ROOM,
                       .avail_out = ROOM};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, USUAL_MEMORY, Z_DEFAULT_STRATEGY))
        sb_fault("out of host memory");
    bool fits = deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
    batch->pieces[index].packed_bytes = ROOM - stream.avail_out;
    deflateEnd(&stream);
    return fits;
}

static void pack_piece(void *context, int64_t index)
{
    struct batch *batch = context;
    struct piece *piece = &batch->pieces[index];
    piece->crc = sb_crc32(0, batch->plain + index * PIECE_BYTES, piece->bytes);
    if (!deflate_piece(batch, index, Z_BEST_SPEED) &&
        !deflate_piece(batch, index, Z_NO_COMPRESSION))
        sb_fault("zlib cannot store a piece of the output");
}

/* No rank writes before all have read, since each waits for the sizes of the others' pieces. */
static void append_batches(struct sb_output *output, const struct batch *batch, int64_t first_own,
                           struct stream *stream)
{
    int64_t count = 0;
    struct piece *all = sb_append_all(NULL, &count, batch->pieces, batch->count, sizeof *all);
    for (int64_t i = 0; i < count; i++) {
        if (i >= first_own && i < first_own + batch->count)
            sb_flat_check(output, sb_write_at(output->destination->descriptor,
                                              batch->packed + (i - first_own) * ROOM,
                                              all[i].packed_bytes, stream->end));
        stream->end += all[i].packed_bytes;
        stream->crc = crc32_combine(stream->crc, all[i].crc, all[i].bytes);
    }
    free(all);
}

/* An empty last block ends the stream. The checksum and the size follow, lowest byte first. */
static void close_stream(struct sb_output *output, struct stream stream, int64_t bytes)
{
    int descriptor = output->destination->descriptor;
    uint8_t end[10] = {3, 0};
    for (int i = 0; i < 4; i++) {
        end[2 + i] = (uint8_t)(stream.crc >> 8 * i);
        end[6 + i] = (uint8_t)(bytes >> 8 * i);
    }
    sb_flat_check(output, sb_write_at(descriptor, HEADER, sizeof HEADER, 0) &&
                              sb_write_at(descriptor, end, sizeof end, stream.end) &&
                              ftruncate(descriptor, stream.end + (int64_t)sizeof end) == 0);
    sb_flat_finish(output);
}

static void drop_checkpoint(struct sb_output *output)
{
    sb_agree();
    if (sb_world()->rank == 0) {
        sb_check_ownership(output->destination);
        sb_flat_check(output,
                      unlink(output->destination->sides[SB_PROGRESS]) == 0 || errno == ENOENT);
    }
    sb_agree();
}

void sb_gzip_in_place(struct sb_output *output, int64_t bytes)
{
    const struct sb_world *world = sb_world();
    drop_checkpoint(output);
    int64_t each = sb_least_of_all(sb_min(omp_get_max_threads(), MOST_PIECES));
    int64_t share = each * PIECE_BYTES;
    struct batch batch = {sb_allocate(share), sb_allocate(each * ROOM)};
    struct stream stream = {sizeof HEADER};
    for (int64_t done = 0; done < bytes; done += world->ranks * share) {
        int64_t first = done + world->rank * share, count = sb_clamp(bytes - first, 0, share);
        sb_flat_check(output, sb_read_at(output->destination->descriptor, batch.plain, count,
                                         sb_gzip_lead(bytes) + first));
        batch.count = sb_ceil_div(count, PIECE_BYTES);
        for (int64_t i = 0; i < batch.count; i++)
            batch.pieces[i].bytes = sb_min(PIECE_BYTES, count - i * PIECE_BYTES);
        sb_run_tasks(batch.count, pack_piece, &batch);
        append_batches(output, &batch, world->rank * each, &stream);
    }
    free(batch.plain);
    free(batch.packed);
    sb_flat_finish(output);
    sb_agree();
    if (world->rank == 0)
        close_stream(output, stream, bytes);
}

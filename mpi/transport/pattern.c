#include "mpi/transport/pattern.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/arena.h"

/* MPI has another protocol for small messages, so pieces are large unless the ranks are many. */
enum { LARGEST_PIECE = 64 * SB_KIB, SMALLEST_PIECE = SB_KIB, ARRAY_BYTES = 4 * SB_MIB };

/* A transpose of ranks x ranks x words. The fixed array is the first half of `memory`. */
struct trial {
    const struct sb_context *context;
    struct sb_redistribution *move;
    int64_t words, array_bytes;
    char *memory;
    uint32_t *copy; /* Of that memory, on the host. */
};

/* It is never 0, and differs from the words around it in many bits. */
static uint32_t word_at(const struct trial *trial, enum sb_move_direction direction, int64_t from,
                        int64_t to, int64_t word)
{
    uint64_t index = ((from * trial->context->ranks + to) * trial->words + word) * 2 + direction;
    uint32_t mixed = (uint32_t)((index + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    return mixed ? mixed : 1;
}

static void send(const struct trial *trial, enum sb_move_direction direction)
{
    const struct sb_context *context = trial->context;
    int64_t count = context->ranks * trial->words, bytes = 2 * trial->array_bytes;
    uint32_t *fixed = trial->copy, *chunked = fixed + count;
    uint32_t *sent = direction == SB_TO_FIXED ? chunked : fixed,
             *got = direction == SB_TO_FIXED ? fixed : chunked;
    memset(got, 0, trial->array_bytes);
    for (int64_t i = 0; i < count; i++)
        sent[i] = word_at(trial, direction, context->rank, i / trial->words, i % trial->words);

    sb_copy_now(context->device, trial->memory, trial->copy, bytes);
    sb_redistribute(trial->move, direction, trial->memory + trial->array_bytes,
                    (struct sb_chunk_work){0});
    sb_copy_now(context->device, trial->copy, trial->memory, bytes);

    for (int64_t i = 0; i < count; i++) {
        if (got[i] !=
            word_at(trial, direction, i / trial->words, context->rank, i % trial->words)) {
            sb_set_error(sb_error_of(context), SB_UNAVAILABLE,
                         "a test pattern arrived damaged at rank %d", context->original_rank);
            return;
        }
    }
}

void sb_send_pattern(const struct sb_context *context, const struct sb_transport *transport)
{
    if (context->ranks == 1)
        return;
    int64_t piece =
        sb_aligned(sb_clamp(ARRAY_BYTES / context->ranks, SMALLEST_PIECE, LARGEST_PIECE));
    struct trial trial = {context, .words = piece / (int64_t)sizeof *trial.copy,
                          .array_bytes = context->ranks * piece};
    trial.memory = sb_device_allocate(context->device, 2 * trial.array_bytes);
    trial.copy = sb_calloc(sb_error_of(context), 2, trial.array_bytes);

    const struct sb_range all = {0, context->ranks}, own = {context->rank, 1},
                          words = {0, trial.words};
    struct sb_array array = {{all.count, all.count, words.count},
                             sizeof *trial.copy,
                             .data = trial.memory,
                             .batch = 1,
                             .distance = trial.array_bytes};
    struct sb_redistribution_spec spec = {array, array, .chunk = 1, .fixed_is_shareable = true,
                                          .transport = transport};
    spec.chunked.region = sb_dense_region(own, all, words);
    spec.fixed.region = sb_dense_region(all, own, words);
    trial.move = sb_redistribution_create(context, &spec);
    if (trial.move && trial.copy) {
        send(&trial, SB_TO_FIXED);
        send(&trial, SB_TO_CHUNKED);
    }
    sb_redistribution_destroy(trial.move);
    sb_device_release(context->device, trial.memory);
    free(trial.copy);
}

/* A rank's ring of buffers, and the three stages that each block passes in it. Each stage may run
 * in a thread of its own, and may refuse. Nothing here is collective. */
#ifndef SB_STAGES_H
#define SB_STAGES_H

#include "src/io/output.h"
#include "src/run/stream/stream.h"

enum sb_pipeline_stage { SB_READ_STAGE, SB_COMPUTE_STAGE, SB_WRITE_STAGE, SB_STAGES };

struct sb_slot {
    struct sb_block_buffers buffers;
    void *host[SB_MOST_OPERANDS]; /* These are pinned. On the CPU they are `buffers.data`. */
    /* The start of an operand that overlaps the block before. The device copies it from the
     * previous slot, so `host` lacks it. */
    struct sb_copy carried[SB_MOST_OPERANDS];
    /* The operand's input or output is held on the GPU, so the operand has no `host` buffer. */
    bool stays_on_device[SB_MOST_OPERANDS];
    struct sb_mark returned;
};

struct sb_ring {
    const struct sb_stream *stream;
    const struct sb_resources *resources;
    /* Of the stages, only sb_write_stage() uses these two. */
    struct sb_report *report;
    struct sb_output *output;

    /* sb_ring_allocate() sets the rest. */
    struct sb_slot *slots;
    void *scratch, *state;
};

void sb_ring_allocate(struct sb_ring *ring);
void sb_ring_release(struct sb_ring *ring);

/* `turn` counts a rank's blocks, and chooses the slot. `last` is the last piece that the rank will
 * read before it leaves a gap. */
void sb_read_stage(struct sb_ring *ring, int64_t turn, struct sb_stream_piece piece,
                   struct sb_stream_piece last);

/* Queues a block's copy to the device, the command's work on it, and its copy back. */
void sb_compute_stage(struct sb_ring *ring, int64_t turn);
void sb_await_block(struct sb_ring *ring, int64_t turn);

/* For the main thread, after sb_await_block(). Returns where the block lies. */
struct sb_stream_piece sb_write_stage(struct sb_ring *ring, int64_t turn);

#endif

/* A stream: work on a stack of any length, a block at a time, in memory that does not grow with it.
 *
 * A method describes its stream. The driver cuts it into blocks, deals them to the ranks, and
 * overlaps their reading, copying, computing and writing. Every function here is collective. */
#ifndef SB_STREAM_H
#define SB_STREAM_H

#include "src/io/input.h"
#include "src/run/report.h"

/* Where a block lies: either whole frames, or a band of the rows of one. */
struct sb_stream_piece {
    struct sb_range frames, rows;
};

/* An operand is one input or output array of a stream, and has a buffer in every block.
 *
 * Its elements are read from `input`, made on the host by `fill`, or else computed by the stream's
 * `block`. Any operand may be written to the output. */
struct sb_operand {
    enum sb_element element;
    /* Elements for each frame or for each row, and the most that a block has beyond those. */
    int64_t per_frame, per_row, overlap;
    /* Returns the range of a block's elements in the whole array. If it is NULL, a block has the
     * elements of its frames or rows. */
    struct sb_range (*locate)(const void *context, struct sb_stream_piece piece);
    /* If not NULL, a frame covers only a strip of the array, and this returns the strip's indices
     * on the last axis but one. `locate` then counts as if the array had only those indices, and
     * gives whole planes of the last two axes. No block has more than one frame. */
    struct sb_range (*strip)(const void *context, int64_t frame);

    struct sb_input *input;
    /* Runs in the reading thread, on host memory. It may look at the operands before this one that
     * stay on the host. */
    void (*fill)(const void *context, struct sb_stream_piece piece, void *const *operands,
                 void *elements);
    bool stays_on_host; /* The operand only serves the `fill` of a later operand. */

    bool is_written;
    int dataset;

    /* It is checked when it is read, or for a computed operand when it is written. */
    bool must_be_finite;
};

enum { SB_MOST_OPERANDS = 13 };

/* The buffers of one block, as a method sees them. They are in the device's memory. */
struct sb_block_buffers {
    const struct sb_device *device;
    struct sb_stream_piece piece;
    void *data[SB_MOST_OPERANDS];
    struct sb_range elements[SB_MOST_OPERANDS];
    void *scratch; /* Shared by all blocks, which compute one after the other. */
    void *state;   /* Shared by all blocks too, and kept from one block to the next. */
};

/* The size of a block. */
struct sb_block_shape {
    int64_t frames, rows;
};

struct sb_scratch {
    int64_t device_bytes; /* The size of `scratch` in the block buffers. */
    int64_t host_bytes;   /* What `block` allocates for itself. */
};

struct sb_stream_plan {
    struct sb_block_shape block;
    int64_t blocks;
    int slots; /* Blocks that a rank has under way at once. */
    int64_t operand_bytes[SB_MOST_OPERANDS], scratch_bytes;
    int64_t device_bytes, host_bytes; /* All that a rank takes. */
};

struct sb_stream {
    int64_t frames, rows;   /* A frame that cannot be cut counts as one row. */
    const char *item, *row; /* What the summary calls a frame and a row. */
    /* Blocks of fewer frames, or of fewer rows, would be mostly overlap or overhead. */
    int64_t least_frames, least_rows;
    /* About how many nanoseconds one core computes on a row. Blocks are kept short in time too,
     * since a stop waits for them. It may be 0 if the work is light beside the bytes. */
    double row_work;
    struct sb_operand operands[SB_MOST_OPERANDS];

    /* The blocks add to a growing table or to the saved state, so no frame may be done twice. Such
     * a stream has one row in a frame. */
    bool accumulates;
    /* The stream is short and saves no progress, so a resumed step does all of it again. */
    bool is_unsaved;
    /* Tells the streams of one step apart. Only the progress of the latest is saved. */
    struct sb_range part;

    int64_t state_bytes;
    int64_t host_bytes; /* What the command takes beside the stream. */
    /* Returns the memory that computing a block of this size takes. The last call is for the size
     * that is chosen. May be NULL. */
    struct sb_scratch (*scratch)(void *context, const struct sb_device *device,
                                 struct sb_block_shape block);
    /* Sets up the state before the first block. May be NULL. */
    void (*prepare)(void *context, const struct sb_device *device, void *state);
    /* Puts a block's work into SB_COMPUTE. It runs in a thread of its own, so it calls neither MPI
     * nor HDF5. It leaves alone any input that the next block shares. May be NULL. */
    void (*block)(void *context, const struct sb_block_buffers *buffers);
    /* Gets the state on every rank, after the last block and whenever progress is saved, and takes
     * what it has found into the checkpointer's saved state. The result must not depend on which
     * rank has had which blocks. May be NULL. */
    void (*merge)(void *context, const struct sb_device *device, void *state);
    void *context;

    struct sb_stream_plan plan;
};

/* Sets the plan, and tells whether it fits in the ranks' memory. It allocates nothing. */
bool sb_stream_fits(const struct sb_resources *resources, struct sb_stream *stream);

/* Sets the plan and describes it in the report, or refuses. */
void sb_plan_stream(const struct sb_resources *resources, struct sb_report *report,
                    struct sb_stream *stream);

#endif

/* A stream's blocks cover it once, and its stages wait for each other on a device that is slow. */
#include <stdio.h>
#include <stdlib.h>

#include "src/io/array_file.h"
#include "src/run/stream/blocks.h"
#include "src/run/stream/stages.h"
#include "tests/unit/lazy_device.h"
#include "tests/unit/unit.h"

enum { FRAMES = 7, ROWS = 5, COLUMNS = 3, ELEMENTS = FRAMES * ROWS * COLUMNS };
enum { HOST_OPERAND, SOURCE_OPERAND, RESULT_OPERAND };

static void every_block_has_one_owner(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 7; ranks++) {
        for (int64_t blocks = 1; blocks <= 200; blocks++) {
            int64_t next = 0;
            for (int64_t round = 0; round < sb_stream_rounds(blocks, ranks); round++) {
                for (int rank = 0; rank < ranks; rank++) {
                    struct sb_range run = sb_stream_run(blocks, round, rank, ranks);
                    assert_int_equal(run.first, next);
                    assert_true(run.count > 0 || rank >= blocks);
                    next += run.count;
                }
            }
            assert_int_equal(next, blocks);
        }
    }
}

/* Each element of a stream holds its own number, whichever way it comes in. */
enum source { FILLED, READ, READ_ON_HOST };

struct trip {
    enum source source;
    struct sb_input *numbers;
    int64_t margin; /* On each side of a block. It may span several more. */
    struct sb_block_shape block;
    int slots;
    bool has_gaps;        /* As when other ranks take some of the blocks. */
    bool uploads_at_once; /* While the kernels lag behind. */
};

static struct sb_range with_margins(const void *context, struct sb_stream_piece piece)
{
    const struct trip *trip = context;
    int64_t first = (piece.frames.first * ROWS + piece.rows.first) * COLUMNS;
    int64_t end = first + piece.frames.count * piece.rows.count * COLUMNS;
    first = sb_max(0, first - trip->margin);
    return (struct sb_range){first, sb_min(ELEMENTS, end + trip->margin) - first};
}

static void fill(const void *context, struct sb_stream_piece piece, void *const *operands,
                 void *elements)
{
    const struct trip *trip = context;
    const double *on_host = operands[HOST_OPERAND];
    struct sb_range range = with_margins(trip, piece);
    for (int64_t i = 0; i < range.count; i++)
        ((double *)elements)[i] = trip->source == FILLED ? (double)(range.first + i) : on_host[i];
}

static void copy_through_state(void *context, const struct sb_block_buffers *buffers)
{
    (void)context;
    int64_t bytes = buffers->elements[SOURCE_OPERAND].count * (int64_t)sizeof(double);
    sb_device_transfer(
        buffers->device, SB_COMPUTE,
        (struct sb_copy){buffers->state, 0, buffers->data[SOURCE_OPERAND], 0, bytes, 1});
    sb_device_transfer(
        buffers->device, SB_COMPUTE,
        (struct sb_copy){buffers->data[RESULT_OPERAND], 0, buffers->state, 0, bytes, 1});
}

static struct sb_stream describe(struct trip *trip)
{
    struct sb_operand operand = {SB_FLOAT64, .per_row = COLUMNS, .overlap = 2 * trip->margin,
                                 .locate = trip->margin ? with_margins : NULL};
    struct sb_stream stream = {
        .frames = FRAMES,
        .rows = ROWS,
        .operands = {[SOURCE_OPERAND] = operand, [RESULT_OPERAND] = operand},
        .state_bytes = ELEMENTS * sizeof(double),
        .block = copy_through_state,
        .context = trip,
    };
    stream.operands[RESULT_OPERAND].is_written = true;
    if (trip->source == READ)
        stream.operands[SOURCE_OPERAND].input = trip->numbers;
    else
        stream.operands[SOURCE_OPERAND].fill = fill;
    if (trip->source == READ_ON_HOST) {
        operand.input = trip->numbers;
        operand.stays_on_host = true;
        stream.operands[HOST_OPERAND] = operand;
    }
    return stream;
}

static int64_t block_of_turn(const struct trip *trip, int64_t turn)
{
    return trip->has_gaps ? turn + turn / 4 * 3 : turn;
}

/* Returns how many bytes the device has carried over. */
static int64_t go_round(struct trip trip)
{

    const struct sb_device *device = lazy_device(true);
    const struct sb_resources resources = {device, .ranks = 1};
    struct sb_stream stream = describe(&trip);
    stream.plan = sb_size_stream(&stream, trip.block, trip.slots, &resources);
    struct sb_ring ring = {&stream, &resources};
    sb_ring_allocate(&ring);
    assert_int_equal(lazy_device_peak_bytes(), stream.plan.device_bytes);

    int64_t blocks = stream.plan.blocks, started = 0, carried = 0;
    struct sb_range range = {0};
    for (int64_t turn = 0; block_of_turn(&trip, turn) < blocks; turn++) {
        for (; started < turn + stream.plan.slots && block_of_turn(&trip, started) < blocks;
             started++) {
            sb_read_stage(&ring, started, sb_block_piece(&stream, block_of_turn(&trip, started)),
                          sb_block_piece(&stream, blocks - 1));
            sb_compute_stage(&ring, started);
            if (trip.uploads_at_once)
                sb_device_host_wait(device, sb_device_mark(device, SB_INBOUND));
        }
        sb_await_block(&ring, turn);
        const struct sb_slot *slot = &ring.slots[turn % stream.plan.slots];
        int64_t reached = range.first + range.count;
        range = with_margins(&trip, sb_block_piece(&stream, block_of_turn(&trip, turn)));
        assert_true(trip.has_gaps || range.first <= reached);
        for (int64_t i = 0; i < range.count; i++)
            assert_true(((double *)slot->host[RESULT_OPERAND])[i] == (double)(range.first + i));
        carried += slot->carried[SOURCE_OPERAND].width;
    }
    assert_true(trip.has_gaps || range.first + range.count == ELEMENTS);
    sb_ring_release(&ring);

    return carried;
}

static void go_round_in_all_ways(struct trip trip)
{
    const struct sb_block_shape blocks[] = {{1, 1}, {1, 2}, {1, ROWS}, {2, ROWS}, {FRAMES, ROWS}};
    for (int i = 0; i < SB_LENGTH(blocks); i++) {
        trip.block = blocks[i];
        for (trip.slots = 1; trip.slots <= 3; trip.slots++) {
            for (int way = 0; way < 4; way++) {
                trip.has_gaps = way % 2;
                trip.uploads_at_once = way / 2;
                go_round(trip);
            }
        }
    }
}

static void blocks_come_back_in_order(void **state)
{
    (void)state;
    go_round_in_all_ways((struct trip){FILLED});
}

static struct sb_input *open_numbers(struct sb_index *index)
{
    char path[] = "numbers-XXXXXX.txt";
    FILE *file = fdopen(mkstemps(path, sizeof ".txt" - 1), "w");
    assert_non_null(file);
    for (int i = 0; i < ELEMENTS; i++)
        fprintf(file, "%d\n", i);
    assert_int_equal(fclose(file), 0);
    sb_index_array_file(path, SB_NO_SERIES, index);
    struct sb_input *numbers = sb_input_open(path, NULL, SB_NO_CHANNEL, index, SB_MIB);
    remove(path);
    return numbers;
}

static void overlaps_are_carried_over(void **state)
{
    (void)state;
    struct sb_index index = {0};
    struct sb_input *numbers = open_numbers(&index);
    for (int64_t margin = 0; margin < ELEMENTS; margin = 3 * margin + 1) {
        go_round_in_all_ways((struct trip){READ, numbers, margin});
        go_round_in_all_ways((struct trip){READ_ON_HOST, numbers, margin});
    }
    struct trip by_frames = {READ, numbers, .margin = 1, .block = {1, ROWS}, .slots = 2};
    assert_int_equal(go_round(by_frames), sizeof(double) * 2 * (FRAMES - 1));
    sb_input_close(numbers);
    sb_free_index(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_block_has_one_owner),
        cmocka_unit_test(blocks_come_back_in_order),
        cmocka_unit_test(overlaps_are_carried_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

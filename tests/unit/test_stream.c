/* A stream's blocks cover it once, and its stages wait for each other on a device that is slow. */
#include <stdio.h>
#include <stdlib.h>

#include "src/io/array_file.h"
#include "src/stream/stages.h"
#include "tests/unit/lazy_device.h"
#include "tests/unit/unit.h"

enum { FRAMES = 7, ROWS = 5, COLUMNS = 3, ELEMENTS = FRAMES * ROWS * COLUMNS };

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

/* A block's own elements and a margin on each side, which for a small block spans several more. */
static struct sb_range with_margins(const void *context, struct sb_piece piece)
{
    int64_t margin = ((const struct sb_stream *)context)->lanes[0].overlap / 2;
    int64_t first = (piece.frames.first * ROWS + piece.rows.first) * COLUMNS;
    int64_t end =
        sb_min(ELEMENTS, first + piece.frames.count * piece.rows.count * COLUMNS + margin);
    first = sb_max(0, first - margin);
    return (struct sb_range){first, end - first};
}

static void count_up(const void *context, struct sb_piece piece, void *const *lanes, void *elements)
{
    (void)lanes;
    struct sb_range range = with_margins(context, piece);
    for (int64_t i = 0; i < range.count; i++)
        ((double *)elements)[i] = (double)(range.first + i);
}

static void copy_through_state(void *context, const struct sb_cargo *cargo)
{
    (void)context;
    int64_t bytes = cargo->elements[0].count * (int64_t)sizeof(double);
    cargo->device->transfer(SB_COMPUTE,
                            (struct sb_copy){cargo->state, 0, cargo->data[0], 0, bytes, 1});
    cargo->device->transfer(SB_COMPUTE,
                            (struct sb_copy){cargo->data[1], 0, cargo->state, 0, bytes, 1});
}

/* `source` holds the number of each element, and so must the blocks that come back. */
static void go_round(struct sb_lane source, struct sb_extent block, int slots)
{
    struct sb_job *job = sb_allocate(sizeof *job);
    job->resources = (struct sb_resources){lazy_device(true), .ranks = 1};
    struct sb_stream stream = {
        .frames = FRAMES,
        .rows = ROWS,
        .lanes = {source,
                  {SB_FLOAT64, .per_row = COLUMNS, .overlap = source.overlap,
                   .locate = source.locate, .is_written = true}},
        .state_bytes = ELEMENTS * sizeof(double),
        .block = copy_through_state,
        .context = &stream,
    };
    stream.plan = sb_size_stream(&stream, block, slots, &job->resources);
    struct sb_ring ring = {job, &stream};
    sb_ring_allocate(&ring);
    assert_int_equal(lazy_device_peak_bytes(), stream.plan.device_bytes);

    int64_t next = 0, blocks = stream.plan.blocks;
    for (int64_t started = 0, turn = 0; turn < blocks; turn++) {
        for (; started < sb_min(blocks, turn + stream.plan.slots); started++) {
            sb_read_stage(&ring, started, sb_block_piece(&stream, started),
                          sb_block_piece(&stream, blocks - 1));
            sb_compute_stage(&ring, started);
        }
        sb_await_block(&ring, turn);
        const struct sb_slot *slot = &ring.slots[turn % stream.plan.slots];
        next = sb_max(0, next - source.overlap / 2);
        for (int64_t i = 0; i < slot->cargo.elements[1].count; i++)
            assert_true(((double *)slot->host[1])[i] == (double)(next + i));
        struct sb_piece piece = slot->cargo.piece;
        next = ((piece.frames.first + piece.frames.count - 1) * ROWS + piece.rows.first +
                piece.rows.count) *
               COLUMNS;
    }
    assert_int_equal(next, ELEMENTS);
    sb_ring_release(&ring);
    free(job);
}

static void go_round_in_all_ways(struct sb_lane source)
{
    const struct sb_extent blocks[] = {{1, 1}, {1, 2}, {1, ROWS}, {2, ROWS}, {FRAMES, ROWS}};
    for (int i = 0; i < SB_LENGTH(blocks); i++) {
        for (int slots = 1; slots <= 3; slots++)
            go_round(source, blocks[i], slots);
    }
}

static void blocks_come_back_in_order(void **state)
{
    (void)state;
    go_round_in_all_ways((struct sb_lane){SB_FLOAT64, .per_row = COLUMNS, .fill = count_up});
}

static void overlaps_are_carried_over(void **state)
{
    (void)state;
    char path[] = "numbers-XXXXXX.txt";
    FILE *file = fdopen(mkstemps(path, sizeof ".txt" - 1), "w");
    assert_non_null(file);
    for (int i = 0; i < ELEMENTS; i++)
        fprintf(file, "%d\n", i);
    assert_int_equal(fclose(file), 0);
    struct sb_input *input = sb_input_open(path, NULL, SB_NO_CHANNEL, SB_MIB);
    remove(path);

    for (int64_t margin = 0; margin <= 4 * ROWS * COLUMNS; margin = 3 * margin + 1)
        go_round_in_all_ways((struct sb_lane){SB_FLOAT64, .per_row = COLUMNS, .overlap = 2 * margin,
                                              .locate = with_margins, .input = input});
    sb_input_close(input);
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

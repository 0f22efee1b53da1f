#include "src/methods/stacks/patching.h"

#include <stdlib.h>

#include "kernels/stacks/patches.h"
#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/io/base/raw.h"

static int64_t centre_rows(const struct sb_patching *patching)
{
    return sb_ceil_div(patching->slices.rows, patching->stride);
}

static int reach(const struct sb_patching *patching)
{
    return (int)(patching->radius * patching->spacing);
}

static int64_t patch_floats(const struct sb_patching *patching)
{
    int64_t side = 2 * patching->radius + 1;
    return side * side * patching->echoes * 2;
}

/* The pixels of a piece's centres, and of so many rows above and below. */
static struct sb_range pixels_around(const struct sb_patching *patching,
                                     struct sb_stream_piece piece, int64_t margin)
{
    int64_t last = piece.rows.first + piece.rows.count - 1;
    return sb_stack_elements(&patching->slices, piece, piece.rows.first * patching->stride - margin,
                             last * patching->stride + margin);
}

static struct sb_range locate_mask(const void *context, struct sb_stream_piece piece)
{
    const struct sb_patching *patching = context;
    if (patching->different_slices == 1)
        piece.frames = (struct sb_range){0, 1};
    return pixels_around(patching, piece, 0);
}

/* Lists the centres in one row of a piece, if there is room for them, and returns how many. `mask`
 * is what locate_mask() gives for the piece. */
static int64_t list_row(const struct sb_patching *patching, struct sb_stream_piece piece,
                        const uint8_t *mask, int64_t slice, int64_t centre_row,
                        struct sb_centre *centres)
{
    const struct sb_stack *slices = &patching->slices;
    int64_t row = centre_row * patching->stride, count = 0;
    int margin = patching->drops ? reach(patching) : 0;
    int64_t at = (slice % patching->different_slices * slices->rows + row) * slices->columns -
                 locate_mask(patching, piece).first;
    if (!sb_is_inside((int)row, (int)slices->rows, margin))
        return 0;
    for (int64_t column = sb_round_up(margin, patching->stride); column < slices->columns - margin;
         column += patching->stride) {
        if (mask && !mask[at + column])
            continue;
        if (centres)
            centres[count] = (struct sb_centre){(int32_t)slice, (int32_t)row, (int32_t)column};
        count++;
    }
    return count;
}

static void count_piece(struct sb_patching *patching, struct sb_stream_piece piece,
                        const uint8_t *mask)
{
    for (int64_t slice = piece.frames.first; slice < piece.frames.first + piece.frames.count;
         slice++) {
        int64_t *counts = patching->before + 1 + slice * centre_rows(patching);
        for (int64_t row = piece.rows.first; row < piece.rows.first + piece.rows.count; row++)
            counts[row] = list_row(patching, piece, mask, slice, row, NULL);
    }
}

static void count_block(void *context, const struct sb_block_buffers *buffers)
{
    count_piece(context, buffers->piece, buffers->data[0]);
}

static struct sb_operand mask_operand(const struct sb_patching *patching)
{
    int64_t rows = sb_min(patching->stride, patching->slices.rows);
    return (struct sb_operand){SB_BOOL, .per_row = rows * patching->slices.columns,
                               .locate = locate_mask, .input = patching->mask};
}

static int64_t centres_before(const struct sb_patching *patching, int64_t slice, int64_t row)
{
    int64_t period = patching->different_slices, rows = centre_rows(patching);
    return slice / period * patching->before[period * rows] +
           patching->before[slice % period * rows + row];
}

void sb_begin_patch_count(struct sb_owner *owner, struct sb_patching *patching)
{
    bool varies = patching->mask && sb_input_shape(patching->mask)->axes > 2;
    patching->different_slices = varies ? patching->slices.frames : 1;
    int64_t rows = patching->different_slices * centre_rows(patching);
    patching->before = sb_allocate((rows + 1) * (int64_t)sizeof *patching->before);
    sb_own(owner, patching->before, free);
}

struct sb_stream sb_mask_survey(struct sb_patching *patching)
{
    return (struct sb_stream){
        .item = "slice",
        .frames = patching->different_slices,
        .row = "row",
        .rows = centre_rows(patching),
        .operands = {mask_operand(patching)},
        .block = count_block,
        .context = patching,
    };
}

int64_t sb_end_patch_count(struct sb_patching *patching)
{
    int64_t rows = patching->different_slices * centre_rows(patching);
    if (patching->mask)
        sb_sum_over_all(patching->before, rows + 1);
    else
        count_piece(patching, (struct sb_stream_piece){{0, 1}, {0, rows}}, NULL);
    for (int64_t row = 0; row < rows; row++) {
        patching->fullest_row = sb_max(patching->fullest_row, patching->before[row + 1]);
        patching->before[row + 1] += patching->before[row];
    }
    return centres_before(patching, patching->slices.frames, 0);
}

static struct sb_range times(struct sb_range range, int64_t factor)
{
    return (struct sb_range){range.first * factor, range.count * factor};
}

static struct sb_range locate_echoes(const void *context, struct sb_stream_piece piece)
{
    const struct sb_patching *patching = context;
    return times(pixels_around(patching, piece, reach(patching)), patching->echoes);
}

static struct sb_range locate_valid(const void *context, struct sb_stream_piece piece)
{
    int64_t first = centres_before(context, piece.frames.first, piece.rows.first);
    int64_t end = centres_before(context, piece.frames.first + piece.frames.count - 1,
                                 piece.rows.first + piece.rows.count);
    return (struct sb_range){first, end - first};
}

static struct sb_range locate_centres(const void *context, struct sb_stream_piece piece)
{
    return times(locate_valid(context, piece), 3);
}

static struct sb_range locate_patches(const void *context, struct sb_stream_piece piece)
{
    return times(locate_valid(context, piece), patch_floats(context));
}

static void fill_centres(const void *context, struct sb_stream_piece piece, void *const *operands,
                         void *elements)
{
    const struct sb_patching *patching = context;
    const uint8_t *mask = operands[SB_MASK_OPERAND];
    struct sb_centre *centres = elements;
    for (int64_t slice = piece.frames.first; slice < piece.frames.first + piece.frames.count;
         slice++) {
        for (int64_t row = piece.rows.first; row < piece.rows.first + piece.rows.count; row++) {
            int64_t counted =
                centres_before(patching, slice, row + 1) - centres_before(patching, slice, row);
            if (mask && list_row(patching, piece, mask, slice, row, NULL) != counted)
                sb_refuse_changed(sb_input_name(patching->mask));
            centres += list_row(patching, piece, mask, slice, row, centres);
        }
    }
}

static void cut_block(void *context, const struct sb_block_buffers *buffers)
{
    const struct sb_patching *patching = context;
    struct sb_patches cut = {
        .source = buffers->data[SB_ECHOES_OPERAND],
        .first_row = buffers->elements[SB_ECHOES_OPERAND].first / patching->echoes /
                     patching->slices.columns,
        .rows = (int)patching->slices.rows,
        .columns = (int)patching->slices.columns,
        .echoes = (int)patching->echoes,
        .radius = (int)patching->radius,
        .spacing = (int)patching->spacing,
        .count = buffers->elements[SB_VALID_OPERAND].count,
        .centres = buffers->data[SB_CENTRES_OPERAND],
        .patches = buffers->data[SB_PATCHES_OPERAND],
        .valid = buffers->data[SB_VALID_OPERAND],
    };
    sb_cut_patches(buffers->device, &cut);
}

struct sb_stream sb_patching_stream(struct sb_patching *patching)
{
    const struct sb_stack *slices = &patching->slices;
    int64_t row = slices->columns * patching->echoes, most = patching->fullest_row;
    struct sb_stream stream = {
        .item = "slice",
        .frames = slices->frames,
        .row = "row",
        .rows = centre_rows(patching),
        .operands[SB_ECHOES_OPERAND] = {SB_COMPLEX64,
                                        .per_row = sb_min(patching->stride, slices->rows) * row,
                                        .overlap =
                                            sb_min(2 * reach(patching), slices->rows - 1) * row,
                                        .locate = locate_echoes, .input = slices->input},
        .operands[SB_PATCHES_OPERAND] = {SB_FLOAT32, .per_row = most * patch_floats(patching),
                                         .locate = locate_patches, .is_written = true,
                                         .dataset = SB_PATCHES_DATASET},
        .operands[SB_CENTRES_OPERAND] = {SB_INT32, .per_row = most * 3, .locate = locate_centres,
                                         .fill = fill_centres, .is_written = true,
                                         .dataset = SB_CENTRES_DATASET},
        .operands[SB_VALID_OPERAND] = {SB_UINT8, .per_row = most, .locate = locate_valid,
                                       .is_written = true, .dataset = SB_VALID_DATASET},
        .block = cut_block,
        .context = patching,
    };
    if (patching->mask) {
        stream.operands[SB_MASK_OPERAND] = mask_operand(patching);
        stream.operands[SB_MASK_OPERAND].stays_on_host = true;
    }
    return stream;
}

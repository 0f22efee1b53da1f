#include "src/run/stream/agenda.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/run/stream/blocks.h"

/* Rows that are left, and the blocks of the plan that they lie in. */
struct sb_stretch {
    struct sb_range rows, blocks;
};

struct sb_range sb_rows_of(const struct sb_stream *stream, struct sb_piece piece)
{
    return (struct sb_range){piece.frames.first * stream->rows + piece.rows.first,
                             piece.frames.count * piece.rows.count};
}

struct sb_agenda sb_make_agenda(const struct sb_stream *stream, const struct sb_range *done,
                                int64_t count)
{
    struct sb_agenda agenda = {stream};
    agenda.stretches = sb_allocate((count + 1) * (int64_t)sizeof *agenda.stretches);
    for (int64_t i = 0, listed = 0; i <= count; i++) {
        int64_t first = i > 0 ? done[i - 1].first + done[i - 1].count : 0;
        int64_t end = i < count ? done[i].first : stream->frames * stream->rows;
        if (first == end)
            continue;
        int64_t block = sb_max(sb_block_at(stream, first), stream->tallies ? 0 : listed);
        listed = sb_block_at(stream, end - 1) + 1;
        agenda.stretches[agenda.count++] =
            (struct sb_stretch){{first, end - first}, {block, listed - block}};
        agenda.blocks += listed - block;
    }
    return agenda;
}

void sb_free_agenda(struct sb_agenda *agenda)
{
    free(agenda->stretches);
}

struct sb_piece sb_agenda_piece(const struct sb_agenda *agenda, int64_t index)
{
    const struct sb_stretch *stretch = agenda->stretches;
    for (; index >= stretch->blocks.count; stretch++)
        index -= stretch->blocks.count;
    struct sb_piece piece = sb_block_piece(agenda->stream, stretch->blocks.first + index);
    if (agenda->stream->tallies) {
        int64_t first = sb_max(piece.frames.first, stretch->rows.first);
        int64_t end = sb_min(piece.frames.first + piece.frames.count,
                             stretch->rows.first + stretch->rows.count);
        piece.frames = (struct sb_range){first, end - first};
    }
    return piece;
}

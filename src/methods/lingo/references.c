#include "src/methods/lingo/references.h"

#include "kernels/lingo/lingo.h"
#include "src/io/base/raw.h"

enum { HEAD_WORDS = sizeof(struct sb_lingo_reference) / sizeof(int32_t) };

static struct sb_range locate_references(const void *context, struct sb_stream_piece piece)
{
    const struct sb_lingo *lingo = context;
    return (struct sb_range){0, piece.frames.count * lingo->typical_words + lingo->spare_words};
}

static void read_references(const void *context, struct sb_stream_piece piece,
                            void *const *operands, void *elements)
{
    (void)operands;
    const struct sb_lingo *lingo = context;
    struct sb_library *library = lingo->references;
    struct sb_lingo_reference *heads = elements;
    int32_t *words = elements;
    int64_t used = HEAD_WORDS * piece.frames.count, room = locate_references(lingo, piece).count;
    for (int64_t i = 0; i < piece.frames.count; i++) {
        const char *smiles = sb_molecule_at(library, piece.frames.first + i).smiles;
        int size = sb_normalise_smiles(smiles, library->normal);
        if (used + sb_round_up(size, SB_FEATURE_GROUP) > room)
            sb_refuse_changed(library->path);
        int listed = sb_list_features(&lingo->queries->dictionary, library->normal, size, false,
                                      words + used);
        while (listed % SB_FEATURE_GROUP)
            words[used + listed++] = 0;
        heads[i] = (struct sb_lingo_reference){(int32_t)used, listed, size};
        used += listed;
    }
}

/* Gives each reference the same room, and a block enough more for all that the longer ones of the
 * whole file have beyond it. So one polymer does not make every block small. */
static void make_room_for_references(struct sb_lingo *lingo, int64_t most_spare)
{
    int64_t room = sb_round_up(SB_MOST_FEATURES, SB_FEATURE_GROUP), longer = 0, spare = 0;
    for (; room > 0; room -= SB_FEATURE_GROUP) {
        for (int64_t size = room - SB_FEATURE_GROUP + 1; size <= sb_min(room, SB_MOST_FEATURES);
             size++)
            longer += lingo->references->with_size[size];
        if (spare + longer * SB_FEATURE_GROUP > most_spare)
            break;
        spare += longer * SB_FEATURE_GROUP;
    }
    lingo->typical_words = HEAD_WORDS + room;
    lingo->spare_words = spare;
}

struct sb_operand sb_references_operand(struct sb_lingo *lingo, int64_t most_spare)
{
    make_room_for_references(lingo, most_spare);
    return (struct sb_operand){SB_INT32, .per_frame = lingo->typical_words,
                               .overlap = lingo->spare_words, .locate = locate_references,
                               .fill = read_references};
}

#include "src/io/base/index.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "src/base/allocation.h"
#include "src/io/base/slice.h"

enum { ALIGNMENT = 8 };

void sb_pack(struct sb_pack *pack, const void *item, int64_t bytes)
{
    int64_t padded = sb_round_up(bytes, ALIGNMENT);
    if (padded == 0)
        return;
    if (pack->size + padded > pack->room) {
        pack->room = 2 * pack->size + padded;
        pack->bytes = sb_reallocate(pack->bytes, pack->room);
    }
    memcpy(pack->bytes + pack->size, item, bytes);
    memset(pack->bytes + pack->size + bytes, 0, padded - bytes);
    pack->size += padded;
}

void sb_pack_text(struct sb_pack *pack, const char *text)
{
    sb_pack(pack, text, (int64_t)strlen(text) + 1);
}

const void *sb_unpack(struct sb_cursor *cursor, int64_t bytes)
{
    const char *item = cursor->at;
    cursor->at += sb_round_up(bytes, ALIGNMENT);
    return item;
}

const char *sb_unpack_text(struct sb_cursor *cursor)
{
    return sb_unpack(cursor, (int64_t)strlen(cursor->at) + 1);
}

void sb_free_index(struct sb_index *index)
{
    for (int part = 0; part < SB_INDEX_PARTS; part++)
        free(index->parts[part].bytes);
    *index = (struct sb_index){0};
}

void sb_add_warning(struct sb_index *index, const char *format, ...)
{
    struct sb_text warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.text, sizeof warning.text, format, arguments);
    va_end(arguments);
    sb_pack_text(&index->parts[SB_WARNINGS], warning.text);
}

void sb_add_gap(struct sb_index *index, struct sb_range indices, const char *cause)
{
    sb_pack(&index->parts[SB_GAPS], &indices, sizeof indices);
    sb_pack_text(&index->parts[SB_GAPS], cause);
}

const char *sb_find_gap(const struct sb_index *index, const struct sb_subarray *region)
{
    for (struct sb_cursor gaps = sb_cursor_of(&index->parts[SB_GAPS]); sb_has_more(&gaps);) {
        const struct sb_range *indices = sb_unpack(&gaps, sizeof *indices);
        const char *cause = sb_unpack_text(&gaps);
        if (!region || region->axes == 0 ||
            sb_slice_within(sb_slice_of(region, 0), *indices).count > 0)
            return cause;
    }
    return NULL;
}

#include <inttypes.h>

#include "src/io/base/flat_input.h"
#include "src/io/base/raw.h"
#include "src/io/binary/format.h"

enum sb_element sb_parse_raw_type(const char *text, bool *swapped)
{
    static const struct {
        const char *before, *after;
        bool is_big_endian;
    } orders[] = {{"", ""}, {"<", ""}, {"|", ""}, {"", "le"}, {">", "", true}, {"", "be", true}};
    for (int i = 0; i < SB_ELEMENTS * SB_LENGTH(orders); i++) {
        const struct sb_element_info *element = &sb_elements[i % SB_ELEMENTS];
        const char *before = orders[i / SB_ELEMENTS].before, *after = orders[i / SB_ELEMENTS].after;
        struct sb_text name = {""}, code = {""};
        sb_append(&name, "%s%s%s", before, element->name, after);
        sb_append(&code, "%s%c%d%s", before, element->kind, element->bytes, after);
        *swapped = orders[i / SB_ELEMENTS].is_big_endian != SB_BIG_ENDIAN;
        if (strcasecmp(text, name.text) == 0 || strcmp(text, code.text) == 0)
            return (enum sb_element)(i % SB_ELEMENTS);
    }
    return SB_ELEMENTS;
}

void sb_index_raw_file(const char *path, const struct sb_shape *shape, const char *type,
                       struct sb_index *index)
{
    struct sb_flat_layout layout = {*shape, .is_never_packed = true};
    layout.element = sb_parse_raw_type(type, &layout.swapped);
    struct sb_raw_file file = sb_raw_open(path);
    int64_t held = file.size, needed = sb_shape_size(shape) * sb_elements[layout.element].bytes;
    sb_raw_close(&file);
    if (held != needed)
        sb_refuse("%s: has %" PRId64
                  " bytes, and --raw-shape and --raw-dtype say %s %s, which is %" PRId64 " bytes",
                  path, held, sb_shape_text(shape).text, sb_elements[layout.element].name, needed);
    sb_pack(&index->parts[SB_RAW_LAYOUT], &layout, sizeof layout);
    index->is_made = true;
}

struct sb_array_file *sb_open_raw_file(const char *path, const struct sb_index *index)
{
    struct sb_cursor cursor = sb_cursor_of(&index->parts[SB_RAW_LAYOUT]);
    return sb_open_flat_file(path, sb_unpack(&cursor, sizeof(struct sb_flat_layout)));
}

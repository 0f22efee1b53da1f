#include "src/io/molecules/fields.h"

#include <string.h>

#include "kernels/base/error.h"

void sb_add_field(struct sb_fields *fields, const char *text, int64_t length)
{
    if (fields->length + length >= fields->room) {
        fields->room = 2 * (fields->length + length + 1);
        fields->text = sb_reallocate(fields->text, fields->room);
    }
    if (length > 0)
        memcpy(fields->text + fields->length, text, length);
    fields->length += length;
    fields->text[fields->length++] = '\0';
    fields->count++;
}

const char *sb_field_at(const struct sb_fields *fields, int index)
{
    if (index < 0 || index >= fields->count)
        return NULL;
    const char *field = fields->text;
    for (; index > 0; index--)
        field += strlen(field) + 1;
    return field;
}

void sb_split_words(struct sb_fields *fields, const char *line)
{
    fields->length = fields->count = 0;
    for (line += strspn(line, " \t"); *line; line += strspn(line, " \t")) {
        bool is_quoted = *line == '"' && strchr(line + 1, '"');
        size_t length = is_quoted ? strcspn(++line, "\"") : strcspn(line, " \t");
        sb_add_field(fields, line, (int64_t)length);
        line += length + is_quoted;
    }
}

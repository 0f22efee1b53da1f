#include "src/io/text/fields.h"

#include <string.h>

#include "src/base/allocation.h"

void sb_clear_fields(struct sb_fields *fields)
{
    *fields = (struct sb_fields){.text = fields->text, .room = fields->room};
}

static void add_field(struct sb_fields *fields, const char *text, const char *end, bool is_quoted)
{
    if (fields->length + (end - text) >= fields->room) {
        fields->room = 2 * (fields->length + (end - text) + 1);
        fields->text = sb_reallocate(fields->text, fields->room);
    }
    char *to = fields->text + fields->length;
    for (; text < end; text++) {
        *to++ = *text;
        text += is_quoted && text[0] == '"' && text[1] == '"';
    }
    *to++ = '\0';
    fields->length = to - fields->text;
    fields->count++;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static const char *skip_blanks(const char *text, const char *ends)
{
    while (is_blank(*text) && !strchr(ends, *text))
        text++;
    return text;
}

/* Returns the quote that closes the one at `text`, or NULL. */
static const char *find_closing_quote(struct sb_fields *fields, const char *text, const char *ends)
{
    const char *stops = strchr(ends, '\n') ? "\"\r\n" : "\"";
    bool has_stray = false;
    for (text++; *(text += strcspn(text, stops)) == '"'; text++) {
        if (text[1] == '"')
            text++;
        else if (strchr(ends, *skip_blanks(text + 1, ends)))
            return text;
        else
            has_stray = fields->has_stray_quote = true;
    }
    fields->has_open_quote |= !has_stray;
    return NULL;
}

const char *sb_take_field(struct sb_fields *fields, const char *text, const char *ends)
{
    text = skip_blanks(text, ends);
    const char *closing = *text == '"' ? find_closing_quote(fields, text, ends) : NULL;
    if (closing) {
        add_field(fields, text + 1, closing, true);
        return skip_blanks(closing + 1, ends);
    }
    const char *end = text + strcspn(text, ends), *last = end;
    while (last > text && is_blank(last[-1]))
        last--;
    add_field(fields, text, last, false);
    return end;
}

void sb_split_record(struct sb_fields *fields, const char *record, char separator)
{
    sb_clear_fields(fields);
    if (separator == ' ') {
        while (*(record += strspn(record, " \t")))
            record = sb_take_field(fields, record, " \t");
        return;
    }
    const char ends[] = {separator, '\0'};
    while (*(record = sb_take_field(fields, record, ends)))
        record++;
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

#include "src/io/text/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/gzip.h"
#include "src/io/base/raw.h"

enum { BUFFER_BYTES = 2 * SB_LONGEST_LINE };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct sb_lines sb_lines_open(const char *path)
{
    /* This refuses a pipe, which could not be read twice. */
    struct sb_raw_file raw = sb_raw_open(path);
    sb_raw_close(&raw);
    struct sb_lines lines = {sb_format("%s", path), sb_gzip_open(path)};
    lines.at = lines.end = lines.buffer = sb_allocate(BUFFER_BYTES + 1);
    /* Once zlib knows that a file is not compressed, it seeks without reading. */
    gzdirect(lines.file);
    return lines;
}

void sb_lines_close(struct sb_lines *lines)
{
    gzclose(lines->file);
    free(lines->buffer);
    free(lines->text);
    free(lines->path);
}

const char *sb_look_ahead(struct sb_lines *lines)
{
    int64_t unread = lines->end - lines->at;
    if (unread >= SB_LONGEST_LINE || lines->holds_the_rest)
        return lines->at;
    lines->first_byte += lines->at - lines->buffer;
    memmove(lines->buffer, lines->at, unread);
    int64_t held =
        unread + sb_gzip_read(lines->file, lines->buffer + unread, BUFFER_BYTES - unread);
    lines->buffer[held] = '\0';
    lines->end = lines->buffer + held;
    lines->holds_the_rest = held < BUFFER_BYTES;
    return lines->at = lines->buffer;
}

bool sb_begin_line(struct sb_lines *lines)
{
    /* Files that were joined have a mark at the start of each. */
    if (strncmp(sb_look_ahead(lines), BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        lines->at += strlen(BYTE_ORDER_MARK);
    lines->number += lines->at < lines->end;
    return lines->at < lines->end;
}

void sb_finish_line(struct sb_lines *lines)
{
    for (size_t length; (length = strcspn(sb_look_ahead(lines), "\r\n")) > 0;)
        lines->at += length;
    const char *at = lines->at;
    if (*at == '\0' && at < lines->end)
        sb_refuse("%s, line %" PRId64 ": has a NUL character; save the file as UTF-8 text",
                  lines->path, lines->number);
    lines->at += (at[0] != '\0') + (at[0] == '\r' && at[1] == '\n');
}

bool sb_next_line(struct sb_lines *lines)
{
    if (!sb_begin_line(lines))
        return false;
    size_t length = strcspn(sb_look_ahead(lines), "\r\n");
    if (length >= SB_LONGEST_LINE)
        sb_refuse("%s, line %" PRId64 ": the limit for a line is 1 MiB", lines->path,
                  lines->number);
    if (!lines->text)
        lines->text = sb_allocate(SB_LONGEST_LINE);
    memcpy(lines->text, lines->at, length);
    lines->text[length] = '\0';
    lines->at += length;
    sb_finish_line(lines);
    return true;
}

struct sb_text_place sb_lines_place(const struct sb_lines *lines)
{
    return (struct sb_text_place){lines->first_byte + (lines->at - lines->buffer), lines->number};
}

void sb_lines_seek(struct sb_lines *lines, struct sb_text_place place)
{
    int64_t in_buffer = place.byte - lines->first_byte;
    lines->number = place.line;
    if (in_buffer >= 0 && in_buffer <= lines->end - lines->buffer) {
        lines->at = lines->buffer + in_buffer;
        return;
    }
    if (gzseek(lines->file, place.byte, SEEK_SET) != place.byte)
        sb_refuse_changed(lines->path);
    lines->at = lines->end = lines->buffer;
    lines->first_byte = place.byte;
    lines->holds_the_rest = false;
}

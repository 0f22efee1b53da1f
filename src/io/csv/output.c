#include <string.h>

#include "src/io/base/appended_output.h"
#include "src/io/csv/digits.h"
#include "src/io/csv/format.h"

enum sb_element sb_cell_element(enum sb_element element)
{
    if (element == SB_FLOAT16)
        return SB_FLOAT32;
    return element == SB_UINT64 || strchr("fc", sb_elements[element].kind) ? element : SB_INT64;
}

int64_t sb_most_characters(const struct sb_cell_block *block)
{
    if (block->text_bytes)
        return block->columns * (2 * block->text_bytes + 4);
    return block->columns * (SB_NUMBER_CHARACTERS + 1);
}

char *sb_put_text(char *to, const char *text, int64_t bytes)
{
    int64_t length = (int64_t)strnlen(text, bytes), blanks = 0;
    while (blanks < length && text[blanks] == ' ')
        blanks++;
    /* A spreadsheet takes such a start for a formula, in quotes too, unless an apostrophe leads. */
    bool is_formula = blanks < length && strchr("=+-@\t\r", text[blanks]);
    /* An empty line, or one that starts with #, is no row to many readers. Spreadsheets may split
     * at any of the three separators. */
    bool is_quoted = length == 0 || blanks > 0 || text[0] == '#' || text[length - 1] == ' ';
    for (int64_t i = 0; i < length && !is_quoted; i++)
        is_quoted = strchr("\",;\t\r\n", text[i]) != NULL;

    if (is_quoted)
        *to++ = '"';
    if (is_formula)
        *to++ = '\'';
    for (int64_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *to++ = '"';
        *to++ = text[i];
    }
    if (is_quoted)
        *to++ = '"';
    return to;
}

static char *put_cell(char *to, const struct sb_cell_block *block, int64_t cell)
{
    if (block->text_bytes)
        return sb_put_text(to, (char *)block->cells + cell * block->text_bytes, block->text_bytes);
    switch (block->element) {
    case SB_INT64:
        return sb_put_signed(to, ((int64_t *)block->cells)[cell]);
    case SB_UINT64:
        return sb_put_unsigned(to, ((uint64_t *)block->cells)[cell]);
    case SB_FLOAT32:
    case SB_COMPLEX64:
        return sb_put_float(to, ((float *)block->cells)[cell]);
    default:
        return sb_put_double(to, ((double *)block->cells)[cell]);
    }
}

char *sb_put_rows(char *to, const struct sb_cell_block *blocks, int count, struct sb_range rows,
                  char separator)
{
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        for (const struct sb_cell_block *block = blocks; block < blocks + count; block++) {
            for (int64_t column = 0; column < block->columns; column++) {
                to = put_cell(to, block, row * block->columns + column);
                *to++ = separator;
            }
        }
        to[-1] = '\n';
    }
    return to;
}

const struct sb_writer sb_csv_writer = {SB_APPENDING_OPERATIONS, .separator = ','};
const struct sb_writer sb_tsv_writer = {SB_APPENDING_OPERATIONS, .separator = '\t'};

#include "src/io/zarr/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/raw.h"

/* Jansson takes up to 250 bytes for a value. */
enum { MOST_BYTES = 32 * SB_MIB, MOST_VALUES = 1000000, MOST_DEPTH = 64, QUOTED_BYTES = 100 };

static const char WORD[] = "+-.0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* Whether a bare word is a number that Jansson would reject. */
static bool needs_quotes(const char *word, size_t length)
{
    char *end = NULL;
    errno = 0;
    (void)strtoll(word, &end, 10);
    if (end == word + length)
        return errno == ERANGE;
    return !isfinite(strtod(word, &end)) && end == word + length;
}

/* Of the string, the word or the single character at `text`. */
static size_t token_length(const char *text)
{
    if (*text != '"')
        return strchr(WORD, *text) ? strspn(text, WORD) : 1;
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

/* A copy that Jansson accepts. Only words of three letters or more get quotes. */
static char *standardise(const char *path, const char *text, int64_t bytes)
{
    char *copy = sb_allocate(2 * bytes + 1), *to = copy;
    int64_t depth = 0, values = 0;
    for (size_t length = 0; *text; text += length) {
        length = token_length(text);
        bool opens = *text == '[' || *text == '{';
        depth += opens - (*text == ']' || *text == '}');
        values += opens || *text == ',';
        if (depth > MOST_DEPTH)
            sb_refuse("%s: is nested more than %d deep", path, MOST_DEPTH);
        if (values > MOST_VALUES)
            sb_refuse("%s: has more than %d values", path, MOST_VALUES);
        bool is_quoted = length >= 3 && *text != '"' && needs_quotes(text, length);
        to = mempcpy(mempcpy(mempcpy(to, "\"", is_quoted), text, length), "\"", is_quoted);
    }
    return copy;
}

json_t *sb_zarr_load_json(const char *path)
{
    struct sb_raw_file file = sb_raw_open(path);
    if (file.size > MOST_BYTES)
        sb_refuse("%s: has %s, and the limit for metadata is %s", path,
                  sb_bytes_text(file.size).text, sb_bytes_text(MOST_BYTES).text);
    char *text = sb_allocate(file.size + 1);
    sb_raw_read_bytes(&file, (struct sb_range){0, file.size}, text);
    sb_raw_close(&file);

    int byte_order_mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char *standard = standardise(path, text + byte_order_mark, file.size);
    free(text);
    json_error_t error;
    json_t *object = json_loads(standard, JSON_ALLOW_NUL, &error);
    free(standard);
    if (!object)
        sb_refuse("%s: is not JSON: line %d: %.*s", path, error.line,
                  (int)strcspn(error.text, "\r\n"), error.text);
    if (!json_is_object(object))
        sb_refuse("%s: is not a JSON object", path);
    return object;
}

bool sb_zarr_real(const json_t *value, double *real)
{
    if (json_is_number(value)) {
        *real = json_number_value(value);
        return true;
    }
    const char *text = sb_zarr_string(value);
    char *end = NULL;
    *real = strtod(text, &end);
    return end != text && !*end;
}

struct sb_text sb_zarr_quote(const json_t *value)
{
    struct sb_text text = {""};
    char *whole = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    sb_append(&text, "%.*s%s", QUOTED_BYTES, whole ? whole : "missing",
              whole && strlen(whole) > QUOTED_BYTES ? "..." : "");
    free(whole);
    return text;
}

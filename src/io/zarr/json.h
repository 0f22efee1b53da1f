/* Reads the JSON of Zarr's metadata, including the forms outside the standard that other programs
 * write. */
#ifndef SB_ZARR_JSON_H
#define SB_ZARR_JSON_H

#include <jansson.h>
#include <string.h>

#include "kernels/base/text.h"

/* Loads the JSON object in a file. The literals NaN and Infinity, and numbers too large for
 * Jansson, become strings with the same spelling. Refuses a file that holds no object, or is
 * huge. */
json_t *sb_zarr_load_json(const char *path);

/* Reads a number, or a string that spells one. */
bool sb_zarr_real(const json_t *value, double *real);

/* Returns a value as one line for a message, shortened if it is long. NULL gives "missing". */
struct sb_text sb_zarr_quote(const json_t *value);

/* Returns the text of a string, or "" for any other value. */
static inline const char *sb_zarr_string(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static inline bool sb_zarr_says(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static inline bool sb_zarr_is_unset(const json_t *value)
{
    return !value || json_is_null(value);
}

#endif

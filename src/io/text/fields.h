/* Splits a record of text, such as a line of CSV, into its fields. This is the only code that
 * removes quotes. */
#ifndef SB_TEXT_FIELDS_H
#define SB_TEXT_FIELDS_H

#include "kernels/base/types.h"

/* A list of fields, which is empty when zeroed. The caller frees `text`. */
struct sb_fields {
    int count;
    char *text; /* Each field with its NUL, one after the other. */
    int64_t length, room;
    bool has_open_quote;  /* A quoted field may go on in the next line. */
    bool has_stray_quote; /* A quoted field holds a quote that is not doubled. */
};

void sb_clear_fields(struct sb_fields *fields);

/* Appends the field that starts at `text`, and returns where it ends: at one of the characters of
 * `ends`, or at the NUL. Blanks around the field are dropped.
 *
 * A field in quotes may hold those characters, except for a line end, and "" stands for one quote,
 * as in RFC 4180. A field whose quote is never closed is taken as it stands. */
const char *sb_take_field(struct sb_fields *fields, const char *text, const char *ends);

/* Replaces the fields by those of a record. The separator ' ' stands for any run of blanks and
 * tabs. */
void sb_split_record(struct sb_fields *fields, const char *record, char separator);

/* Returns a field, or NULL if there are too few fields. */
const char *sb_field_at(const struct sb_fields *fields, int index);

#endif

/* A record, taken apart into its fields. */
#ifndef SB_FIELDS_H
#define SB_FIELDS_H

#include "kernels/base/types.h"

/* Zeroed, it is empty. */
struct sb_fields {
    int count;
    char *text; /* Each with its NUL, one after the other. */
    int64_t length, room;
};

void sb_add_field(struct sb_fields *fields, const char *text, int64_t length);

/* NULL if there are not so many. */
const char *sb_field_at(const struct sb_fields *fields, int index);

enum sb_quoting { SB_WELL_QUOTED, SB_QUOTE_IS_OPEN, SB_STRAY_QUOTE };

/* Replaces the fields by those of a record of CSV, as far as they can be told. A stray quote is
 * taken as a character. A build without libcsv refuses, naming `path`. */
enum sb_quoting sb_split_csv(struct sb_fields *fields, const char *record, char separator,
                             const char *path);

/* The same for words between blanks. */
void sb_split_words(struct sb_fields *fields, const char *line);

#endif

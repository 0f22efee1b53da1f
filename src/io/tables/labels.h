/* Matches the labels in a table's heading with the columns that a command wants. Letter case is
 * always ignored. */
#ifndef SB_TABLE_LABELS_H
#define SB_TABLE_LABELS_H

#include "src/io/tables/header.h"

/* The meanings of a label that names no wanted column. A counter is a label such as "frame" or
 * "time". */
enum { SB_UNKNOWN_LABEL = -1, SB_COUNTER_LABEL = -2 };

struct sb_word {
    char text[32]; /* In lower case. Empty after the last word. */
    bool is_in_brackets;
};

/* Takes the next word from `*text`, and advances `*text`. "shiftX (px)" has the words shift, x and
 * px. `before` is the previous word, or a zeroed word at the start. */
struct sb_word sb_next_word(const char **text, struct sb_word before);

/* These return the index of the wanted column that a word or a whole label names. If it names none,
 * they return SB_UNKNOWN_LABEL or SB_COUNTER_LABEL. */
int sb_meaning_of_word(const char *word, const struct sb_wanted_column *wanted);
int sb_meaning_of_label(const char *label, const struct sb_wanted_column *wanted);

/* Whether a word of the label is in `list`, which has blanks between its words. */
bool sb_label_has(const char *label, const char *list);

#endif

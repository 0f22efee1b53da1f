/* Reads the lines of a text file, which may be gzipped and may have any kind of line end. Any call
 * may refuse. */
#ifndef SB_LINES_H
#define SB_LINES_H

#include <zlib.h>

#include "kernels/base/types.h"

enum { SB_LONGEST_LINE = SB_MIB };

struct sb_lines {
    char *path;
    gzFile file;
    char *text;     /* The line that sb_next_line() has read, without its end. */
    int64_t number; /* The number of the line that was last begun. */

    /* The buffer holds the text from `first_byte` on. The part from `at` to `end` is unread. */
    char *buffer;
    const char *at, *end;
    int64_t first_byte;
    bool holds_the_rest; /* The buffer reaches the end of the file. */
};

struct sb_lines sb_lines_open(const char *path);
void sb_lines_close(struct sb_lines *lines);

/* Reads a whole line into `text`. Returns false at the end of the file. */
bool sb_next_line(struct sb_lines *lines);

/* These read a line of any length in parts. First call sb_begin_line(), which returns false at the
 * end of the file. Then call sb_look_ahead() and advance `at` as often as needed. sb_finish_line()
 * skips the rest of the line. */
bool sb_begin_line(struct sb_lines *lines);
void sb_finish_line(struct sb_lines *lines);

/* Fills the buffer and returns `at`. At least SB_LONGEST_LINE bytes, or else all the rest of the
 * file, can then be read from there. A NUL follows them. */
const char *sb_look_ahead(struct sb_lines *lines);

/* A position to come back to. In a gzipped file, seeking inflates all the text on the way. */
struct sb_text_place {
    int64_t byte, line;
};

struct sb_text_place sb_lines_place(const struct sb_lines *lines);
void sb_lines_seek(struct sb_lines *lines, struct sb_text_place place);

#endif

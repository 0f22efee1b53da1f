/* Finds the columns that a command wants among the names in a text table's header. */
#ifndef SB_TABLE_HEADER_H
#define SB_TABLE_HEADER_H

#include "kernels/base/text.h"
#include "src/io/text/fields.h"

enum { SB_MOST_WANTED_COLUMNS = 4, SB_LABEL_BYTES = 64 };

/* A column that a command wants. A list of these has the order in which a table without a header
 * must have its columns. Optional columns come last, and an entry without a name ends the list. */
struct sb_wanted_column {
    const char *name;
    const char *aliases;     /* Other names, in lower case, with blanks between them. */
    const char *unit;        /* NULL if the command has an option that gives the unit. */
    const char *wrong_units; /* A header with one of these words is refused. May be NULL. */
    bool is_optional;
};

/* Aliases for the columns of a motion along x, y and z, and units of length other than pixels. */
#define SB_NAMES_OF_X "x dx tx u ux col cols column columns dcol horizontal right"
#define SB_NAMES_OF_Y "y dy ty v uy row rows drow vertical down"
#define SB_NAMES_OF_Z "z dz tz w uz slice slices plane planes depth axial"
#define SB_LENGTH_UNITS "nm um µm μm mm cm micron microns arcsec"

struct sb_column_choice {
    int count;                                           /* 0 if the table has no such columns. */
    int64_t columns[SB_MOST_WANTED_COLUMNS];             /* Their indices in the file. */
    char labels[SB_MOST_WANTED_COLUMNS][SB_LABEL_BYTES]; /* As the header has them, or empty. */
    struct sb_text warnings;                             /* Each ends with a line feed. */
};

struct sb_table_index;

/* Finds the `wanted` columns. Refuses a header that leaves in doubt which column is which. Messages
 * call the table `name`. */
struct sb_column_choice sb_read_header(const char *name, const struct sb_table_index *index,
                                       const struct sb_wanted_column *wanted);

/* `choice` holds as many columns as are wanted. If the header gives them the wanted names, this
 * puts them into the wanted order. Otherwise they keep their order, with a warning if the header
 * contradicts it. */
void sb_sort_by_header(const char *name, const struct sb_table_index *index,
                       const struct sb_wanted_column *wanted, struct sb_column_choice *choice);

/* Returns the names in the last line of the heading, if that line has one name for each of the last
 * `count` columns. Otherwise the result has no fields. Its text is to be freed. */
struct sb_fields sb_header_names(const struct sb_table_index *index, int64_t count);

#endif

/* The header, the columns and the lines of an input that is a text table. */
#ifndef SB_INPUT_TABLE_H
#define SB_INPUT_TABLE_H

#include "kernels/base/text.h"
#include "src/io/input.h"
#include "src/io/text/fields.h"

/* "line 12" of a text table, or "row 9" of another array. */
struct sb_text sb_input_row_text(const struct sb_input *input, int64_t row);

/* Cuts a text table down to the `wanted` columns, in their order, if it has them. The table must
 * have just been opened, without a selection. Refuses a header that leaves the columns in doubt.
 * Other inputs stay as they are. */
struct sb_wanted_column;
void sb_input_choose_columns(struct sb_input *input, const struct sb_wanted_column *wanted);

/* Puts the selected columns of a text table into the order of `wanted`, if the header names them.
 * The selection must have two axes, and as many columns as are wanted. Other inputs stay as they
 * are. Returns the warnings about the order, with a line feed after each. */
struct sb_text sb_input_sort_columns(struct sb_input *input, const struct sb_wanted_column *wanted);

/* What the header calls a chosen column, or "". */
const char *sb_input_column_label(const struct sb_input *input, int column);

/* The names in the header of a text table, whose text is to be freed. There are none for other
 * inputs, or if no header has one name for each column. */
struct sb_fields sb_input_header_names(const struct sb_input *input);

/* What is doubtful in a text table, with a line feed after each warning. */
struct sb_text sb_input_table_warnings(const struct sb_input *input);

#endif

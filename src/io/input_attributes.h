/* Reads the attributes of an input, as text or as numbers. */
#ifndef SB_INPUT_ATTRIBUTES_H
#define SB_INPUT_ATTRIBUTES_H

#include "src/io/input.h"

/* An attribute of the array as text to be freed, or NULL. In HDF5 and in a held output, a name
 * such as "/Header/BoxSize" gives the attribute of a group. */
char *sb_input_attribute(const struct sb_input *input, const char *name);

/* Whether the attribute `name` exists and equals `text`. If `text` is NULL, any value will do. */
bool sb_input_says(const struct sb_input *input, const char *name, const char *text);

/* Returns an attribute that is one number, or else NaN. */
double sb_input_real(const struct sb_input *input, const char *name);

/* An attribute that is a list of up to `most` numbers. Returns how many it has, or else 0. */
int sb_input_reals(const struct sb_input *input, const char *name, double *values, int most);

/* As sb_input_real(), but the attribute may also list a number for each box of a 4-D array. If just
 * one box is selected, that box's number is returned. */
double sb_input_selected_real(const struct sb_input *input, const char *name);

/* For an attribute that lists a number for each box of a 4-D array, gives the numbers of the
 * selected boxes. Returns how many there are, or 0 if the attribute is no such list or more than
 * `most` boxes are selected. */
int sb_input_selected_reals(const struct sb_input *input, const char *name, double *values,
                            int most);

/* Returns an attribute that is one positive number, or else 0. */
double sb_input_positive(const struct sb_input *input, const char *name);

/* Returns the side of a selected cell, or 0 if the file records no `box_len`. `box_len` is the
 * physical length of the first of the file's last three axes. The result is negative if the
 * selection has unequal steps. */
double sb_input_cell_size(const struct sb_input *input);

/* As sb_input_cell_size(), for a batch whose items are the last `dims` axes of the selection. */
double sb_input_item_cell_size(const struct sb_input *input, int dims);

#endif

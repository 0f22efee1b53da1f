/* An input as commands see it: the selected part of an array file, in C order, as the numbers that
 * they compute with. Nothing here is collective, and opening and reading may refuse. */
#ifndef SB_INPUT_H
#define SB_INPUT_H

#include "kernels/base/text.h"
#include "src/io/element.h"

struct sb_input;

/* `slices` may be NULL. The input's own buffers stay within a small part of `host_bytes`. */
struct sb_input *sb_input_open(const char *location, const char *slices, int channel,
                               int64_t host_bytes);
void sb_input_close(struct sb_input *input);

const char *sb_input_name(const struct sb_input *input);
const struct sb_shape *sb_input_shape(const struct sb_input *input);
enum sb_element sb_input_element(const struct sb_input *input);

/* An attribute of the array as text to be freed, or NULL. */
char *sb_input_attribute(const struct sb_input *input, const char *name);

/* Whether there is such an attribute, and it reads `text`; with NULL, whatever it reads. */
bool sb_input_says(const struct sb_input *input, const char *name, const char *text);

/* An attribute that is one positive number; else 0. */
double sb_input_positive(const struct sb_input *input, const char *name);

/* The side of a cell, if the file records a `box_len`; else 0. That is the length of the first of
 * the last three axes. Negative if the selection has left the cells unequal. */
double sb_input_cell_size(const struct sb_input *input);

/* "line 12" of a text table, or "row 9" of another array. */
struct sb_text sb_input_row_text(const struct sb_input *input, int64_t row);

/* How many of the file's last `axes` axes the selection has not dropped. */
int sb_input_axes_kept(const struct sb_input *input, int axes);

/* Whether the selection takes all of the file's last axis. */
bool sb_input_has_whole_rows(const struct sb_input *input);

/* Shortens the last axis to `length`, if it is longer. */
void sb_input_crop_rows(struct sb_input *input, int64_t length);

/* Host memory that reading takes on each of `ranks` ranks. */
int64_t sb_input_buffer_bytes(const struct sb_input *input, int ranks);

/* Reads consecutive elements. The caller will go on to read those up to `horizon`, in order, so a
 * compressed or Fortran-ordered file may be read ahead that far. */
void sb_input_read(struct sb_input *input, struct sb_range elements, int64_t horizon,
                   struct sb_number number, void *numbers);

/* Refuses the input for the element at `index`, which came out of sb_input_read() not finite. */
__attribute__((noreturn)) void sb_input_refuse_element(struct sb_input *input, int64_t index);

#endif

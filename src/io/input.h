/* An input as commands see it: the selected part of an array file, in C order, as the numbers that
 * they compute with. Nothing here is collective, and opening and reading may refuse. */
#ifndef SB_INPUT_H
#define SB_INPUT_H

#include "kernels/base/text.h"
#include "src/io/base/element.h"
#include "src/io/base/geometry.h"
#include "src/io/text/fields.h"

struct sb_index;
struct sb_input;

/* `slices` may be NULL; for `channel` and `index`, see sb_open_array_file(). The input's own
 * buffers stay within a small part of `host_bytes`. */
struct sb_input *sb_input_open(const char *location, const char *slices, int channel,
                               const struct sb_index *index, int64_t host_bytes);
void sb_input_close(struct sb_input *input);

const char *sb_input_name(const struct sb_input *input);
const struct sb_shape *sb_input_shape(const struct sb_input *input);
enum sb_element sb_input_element(const struct sb_input *input);

/* How many channels and series an image has to choose from; 0 for other formats. */
int sb_input_channels(const struct sb_input *input);
int sb_input_series(const struct sb_input *input);

/* How time and z share the frames of an image that has both; else NULL. */
const char *sb_input_arrangement(const struct sb_input *input);

/* The axes, the voxel size and the affine of the selection, in its present order of axes. */
struct sb_geometry sb_input_geometry(const struct sb_input *input);

/* Returns the geometry of the whole file, which the caller may change. `*axes` gets the file's
 * number of axes. */
struct sb_geometry *sb_input_file_geometry(struct sb_input *input, int *axes);

/* What is wrong with the attributes that should give the geometry, or NULL. */
const char *sb_input_geometry_warning(const struct sb_input *input);

/* If the selected frames run over both time and z, makes them the two axes [t, z]. Returns false,
 * and changes nothing, if they do not form whole times or are not the first axis. Nothing may have
 * been cropped or read yet. */
bool sb_input_regroup(struct sb_input *input);

/* As sb_input_regroup(), for two inputs of one shape. Neither changes unless both can be regrouped
 * in the same way. */
bool sb_input_regroup_alike(struct sb_input *input, struct sb_input *other);

/* Whether sb_input_regroup() or sb_input_regroup_alike() has changed the input. */
bool sb_input_is_regrouped(const struct sb_input *input);

/* The number of frames selected from a folder or a pattern, which is 0 for other inputs, and the
 * name of each frame. */
int64_t sb_input_named_frames(const struct sb_input *input);
const char *sb_input_frame_name(const struct sb_input *input, int64_t frame);

/* Whether the frames of a folder or a pattern are still the first axis. */
bool sb_input_is_folder(const struct sb_input *input);

/* Whether this rank has been given zeros for data that the file marks as invalid. */
bool sb_input_has_given_invalid(const struct sb_input *input);

/* Whether other threads may read it, one at a time, after sb_route_main_thread_calls(). */
bool sb_input_suits_any_thread(const struct sb_input *input);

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

/* How many of the file's last `axes` axes the selection has not dropped. */
int sb_input_axes_kept(const struct sb_input *input, int axes);

/* Whether the selection leaves the file's last `axes` axes just as they are. */
bool sb_input_has_all_of(const struct sb_input *input, int axes);

/* Whether the selection takes all of the file's last axis. */
bool sb_input_has_whole_rows(const struct sb_input *input);

/* Keeps only `part` of an axis. `part` is counted in the selection as it was opened. */
void sb_input_crop(struct sb_input *input, int axis, struct sb_range part);

/* Applies the selection of `model` to `input`, if the shapes match. They match if the shape of
 * `input` is the end of the shape of `model`'s file, without that file's last `spare` axes. A
 * single column or row counts as a 1-D array. */
void sb_input_select_alike(struct sb_input *input, const struct sb_input *model, int spare);

/* As sb_input_select_alike() with no spare axes, but `model` may have been regrouped, and `input`
 * is regrouped if it has to be. */
void sb_input_select_volumes_alike(struct sb_input *input, const struct sb_input *model);

/* If the frames of `input` have the shape of those in `model`'s file, selects the same pixels from
 * them. They may lack the axes of which `model` takes one index, such as that of the colours.
 * `input` keeps all its frames, whichever `model` has. */
void sb_input_select_frames_alike(struct sb_input *input, const struct sb_input *model);

/* As numpy.transpose(), with a permutation of the selection's axes. */
void sb_input_transpose(struct sb_input *input, const int *axes);

/* Puts the axes into the order of the file, for a caller that does not care about their order. */
void sb_input_follow_file(struct sb_input *input);

/* Lets the input read `count` elements of type `element` in one go, so that threads have frames to
 * share. Returns the host memory that this adds to sb_input_buffer_bytes(). */
int64_t sb_input_expect(struct sb_input *input, int64_t count, enum sb_element element);

/* Host memory that reading takes on each of `ranks` ranks. */
int64_t sb_input_buffer_bytes(const struct sb_input *input, int ranks);

/* Returns the `horizon` for a rank that will read `elements` now, and others further on later. The
 * horizon is the end of the layer of chunks in which `elements` end, if keeping the rest of that
 * layer is cheaper than decoding it again. */
int64_t sb_input_reach(const struct sb_input *input, struct sb_range elements, int ranks);

/* Reads some or all of a region of the input, whose steps are positive. `elements` are counted
 * through the region in C order. The caller will go on to read those up to `horizon`, in order, so
 * a compressed or Fortran-ordered file may be read ahead that far. Nothing outside the region is
 * read ahead. */
void sb_input_read_region(struct sb_input *input, const struct sb_subarray *region,
                          struct sb_range elements, int64_t horizon, enum sb_element element,
                          void *to);

/* Refuses the input if one of `elements`, which have been read as `numbers`, is not finite. */
void sb_input_require_finite_region(struct sb_input *input, const struct sb_subarray *region,
                                    struct sb_range elements, struct sb_number number,
                                    const void *numbers);

/* As the two functions above, with the whole input as the region. */
void sb_input_read(struct sb_input *input, struct sb_range elements, int64_t horizon,
                   enum sb_element element, void *to);
void sb_input_require_finite(struct sb_input *input, struct sb_range elements,
                             struct sb_number number, const void *numbers);

/* Whether the input is held on the GPU, and can be read there as `element`s without the host. */
bool sb_input_is_on_gpu(const struct sb_input *input, enum sb_element element);

/* Reads such an input as sb_input_read_region() does, into GPU memory that no work is using. */
void sb_input_read_to_gpu(const struct sb_input *input, const struct sb_subarray *region,
                          struct sb_range elements, void *to);

#endif

/* An input as commands see it: the selected part of an array file, in C order. This header opens an
 * input and says what it is. Five more headers have the functions that use an open input:
 *
 * - input_read.h reads its elements.
 * - input_selection.h examines and changes which part of the file is selected.
 * - input_geometry.h gives the meanings of its axes, and the size of its voxels.
 * - input_attributes.h reads its attributes.
 * - input_table.h has what only a text table needs.
 *
 * Nothing in these headers is collective. Opening and reading may refuse. */
#ifndef SB_INPUT_H
#define SB_INPUT_H

#include "kernels/base/shape.h"
#include "src/io/base/element.h"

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

/* The number of frames selected from a folder or a pattern, which is 0 for other inputs, and the
 * name of each frame. */
int64_t sb_input_named_frames(const struct sb_input *input);
const char *sb_input_frame_name(const struct sb_input *input, int64_t frame);

/* Whether the frames of a folder or a pattern are still the first axis. */
bool sb_input_is_folder(const struct sb_input *input);

#endif

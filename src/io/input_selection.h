/* Examines and changes which part of its file an input has, and the order of its axes. */
#ifndef SB_INPUT_SELECTION_H
#define SB_INPUT_SELECTION_H

#include "src/io/input.h"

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

#endif

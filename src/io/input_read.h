/* Reads the elements of an input, and converts them to the type that the caller computes with. */
#ifndef SB_INPUT_READ_H
#define SB_INPUT_READ_H

#include "src/io/input.h"

/* Lets the input read `count` elements of type `element` in one go, so that threads have frames to
 * share. Returns the host memory that this adds to sb_input_buffer_bytes(). */
int64_t sb_input_expect(struct sb_input *input, int64_t count, enum sb_element element);

/* Host memory that reading takes on each of `ranks` ranks. */
int64_t sb_input_buffer_bytes(const struct sb_input *input, int ranks);

/* Returns the `read_ahead_limit` for a rank that will read `elements` now, and others further on
 * later. The limit is the end of the layer of chunks in which `elements` end, if keeping the rest
 * of that layer is cheaper than decoding it again. */
int64_t sb_input_read_ahead_limit(const struct sb_input *input, struct sb_range elements,
                                  int ranks);

/* Reads some or all of a region of the input, whose steps are positive. `elements` are counted
 * through the region in C order. The caller will go on to read those up to `read_ahead_limit`, in
 * order, so a compressed or Fortran-ordered file may be read ahead that far. Nothing outside the
 * region is read ahead. */
void sb_input_read_region(struct sb_input *input, const struct sb_subarray *region,
                          struct sb_range elements, int64_t read_ahead_limit,
                          enum sb_element element, void *to);

/* Refuses the input if one of `elements`, which have been read as `numbers`, is not finite. */
void sb_input_require_finite_region(struct sb_input *input, const struct sb_subarray *region,
                                    struct sb_range elements, struct sb_number number,
                                    const void *numbers);

/* As the two functions above, with the whole input as the region. */
void sb_input_read(struct sb_input *input, struct sb_range elements, int64_t read_ahead_limit,
                   enum sb_element element, void *to);
void sb_input_require_finite(struct sb_input *input, struct sb_range elements,
                             struct sb_number number, const void *numbers);

/* Whether the input is held on the GPU, and can be read there as `element`s without the host. */
bool sb_input_is_on_gpu(const struct sb_input *input, enum sb_element element);

/* Reads such an input as sb_input_read_region() does, into GPU memory that no work is using. */
void sb_input_read_to_gpu(const struct sb_input *input, const struct sb_subarray *region,
                          struct sb_range elements, void *to);

/* Whether this rank has been given zeros for data that the file marks as invalid. */
bool sb_input_has_given_invalid(const struct sb_input *input);

/* Whether other threads may read it, one at a time, after sb_route_main_thread_calls(). */
bool sb_input_suits_any_thread(const struct sb_input *input);

#endif

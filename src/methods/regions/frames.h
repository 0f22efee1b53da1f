/* Segments frames that a device holds whole. */
#ifndef SB_REGIONS_FRAMES_H
#define SB_REGIONS_FRAMES_H

#include "src/methods/regions/segmentation.h"
#include "src/run/resources.h"

/* Replaces the tree numbers by int32 labels, and adds the regions to the table. `counts` is on the
 * host, and gets the number of regions in each frame. */
void sb_segment_frames(const struct sb_segmentation *segmentation,
                       const struct sb_subvolume *subvolume, int64_t *counts);

/* A stream that deals the frames out. The operands of the inputs are those of their arrays. */
enum { SB_LABELS_OPERAND = SB_INPUT_ARRAYS, SB_COUNT_OPERAND };
struct sb_stream sb_segmentation_stream(struct sb_segmentation *segmentation);

/* A block of that stream. */
struct sb_subvolume sb_block_subvolume(const struct sb_segmentation *segmentation,
                                       const struct sb_block_buffers *buffers);

/* Collective. Whether the stack has a frame for each rank, and the stream fits into memory. */
bool sb_suits_a_stream(const struct sb_resources *resources, struct sb_stream *stream);

/* The host memory that a planned stream has for its lists. */
int64_t sb_stream_list_bytes(const struct sb_resources *resources, const struct sb_stream *stream);

#endif

/* The stream of a filter that makes each voxel from those near it.
 *
 * A block is some whole volumes, or some slices of one with their halo. If the memory is too small
 * for that, each volume is cut along y into strips, which the stream takes for its frames. */
#ifndef SB_VOLUME_FILTER_H
#define SB_VOLUME_FILTER_H

#include "kernels/stacks/volumes.h"
#include "src/methods/stacks/stack.h"

struct sb_volume_filter {
    const struct sb_stack *stack;
    /* Returns the range of offsets, along y or z, of the source voxels that make one voxel of the
     * result. The range may start differently in each volume, but its count must not change. */
    struct sb_range (*reach)(const void *method, int64_t volume, enum sb_image_axis axis);
    const void *method;
    double voxel_work;  /* About how many nanoseconds one core computes on a voxel. */
    int64_t strip_rows; /* The functions below set it. */
};

/* Describes the operands of the source and the result, with whole slices. The filter is the
 * stream's context, and the caller adds the rest. */
struct sb_stream sb_volume_stream(struct sb_volume_filter *filter, enum sb_element source,
                                  enum sb_element result);

/* Collective. Cuts such a stream into strips, if it would otherwise not fit, or have blocks that
 * are mostly halo. */
void sb_fit_volume_stream(const struct sb_resources *resources, struct sb_stream *stream);

/* The most rows that a block has of a slice of the source. */
int64_t sb_most_source_rows(const struct sb_volume_filter *filter);

/* The volumes that a piece lies in. */
struct sb_range sb_volumes_in(const struct sb_volume_filter *filter, struct sb_stream_piece piece);

/* Describes a block of the stream as its kernel takes it. */
struct sb_volumes sb_volumes_of(const struct sb_volume_filter *filter,
                                const struct sb_block_buffers *buffers);

#endif

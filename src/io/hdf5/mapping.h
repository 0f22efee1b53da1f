/* The mappings of an HDF5 virtual dataset. A mapping selects some elements of the virtual dataset
 * and as many elements of a source dataset. It pairs them in C order. */
#ifndef SB_HDF5_MAPPING_H
#define SB_HDF5_MAPPING_H

#include "src/io/hdf5/common.h"

enum { SB_UNLIMITED = -1 };

/* The indices that a hyperslab selects along one axis. There are `length` of them, beginning at
 * `start`. They come in runs of `block`, and the runs begin `stride` apart. */
struct sb_slab_axis {
    int64_t start, stride, block, length;
};

/* Returns the selected index that is number `place` along the axis. */
static inline int64_t sb_slab_index(struct sb_slab_axis slab_axis, int64_t place)
{
    return slab_axis.start + place / slab_axis.block * slab_axis.stride + place % slab_axis.block;
}

/* Returns how many of the selected indices are below `limit`. */
int64_t sb_slab_count_below(struct sb_slab_axis slab_axis, int64_t limit);

struct sb_hyperslab {
    bool is_all; /* It selects all of a dataset whose shape is not known yet. */
    /* If the selection is irregular, this is its number of elements, and `along` is only its
     * bounding box. Otherwise this is 0. */
    int64_t scattered;
    int axes;
    struct sb_slab_axis along[SB_MAX_AXES];
};

struct sb_hyperslab sb_whole_hyperslab(const struct sb_shape *shape);
int64_t sb_hyperslab_size(const struct sb_hyperslab *slab);

/* Returns the axis whose length is SB_UNLIMITED, or -1 if there is none. */
int sb_unlimited_axis(const struct sb_hyperslab *slab);

struct sb_mapping {
    /* The names of the source. In them, %b stands for the number of a block, and %% for %. */
    char *file, *dataset;
    struct sb_hyperslab to, from; /* In the virtual dataset, and in the source. */
};

struct sb_mapping sb_get_mapping(hid_t creation, size_t index, const struct sb_shape *shape);
void sb_free_mapping(struct sb_mapping *mapping);

/* Fills a block's number into a mapping's `file` or `dataset`. The result is to be freed. */
char *sb_source_name(const char *pattern, int64_t block);

/* Returns whether both selections of a mapping are regions with the same lengths, ignoring axes of
 * length 1. If so, `to` and `from` get those regions. */
bool sb_pair_regions(const struct sb_mapping *mapping, struct sb_subarray *to,
                     struct sb_subarray *from);

#endif

/* The mappings of a virtual dataset. Each pairs the elements that it selects there with those that
 * it selects in a source, both in C order. */
#ifndef SB_HDF5_MAPPING_H
#define SB_HDF5_MAPPING_H

#include "src/io/hdf5/common.h"

enum { SB_UNLIMITED = -1 };

/* `length` indices from `start`, in runs of `block` that start `stride` apart. */
struct sb_slab_axis {
    int64_t start, stride, block, length;
};

static inline int64_t sb_slab_index(struct sb_slab_axis slab_axis, int64_t place)
{
    return slab_axis.start + place / slab_axis.block * slab_axis.stride + place % slab_axis.block;
}

/* How many of its indices are below `limit`. */
int64_t sb_slab_count_below(struct sb_slab_axis slab_axis, int64_t limit);

struct sb_hyperslab {
    bool is_all;       /* Of a dataset whose shape is not known yet. */
    int64_t scattered; /* If it is no product of along, its elements. The along then bound them. */
    int axes;
    struct sb_slab_axis along[SB_MAX_AXES];
};

struct sb_hyperslab sb_whole_hyperslab(const struct sb_shape *shape);
int64_t sb_hyperslab_size(const struct sb_hyperslab *slab);

/* -1 if there is none. */
int sb_unlimited_axis(const struct sb_hyperslab *slab);

struct sb_mapping {
    char *file, *dataset; /* In which %b stands for the number of a block, and %% for %. */
    struct sb_hyperslab to, from;
};

struct sb_mapping sb_get_mapping(hid_t creation, size_t index, const struct sb_shape *shape);
void sb_free_mapping(struct sb_mapping *mapping);

/* A mapping's file or dataset for one block, to be freed. */
char *sb_source_name(const char *pattern, int64_t block);

/* Whether both are regions with the same lengths, but for axes of length 1. If so, sets them. */
bool sb_pair_regions(const struct sb_mapping *mapping, struct sb_subarray *to,
                     struct sb_subarray *from);

#endif

/* What label and watershed have in common. Each gives every voxel the number of a tree, in whole
 * frames or in a slab of one. The other files of this folder join the trees of neighbouring slabs
 * into regions, and then measure, number and list the regions. A frame may be a volume here. */
#ifndef SB_SEGMENTATION_H
#define SB_SEGMENTATION_H

#include "kernels/base/arena.h"
#include "kernels/regions/measure.h"
#include "src/methods/stacks/stack.h"
#include "src/run/stream/growing_table.h"

/* The arrays that have a value for each voxel. The numbers are int32_t. */
enum sb_voxel_array {
    SB_IMAGE,
    SB_MASK,
    SB_MARKERS,
    SB_INTENSITY,
    SB_LEVELS,
    SB_NUMBERS,
    SB_VOXEL_ARRAYS,
    SB_INPUT_ARRAYS = SB_LEVELS,
};

#define SB_ARRAY_BIT(array) (1U << (array))

/* The voxels that a device works on at one time. They are whole frames, or one slab of a frame. */
struct sb_subvolume {
    const struct sb_device *device;
    struct sb_voxels voxels;
    int64_t frame, layer; /* The first frame, and the first own layer of that. */
    struct sb_values arrays[SB_VOXEL_ARRAYS];
    void *scratch;
    int64_t scratch_bytes;
};

struct sb_segmentation;

/* A relaxation updates voxels from their neighbours until nothing changes. All slabs must finish it
 * before any goes on. `reads`, `writes` and `reads_again` are sets of SB_ARRAY_BIT(). They say
 * which arrays must be copied if the slabs wait in host memory. */
struct sb_relaxation_stage {
    /* It is called again, with `again` set, whenever a halo of the array `relaxed` has changed. */
    void (*run)(const struct sb_segmentation *segmentation, const struct sb_subvolume *subvolume,
                bool again);
    enum sb_voxel_array relaxed;
    unsigned reads, writes, reads_again;
};

enum { SB_MOST_RELAXATIONS = 2 };

/* Sums on the host, in memory that the device copies to quickly. */
struct sb_sums_list {
    const struct sb_device *device;
    struct sb_sums *sums;
    int64_t room;
};

/* This must be the first member of a method's own struct, because the method's functions cast their
 * pointer to that struct. */
struct sb_segmentation {
    struct sb_stack stack;
    struct sb_input *inputs[SB_INPUT_ARRAYS]; /* NULL where there is none. */
    enum sb_element label_element;
    int64_t min_size;
    double voxel_volume;

    /* The command's words for messages. */
    const char *noun, *cure;    /* What a region is called, and how to get fewer of them. */
    const char *memory_option;  /* The option that limits the host memory. */
    const char *how_to_reorder; /* The command that reorders the axes of a volume. */

    /* The method. */
    bool has_levels;
    int64_t (*scratch_bytes)(const struct sb_voxels *voxels);
    int64_t (*most_trees)(const struct sb_voxels *voxels);
    struct sb_relaxation_stage
        relaxations[SB_MOST_RELAXATIONS]; /* Those that are not used have no `run`. */
    /* Sets SB_NUMBERS, from the arrays that it `reads`. `before` is as in sb_count_trees(). */
    void (*number)(const struct sb_segmentation *segmentation, const struct sb_subvolume *subvolume,
                   int32_t *before);
    unsigned reads;

    /* For the run. */
    struct sb_growing_table *regions; /* May be NULL. */
    struct sb_sums_list *list;
    int64_t list_bytes; /* The host memory that the lists of trees and regions may take. */
};

enum { SB_LABELS_DATASET, SB_COUNT_DATASET };

/* Returns the voxels of `frames` whole frames of the stack. */
struct sb_voxels sb_whole_frames(const struct sb_stack *stack, int64_t frames);

bool sb_has_array(const struct sb_segmentation *segmentation, enum sb_voxel_array array);

/* Returns the precision of an array. SB_NUMBERS counts as single precision, which has the size of
 * an int32_t. */
enum sb_precision sb_array_precision(const struct sb_segmentation *segmentation,
                                     enum sb_voxel_array array);

/* Takes room for `voxels` voxels from the arena, for each array from `first` up to but not
 * including `end`. Arrays that the segmentation does not use are NULL. */
void sb_take_arrays(const struct sb_segmentation *segmentation, struct sb_arena *arena,
                    int64_t voxels, enum sb_voxel_array first, enum sb_voxel_array end,
                    struct sb_values *arrays);

/* The scratch of a subvolume. */
int64_t sb_subvolume_scratch_bytes(const struct sb_segmentation *segmentation,
                                   const struct sb_voxels *voxels);

#endif

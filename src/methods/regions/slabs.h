/* The slabs of one rank: their memory, their visits to the device, and their halos.
 *
 * Slabs that wait in host memory do not use mpi/array/paging.h, which sends each page of one array
 * through the GPU once. A slab has several arrays, and returns whenever its halos have changed. */
#ifndef SB_REGIONS_SLABS_H
#define SB_REGIONS_SLABS_H

#include "src/methods/regions/borders.h"
#include "src/methods/regions/layout.h"

struct sb_slab {
    struct sb_range own, with_halos;          /* Layers of the frame, without and with the halos. */
    struct sb_values arrays[SB_VOXEL_ARRAYS]; /* The arrays in the memory where the slab lies. */
    bool edges_changed; /* The slab's own layers may have changed since the halos were refreshed. */
    bool halos_changed; /* The slab's halos have changed, so it must be worked on again. */
    struct sb_range trees; /* The range of the slab's trees among those of the rank. */
};

struct sb_slabs {
    const struct sb_segmentation *segmentation;
    struct sb_slab_layout layout;
    struct sb_slab *list; /* It has `layout.count` entries, of which the empty ones come last. */
    int64_t count;        /* Those that are not empty. */
    int64_t frame;        /* The one that they hold. */
    /* The scratch; and the arrays on the GPU, if the slabs wait in host memory. */
    struct sb_subvolume window;
    int64_t *wide; /* If the labels are int64, room for those of one slab, in the slabs' memory. */
    struct sb_borders *borders; /* NULL on one rank. */
    char *spare_layers;         /* Two layers on the host, unless the frame is a single slab. */
};

/* Collective. The owner gets all the memory. */
struct sb_slabs sb_allocate_slabs(struct sb_owner *owner,
                                  const struct sb_segmentation *segmentation,
                                  struct sb_slab_layout layout);

bool sb_is_single_slab(const struct sb_slabs *slabs);

/* Returns a slab as a subvolume in the memory where it lies. The subvolume has no scratch if
 * another device does the work. */
struct sb_subvolume sb_slab_at_home(const struct sb_slabs *slabs, const struct sb_slab *slab);

/* sb_visit_slab() brings a slab to the device that does the work, with the arrays in the set
 * `reads`. sb_end_visit() copies the arrays in the set `writes` back to where the slab lies. */
struct sb_subvolume sb_visit_slab(const struct sb_slabs *slabs, const struct sb_slab *slab,
                                  unsigned reads);
void sb_end_visit(const struct sb_slabs *slabs, const struct sb_slab *slab, unsigned writes);

/* Collective. Copies the edges of the slabs with `edges_changed` into their neighbours' halos, and
 * sets `halos_changed` where a halo changes. Returns whether that is so for any slab of this rank.
 */
bool sb_refresh_halos(struct sb_slabs *slabs, enum sb_voxel_array array);

/* Collective. As sb_refresh_halos(), for an array that is new on all slabs. */
void sb_fill_halos(struct sb_slabs *slabs, enum sb_voxel_array array);

#endif

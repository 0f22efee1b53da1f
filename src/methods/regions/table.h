/* From the sums of regions to their labels, and to the rows of their table. Nothing here is
 * collective. */
#ifndef SB_REGIONS_TABLE_H
#define SB_REGIONS_TABLE_H

#include "src/methods/regions/segmentation.h"
#include "src/run/owner.h"

/* The members that only some tables have come last, so that the others' rows can end early. */
struct sb_region_row {
    int64_t frame, area;
    union {
        int32_t narrow;
        int64_t wide;
    } label;
    double y, x;
    int32_t y0, x0, y1, x1;
    double volume, z;
    int32_t z0, z1;
    double mean, max;
};

/* The most that the host keeps for a tree. */
enum { SB_TREE_BYTES = 40 };

/* How many regions there are is not known in advance. This is the host memory that is set aside for
 * the lists of so many voxels. They may also take whatever the rank has left. */
int64_t sb_usual_list_bytes(const struct sb_segmentation *segmentation,
                            const struct sb_voxels *voxels);

/* Refuses if the lists for these numbers of trees and sums would take more than the segmentation's
 * `list_bytes`. */
void sb_require_list_room(const struct sb_segmentation *segmentation, int64_t trees, int64_t sums);

/* How many of the trees of whole frames the lists can take at a time. It may refuse too. */
int64_t sb_trees_at_once(const struct sb_segmentation *segmentation, int64_t trees);

/* Gives the segmentation its list, for sums that come from `device`. */
void sb_open_sums_list(struct sb_owner *owner, struct sb_segmentation *segmentation,
                       const struct sb_device *device);

/* Measures the `wanted` slots of a subvolume into the list, from `place` on, and keeps what the
 * list has before that. `slots` is on the host, has an entry for each of the `trees`, and may be
 * NULL; see struct sb_measuring. Without it, the labels that have been sent stay in the scratch. */
void sb_measure_subvolume(const struct sb_segmentation *segmentation,
                          const struct sb_subvolume *subvolume, const int32_t *slots, int64_t trees,
                          struct sb_range wanted, int64_t place);

/* Whether every region is kept, and takes the label after that of the region before it. */
bool sb_numbers_all(const struct sb_segmentation *segmentation);

/* How many of the regions are large enough. */
int64_t sb_count_kept(const struct sb_segmentation *segmentation, const struct sb_sums *regions,
                      int64_t count);

/* Chooses the regions' `labels`. With markers, a region gets its marker's label. Otherwise
 * the regions are numbered from `label` on, and one that is too small gets 0. */
void sb_label_regions(const struct sb_segmentation *segmentation, const struct sb_sums *regions,
                      int64_t count, int64_t label, int64_t *labels);

/* Merges the regions that have the same marker, and sorts them by its label. Returns how many are
 * left. */
int64_t sb_merge_by_marker(struct sb_sums *regions, int64_t count);

/* Adds those regions to the table that get a label. See sb_append_table_rows() for `place`. */
void sb_list_regions(const struct sb_segmentation *segmentation, int64_t place, int64_t frame,
                     const struct sb_sums *regions, int64_t count, int64_t label);

/* Copies the labels of some trees from the host to their places at the start of the scratch. */
void sb_send_labels(const struct sb_subvolume *subvolume, const int64_t *labels,
                    struct sb_range trees, enum sb_element element);

/* Gives the own voxels of a slab the `labels` of its trees, which are on the host. Returns
 * where their labels are: in place of the numbers, or in `wide` if they are int64_t. */
void *sb_apply_labels(const struct sb_subvolume *subvolume, const int64_t *labels, int64_t trees,
                      int64_t *wide);

#endif

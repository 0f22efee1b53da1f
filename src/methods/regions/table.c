#include "src/methods/regions/table.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/arena.h"
#include "kernels/regions/forest.h"
#include "src/base/allocation.h"
#include "src/base/error.h"

/* The most that the host keeps for the sums of a region and their copies. */
enum { SUMS_BYTES = 2 * sizeof(struct sb_sums) };

enum { USUAL_AREA = 512, FEW_REGIONS = 4096 };

int64_t sb_usual_list_bytes(const struct sb_segmentation *segmentation,
                            const struct sb_voxels *voxels)
{
    int64_t regions = FEW_REGIONS + sb_voxel_count(voxels) / USUAL_AREA;
    return sb_min(regions, segmentation->most_trees(voxels)) * (SB_TREE_BYTES + SUMS_BYTES);
}

void sb_require_list_room(const struct sb_segmentation *segmentation, int64_t trees, int64_t sums)
{
    int64_t bytes = trees * SB_TREE_BYTES + sums * SUMS_BYTES;
    if (bytes > segmentation->list_bytes)
        sb_refuse("%s: the %ss that one rank has found need at least %s, and it has %s "
                  "left; use more ranks, or %s",
                  segmentation->memory_option, segmentation->noun, sb_bytes_text(bytes).text,
                  sb_bytes_text(segmentation->list_bytes).text, segmentation->cure);
}

/* The trees of one marker are merged, so they cannot be taken in batches. */
int64_t sb_trees_at_once(const struct sb_segmentation *segmentation, int64_t trees)
{
    if (!segmentation->inputs[SB_MARKERS])
        return sb_min(trees, sb_max(1, segmentation->list_bytes / (SB_TREE_BYTES + SUMS_BYTES)));
    sb_require_list_room(segmentation, trees, trees);
    return trees;
}

static void release_list(void *context)
{
    struct sb_sums_list *list = context;
    sb_device_release_pinned(list->device, list->sums);
    free(list);
}

static void make_room(struct sb_sums_list *list, struct sb_range place)
{
    int64_t needed = place.first + place.count;
    if (needed <= list->room)
        return;
    list->room = sb_max(needed, list->room + list->room / 4);
    struct sb_sums *sums =
        sb_device_allocate_pinned(list->device, list->room * (int64_t)sizeof *sums);
    if (place.first > 0)
        memcpy(sums, list->sums, place.first * sizeof *sums);
    sb_device_release_pinned(list->device, list->sums);
    list->sums = sums;
}

void sb_open_sums_list(struct sb_owner *owner, struct sb_segmentation *segmentation,
                       const struct sb_device *device)
{
    segmentation->list = sb_allocate(sizeof *segmentation->list);
    segmentation->list->device = device;
    sb_own(owner, segmentation->list, release_list);
    make_room(segmentation->list, (struct sb_range){0, 1});
}

void sb_measure_subvolume(const struct sb_segmentation *segmentation,
                          const struct sb_subvolume *subvolume, const int32_t *slots, int64_t trees,
                          struct sb_range wanted, int64_t place)
{
    make_room(segmentation->list, (struct sb_range){place, wanted.count});
    struct sb_arena arena = {subvolume->scratch};
    struct sb_measuring measuring = {
        .voxels = subvolume->voxels,
        .origin = subvolume->layer,
        .numbers = subvolume->arrays[SB_NUMBERS].data,
        .intensity = subvolume->arrays[SB_INTENSITY],
        .markers = subvolume->arrays[SB_MARKERS],
    };
    int32_t *of_trees = sb_take(&arena, trees, sizeof *slots);
    if (slots) {
        sb_copy_now(subvolume->device, of_trees, slots, trees * (int64_t)sizeof *slots);
        measuring.slots = of_trees;
    }
    int64_t room = (subvolume->scratch_bytes - arena.bytes) / (int64_t)sizeof *measuring.sums;
    measuring.sums = sb_take(&arena, room, sizeof *measuring.sums);
    for (int64_t done = 0; done < wanted.count; done += room) {
        measuring.wanted =
            (struct sb_range){wanted.first + done, sb_min(room, wanted.count - done)};
        sb_measure_regions(subvolume->device, &measuring);
        sb_copy_now(subvolume->device, segmentation->list->sums + place + done, measuring.sums,
                    measuring.wanted.count * (int64_t)sizeof *measuring.sums);
    }
}

bool sb_numbers_all(const struct sb_segmentation *segmentation)
{
    return segmentation->min_size <= 1 && !segmentation->inputs[SB_MARKERS];
}

int64_t sb_count_kept(const struct sb_segmentation *segmentation, const struct sb_sums *regions,
                      int64_t count)
{
    int64_t kept = count;
    for (int64_t i = 0; segmentation->min_size > 1 && i < count; i++)
        kept -= regions[i].area < segmentation->min_size;
    return kept;
}

static int64_t label_of(const struct sb_segmentation *segmentation, const struct sb_sums *region,
                        int64_t *next_label)
{
    if (segmentation->inputs[SB_MARKERS])
        return region->marker;
    return segmentation->min_size > 1 && region->area < segmentation->min_size ? 0
                                                                               : (*next_label)++;
}

void sb_label_regions(const struct sb_segmentation *segmentation, const struct sb_sums *regions,
                      int64_t count, int64_t label, int64_t *labels)
{
    for (int64_t i = 0; i < count; i++)
        labels[i] = label_of(segmentation, &regions[i], &label);
}

static int by_marker(const void *a, const void *b)
{
    int32_t x = ((const struct sb_sums *)a)->marker, y = ((const struct sb_sums *)b)->marker;
    return (x > y) - (x < y);
}

int64_t sb_merge_by_marker(struct sb_sums *regions, int64_t count)
{
    qsort(regions, count, sizeof *regions, by_marker);
    int64_t merged = 0;
    for (int64_t i = 0; i < count; i++) {
        if (merged > 0 && regions[merged - 1].marker == regions[i].marker)
            sb_add_sums(&regions[merged - 1], &regions[i]);
        else
            regions[merged++] = regions[i];
    }
    return merged;
}

static struct sb_region_row row_of(const struct sb_segmentation *segmentation,
                                   const struct sb_sums *sums)
{
    double area = (double)sums->area;
    return (struct sb_region_row){
        .area = sums->area,
        .volume = area * segmentation->voxel_volume,
        .z = (double)sums->coordinates[0] / area,
        .y = (double)sums->coordinates[1] / area,
        .x = (double)sums->coordinates[2] / area,
        .z0 = INT32_MAX - sums->starts[0],
        .y0 = INT32_MAX - sums->starts[1],
        .x0 = INT32_MAX - sums->starts[2],
        .z1 = sums->ends[0],
        .y1 = sums->ends[1],
        .x1 = sums->ends[2],
        .mean = sums->intensity / area,
        .max = sb_peak_intensity(sums),
    };
}

void sb_list_regions(const struct sb_segmentation *segmentation, int64_t place, int64_t frame,
                     const struct sb_sums *regions, int64_t count, int64_t label)
{
    for (int64_t i = 0; segmentation->regions && i < count; i++) {
        int64_t own = label_of(segmentation, &regions[i], &label);
        if (own == 0)
            continue;
        struct sb_region_row row = row_of(segmentation, &regions[i]);
        row.frame = frame;
        row.label.wide = own;
        if (segmentation->label_element == SB_INT32)
            row.label.narrow = (int32_t)own;
        sb_append_table_rows(segmentation->regions, place, &row, 1);
    }
}

static void *cast_labels(const int64_t *labels, int64_t count, enum sb_element element)
{
    void *table = sb_allocate(count * sb_elements[element].bytes);
    sb_cast(SB_INT64, labels, element, table, count);
    return table;
}

void sb_send_labels(const struct sb_subvolume *subvolume, const int64_t *labels,
                    struct sb_range trees, enum sb_element element)
{
    int64_t bytes = sb_elements[element].bytes;
    void *table = cast_labels(labels, trees.count, element);
    sb_copy_now(subvolume->device, (char *)subvolume->scratch + trees.first * bytes, table,
                trees.count * bytes);
    free(table);
}

void *sb_apply_labels(const struct sb_subvolume *subvolume, const int64_t *labels, int64_t trees,
                      int64_t *wide)
{
    enum sb_element element = wide ? SB_INT64 : SB_INT32;
    void *on_host = subvolume->scratch ? NULL : cast_labels(labels, trees, element);
    if (subvolume->scratch)
        sb_send_labels(subvolume, labels, (struct sb_range){0, trees}, element);

    const struct sb_voxels *voxels = &subvolume->voxels;
    int32_t *numbers =
        (int32_t *)subvolume->arrays[SB_NUMBERS].data + voxels->own.first * sb_layer_size(voxels);
    sb_rename_trees(subvolume->device, numbers, voxels->own.count * sb_layer_size(voxels),
                    on_host ? on_host : subvolume->scratch, wide);
    free(on_host);
    return wide ? (void *)wide : numbers;
}

#include "src/methods/regions/split.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/stop.h"
#include "src/base/world.h"
#include "src/methods/regions/assembly.h"
#include "src/methods/regions/frames.h"
#include "src/methods/regions/table.h"
#include "src/run/array/arrays.h"

static void settle(struct sb_slabs *slabs, const struct sb_relaxation_stage *relaxation)
{
    for (bool again = false, is_settled = false; !is_settled; again = true) {
        for (struct sb_slab *slab = slabs->list; slab < slabs->list + slabs->count; slab++) {
            slab->edges_changed = !again || slab->halos_changed;
            if (!slab->edges_changed)
                continue;
            struct sb_subvolume subvolume =
                sb_visit_slab(slabs, slab, again ? relaxation->reads_again : relaxation->reads);
            relaxation->run(slabs->segmentation, &subvolume, again);
            sb_end_visit(slabs, slab,
                         again ? SB_ARRAY_BIT(relaxation->relaxed) : relaxation->writes);
        }
        sb_stop_if_asked();
        is_settled = sb_true_on_all(!sb_refresh_halos(slabs, relaxation->relaxed));
    }
}

static struct sb_tree_sets find_trees(struct sb_slabs *slabs)
{
    const struct sb_segmentation *segmentation = slabs->segmentation;
    for (int i = 0; i < SB_MOST_RELAXATIONS && segmentation->relaxations[i].run; i++)
        settle(slabs, &segmentation->relaxations[i]);
    struct sb_tree_sets sets = {.rank = slabs->layout.rank};
    for (struct sb_slab *slab = slabs->list; slab < slabs->list + slabs->count; slab++) {
        struct sb_subvolume subvolume = sb_visit_slab(slabs, slab, segmentation->reads);
        int32_t before[3];
        segmentation->number(segmentation, &subvolume, before);
        sb_add_trees(&sets, slabs, slab, &subvolume, before);
        sb_end_visit(slabs, slab, SB_ARRAY_BIT(SB_NUMBERS));
    }
    sb_stop_if_asked();
    sb_close_seams(&sets, slabs);
    return sets;
}

static void hand_over(struct sb_label_taker taker, const struct sb_slab *slab, void *labels)
{
    if (taker.take)
        taker.take(taker.context, slab, labels);
}

int64_t sb_segment_slabs(struct sb_slabs *slabs, struct sb_label_taker taker)
{
    int64_t count = 0;
    if (sb_is_single_slab(slabs) && !slabs->wide) {
        struct sb_subvolume subvolume = sb_visit_slab(slabs, slabs->list, ~0U);
        sb_segment_frames(slabs->segmentation, &subvolume, &count);
        sb_end_visit(slabs, slabs->list, SB_ARRAY_BIT(SB_NUMBERS));
        hand_over(taker, slabs->list, slabs->list->arrays[SB_NUMBERS].data);
        return count;
    }
    struct sb_tree_sets sets = find_trees(slabs);
    int64_t *tree_labels = sb_allocate(sets.count * (int64_t)sizeof *tree_labels);
    count = sb_assemble_regions(slabs, &sets, tree_labels);
    sb_free_tree_sets(&sets);
    for (int64_t i = 0; i < slabs->layout.count; i++) {
        const struct sb_slab *slab = &slabs->list[i];
        struct sb_subvolume subvolume = sb_slab_at_home(slabs, slab);
        hand_over(taker, slab,
                  i < slabs->count ? sb_apply_labels(&subvolume, tree_labels + slab->trees.first,
                                                     slab->trees.count, slabs->wide)
                                   : NULL);
    }
    free(tree_labels);
    return count;
}

/* The own layers of a slab, which lie at `memory`, as a part of the whole stack. */
static struct sb_array array_of(const struct sb_slabs *slabs, const struct sb_slab *slab,
                                void *memory, int64_t element_bytes)
{
    const struct sb_stack *stack = &slabs->segmentation->stack;
    struct sb_voxels frame = sb_whole_frames(stack, 1);
    struct sb_range layers = {slabs->frame * frame.layers + slab->own.first, slab->own.count};
    return (struct sb_array){
        .shape = {sb_stack_items(stack) * frame.layers, frame.rows, frame.columns},
        .element_bytes = element_bytes,
        .region = sb_dense_region(layers, (struct sb_range){0, frame.rows},
                                  (struct sb_range){0, frame.columns}),
        .data = memory,
        .batch = 1,
    };
}

static void read_array(struct sb_report *report, struct sb_slabs *slabs, enum sb_voxel_array array)
{
    struct sb_number number = {sb_array_precision(slabs->segmentation, array)};
    int64_t bytes = sb_number_bytes(number), layer = sb_layer_size(&slabs->layout.largest);
    const struct sb_slab *last = &slabs->list[slabs->layout.count - 1];
    for (const struct sb_slab *slab = slabs->list; slab <= last; slab++) {
        char *own = slab->arrays[array].data;
        if (own)
            own += (slab->own.first - slab->with_halos.first) * layer * bytes;
        struct sb_array part = array_of(slabs, slab, own, bytes);
        struct sb_staging staging = slabs->layout.staging;
        staging.later_planes =
            last->own.first + last->own.count - slab->own.first - slab->own.count;
        struct sb_transfer load = sb_begin_load(&part, &staging);
        sb_read_array(report, &load, slabs->segmentation->inputs[array], number,
                      1.0 / slabs->layout.ranks);
    }
    if (array != SB_INTENSITY)
        sb_fill_halos(slabs, array);
}

struct writing {
    struct sb_report *report;
    struct sb_output *output;
    const struct sb_slabs *slabs;
};

static void write_labels(void *context, const struct sb_slab *slab, void *labels)
{
    const struct writing *writing = context;
    const struct sb_slabs *slabs = writing->slabs;
    struct sb_array part =
        array_of(slabs, slab, labels, sb_elements[slabs->segmentation->label_element].bytes);
    struct sb_transfer store = sb_begin_store(&part, &slabs->layout.staging);
    sb_write_array(writing->report, &store, writing->output, SB_LABELS_DATASET,
                   1.0 / slabs->layout.ranks, SB_ANY_VALUES);
}

void sb_run_slabs(struct sb_report *report, struct sb_output *output, struct sb_slabs *slabs)
{
    const struct sb_segmentation *segmentation = slabs->segmentation;
    struct writing writing = {report, output, slabs};
    for (slabs->frame = 0; slabs->frame < sb_stack_items(&segmentation->stack); slabs->frame++) {
        for (enum sb_voxel_array array = 0; array < SB_INPUT_ARRAYS; array++) {
            if (segmentation->inputs[array])
                read_array(report, slabs, array);
        }
        int64_t count = sb_segment_slabs(slabs, (struct sb_label_taker){write_labels, &writing});
        if (slabs->layout.rank == 0)
            sb_output_write(output, SB_COUNT_DATASET, (struct sb_range){slabs->frame, 1}, &count);
    }
}

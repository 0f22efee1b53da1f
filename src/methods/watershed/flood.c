#include "src/methods/watershed/flood.h"

#include <math.h>

#include "kernels/watershed/watershed.h"
#include "src/base/error.h"

/* Bits for the sets of arrays that a stage reads or writes. Until the trees are numbered, the array
 * of their numbers holds the marks, which say where each voxel drains to. */
enum {
    IMAGE = SB_ARRAY_BIT(SB_IMAGE),
    MASK = SB_ARRAY_BIT(SB_MASK),
    MARKERS = SB_ARRAY_BIT(SB_MARKERS),
    LEVELS = SB_ARRAY_BIT(SB_LEVELS),
    MARKS = SB_ARRAY_BIT(SB_NUMBERS),
};

static const struct sb_watershed *watershed_of(const struct sb_segmentation *segmentation)
{
    return (const struct sb_watershed *)segmentation;
}

static struct sb_relief relief_of(const struct sb_watershed *watershed,
                                  const struct sb_subvolume *subvolume)
{
    return (struct sb_relief){
        .voxels = subvolume->voxels,
        .image = subvolume->arrays[SB_IMAGE],
        .sign = watershed->invert ? -1 : 1,
        .min_value = watershed->min_value,
        .mask = subvolume->arrays[SB_MASK],
        .markers = subvolume->arrays[SB_MARKERS],
        .levels = subvolume->arrays[SB_LEVELS].data,
        .marks = subvolume->arrays[SB_NUMBERS].data,
        .scratch = subvolume->scratch,
    };
}

/* Refuses the first marker that is not a valid label, and says where it lies in the stack. */
static void require_labels(const struct sb_watershed *watershed,
                           const struct sb_subvolume *subvolume, const struct sb_relief *relief)
{
    int64_t index = sb_find_bad_marker(subvolume->device, relief);
    if (index < 0)
        return;
    double stored = 0;
    int64_t bytes = sb_real_bytes(relief->markers.precision);
    sb_copy_now(subvolume->device, &stored, (char *)relief->markers.data + index * bytes, bytes);
    double value = 0;
    sb_cast(sb_element_of((struct sb_number){relief->markers.precision}), &stored, SB_FLOAT64,
            &value, 1);

    const struct sb_stack *stack = &watershed->segmentation.stack;
    index += subvolume->frame * stack->depth * stack->rows * stack->columns +
             (subvolume->layer - subvolume->voxels.own.first) * sb_layer_size(&subvolume->voxels);
    sb_refuse(
        "%s: %s has %s at %s, and a label is a whole number from 1 to 2^31 - 1, or 0 for none",
        watershed->markers_option, sb_input_name(watershed->segmentation.inputs[SB_MARKERS]),
        sb_real_text(value, relief->markers.precision).text,
        sb_position_text(&stack->shape, index).text);
}

/* The first stage fills the basins that are too shallow, or that have no marker. It floods the
 * whole image, and then lets the levels fall as far as the water can run off. `again` says that the
 * stage has run on this slab before, and that only the halos have changed since. */
static void fill_basins(const struct sb_segmentation *segmentation,
                        const struct sb_subvolume *subvolume, bool again)
{
    const struct sb_watershed *watershed = watershed_of(segmentation);
    struct sb_relief relief = relief_of(watershed, subvolume);
    if (!again && relief.markers.data) {
        require_labels(watershed, subvolume, &relief);
        sb_sink_markers(subvolume->device, &relief);
    } else if (!again) {
        sb_raise_levels(subvolume->device, &relief, watershed->min_depth);
    }
    sb_relax(subvolume->device, &relief, SB_LOWER_LEVELS, again);
}

static bool fills_basins(const struct sb_watershed *watershed)
{
    return watershed->segmentation.inputs[SB_MARKERS] || watershed->min_depth > 0;
}

/* Whether the second stage must leave out the voxels that are masked or below `min_value`. With
 * markers, the first stage has already done so. */
static bool leaves_out_later(const struct sb_watershed *watershed)
{
    struct sb_input *const *inputs = watershed->segmentation.inputs;
    return !inputs[SB_MARKERS] && (inputs[SB_MASK] || isfinite(watershed->min_value));
}

/* The second stage points each voxel to its lowest neighbour, and then measures the distances
 * across plateaus. If no basins were filled, the levels are simply the image. */
static void find_ways_down(const struct sb_segmentation *segmentation,
                           const struct sb_subvolume *subvolume, bool again)
{
    const struct sb_watershed *watershed = watershed_of(segmentation);
    struct sb_relief relief = relief_of(watershed, subvolume);
    if (!again) {
        if (!fills_basins(watershed))
            sb_raise_levels(subvolume->device, &relief, 0);
        if (leaves_out_later(watershed))
            sb_leave_out(subvolume->device, &relief);
        sb_find_slopes(subvolume->device, &relief);
    }
    sb_relax(subvolume->device, &relief, SB_SHORTEN_DISTANCES, again);
}

static void number_basins(const struct sb_segmentation *segmentation,
                          const struct sb_subvolume *subvolume, int32_t *before)
{
    struct sb_relief relief = relief_of(watershed_of(segmentation), subvolume);
    sb_number_basins(subvolume->device, &relief, before);
}

/* At worst, each voxel is a tree of its own. */
static int64_t most_trees(const struct sb_voxels *voxels)
{
    return sb_voxel_count(voxels);
}

void sb_set_up_watershed(struct sb_watershed *watershed)
{
    struct sb_segmentation *segmentation = &watershed->segmentation;
    segmentation->has_levels = true;
    segmentation->scratch_bytes = sb_relief_scratch_bytes;
    segmentation->most_trees = most_trees;
    segmentation->number = number_basins;
    segmentation->reads = LEVELS | MARKS | MARKERS;

    struct sb_relaxation_stage *next = segmentation->relaxations;
    bool fills = fills_basins(watershed), leaves_out = leaves_out_later(watershed);
    bool has_markers = segmentation->inputs[SB_MARKERS];
    if (fills)
        *next++ = (struct sb_relaxation_stage){
            fill_basins, SB_LEVELS, .reads = has_markers ? IMAGE | MASK | MARKERS : IMAGE,
            .writes = has_markers ? LEVELS | IMAGE : LEVELS, .reads_again = LEVELS | IMAGE};
    *next = (struct sb_relaxation_stage){
        find_ways_down, SB_NUMBERS,
        .reads = (fills ? LEVELS : IMAGE) | (leaves_out ? IMAGE | MASK : 0),
        .writes = fills && !leaves_out ? MARKS : MARKS | LEVELS, .reads_again = LEVELS | MARKS};
}

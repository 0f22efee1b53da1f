#include "src/methods/regions/slabs.h"

#include <string.h>

#include "kernels/base/arena.h"
#include "src/base/host.h"
#include "src/run/array/arrays.h"

static bool is_paged(const struct sb_slabs *slabs)
{
    return slabs->layout.device != slabs->layout.staging.device;
}

static int64_t layer_size(const struct sb_slabs *slabs)
{
    return sb_layer_size(&slabs->layout.largest);
}

static void allocate_arrays(struct sb_owner *owner, const struct sb_slabs *slabs,
                            const struct sb_device *device, int64_t layers,
                            struct sb_values *arrays)
{
    struct sb_arena arena = {0};
    int64_t voxels = layers * layer_size(slabs);
    sb_take_arrays(slabs->segmentation, &arena, voxels, 0, SB_VOXEL_ARRAYS, arrays);
    arena = (struct sb_arena){sb_own_memory(owner, device, arena.bytes)};
    sb_take_arrays(slabs->segmentation, &arena, voxels, 0, SB_VOXEL_ARRAYS, arrays);
}

static void cut_slabs(struct sb_owner *owner, struct sb_slabs *slabs)
{
    int64_t layers = sb_whole_frames(&slabs->segmentation->stack, 1).layers;
    struct sb_range part = sb_share(layers, slabs->layout.rank, slabs->layout.ranks);
    slabs->list = sb_own_memory(owner, &sb_cpu, slabs->layout.count * (int64_t)sizeof *slabs->list);
    slabs->count = sb_min(slabs->layout.count, part.count);
    for (int64_t i = 0; i < slabs->layout.count; i++) {
        struct sb_range own = sb_share(part.count, i, slabs->layout.count);
        own.first += part.first;
        slabs->list[i] = (struct sb_slab){own, own};
        if (own.count == 0)
            continue;
        bool above = own.first > 0, below = own.first + own.count < layers;
        slabs->list[i].with_halos = (struct sb_range){own.first - above, own.count + above + below};
        allocate_arrays(owner, slabs, slabs->layout.staging.device, slabs->list[i].with_halos.count,
                        slabs->list[i].arrays);
    }
}

struct sb_slabs sb_allocate_slabs(struct sb_owner *owner,
                                  const struct sb_segmentation *segmentation,
                                  struct sb_slab_layout layout)
{
    struct sb_slabs slabs = {segmentation, layout, .window = {layout.device, layout.largest}};
    int64_t layer_bytes = layer_size(&slabs) * (int64_t)sizeof(int64_t);
    cut_slabs(owner, &slabs);
    if (is_paged(&slabs))
        allocate_arrays(owner, &slabs, layout.device, layout.largest.layers, slabs.window.arrays);
    slabs.window.scratch_bytes = sb_subvolume_scratch_bytes(segmentation, &layout.largest);
    slabs.window.scratch = sb_own_memory(owner, layout.device, slabs.window.scratch_bytes);
    if (segmentation->label_element == SB_INT64)
        slabs.wide =
            sb_own_memory(owner, layout.staging.device, layout.largest.own.count * layer_bytes);
    if (!sb_is_single_slab(&slabs))
        slabs.spare_layers = sb_own_memory(owner, &sb_cpu, 2 * layer_bytes);
    if (layout.ranks > 1)
        slabs.borders = sb_open_borders(owner, sb_whole_frames(&segmentation->stack, 1).layers,
                                        layer_size(&slabs));
    sb_allocate_staging(owner, &slabs.layout.staging);
    return slabs;
}

bool sb_is_single_slab(const struct sb_slabs *slabs)
{
    return slabs->layout.ranks == 1 && slabs->layout.count == 1;
}

static struct sb_subvolume describe(const struct sb_slabs *slabs, const struct sb_slab *slab)
{
    struct sb_subvolume subvolume = slabs->window;
    subvolume.voxels.layers = (int)slab->with_halos.count;
    subvolume.voxels.own =
        (struct sb_range){slab->own.first - slab->with_halos.first, slab->own.count};
    subvolume.frame = slabs->frame;
    subvolume.layer = slab->own.first;
    return subvolume;
}

struct sb_subvolume sb_slab_at_home(const struct sb_slabs *slabs, const struct sb_slab *slab)
{
    struct sb_subvolume subvolume = describe(slabs, slab);
    subvolume.device = slabs->layout.staging.device;
    memcpy(subvolume.arrays, slab->arrays, sizeof subvolume.arrays);
    if (is_paged(slabs))
        subvolume.scratch = NULL;
    return subvolume;
}

static void page(const struct sb_slabs *slabs, const struct sb_slab *slab, unsigned set,
                 const struct sb_values *to, const struct sb_values *from)
{
    for (enum sb_voxel_array array = 0; array < SB_VOXEL_ARRAYS; array++) {
        if (set & SB_ARRAY_BIT(array) && from[array].data)
            sb_copy_now(slabs->layout.device, to[array].data, from[array].data,
                        slab->with_halos.count * layer_size(slabs) *
                            sb_real_bytes(to[array].precision));
    }
}

struct sb_subvolume sb_visit_slab(const struct sb_slabs *slabs, const struct sb_slab *slab,
                                  unsigned reads)
{
    if (!is_paged(slabs))
        return sb_slab_at_home(slabs, slab);
    page(slabs, slab, reads, slabs->window.arrays, slab->arrays);
    return describe(slabs, slab);
}

void sb_end_visit(const struct sb_slabs *slabs, const struct sb_slab *slab, unsigned writes)
{
    if (is_paged(slabs))
        page(slabs, slab, writes, slab->arrays, slabs->window.arrays);
}

/* Copies a slab's outermost own layer to the host. */
static void *fetch_edge(const struct sb_slabs *slabs, const struct sb_slab *slab,
                        enum sb_voxel_array array, enum sb_side side, void *to)
{
    int64_t bytes = layer_size(slabs) * sb_real_bytes(slab->arrays[array].precision);
    int64_t layer = side == SB_ABOVE ? 1 : slab->with_halos.count - 2;
    sb_copy_now(slabs->layout.staging.device, to, (char *)slab->arrays[array].data + layer * bytes,
                bytes);
    return to;
}

static void renew_halo(const struct sb_slabs *slabs, struct sb_slab *slab,
                       enum sb_voxel_array array, enum sb_side side, const void *fresh)
{
    const struct sb_device *home = slabs->layout.staging.device;
    int64_t bytes = layer_size(slabs) * sb_real_bytes(slab->arrays[array].precision);
    int64_t layer = side == SB_ABOVE ? 0 : slab->with_halos.count - 1;
    char *halo = (char *)slab->arrays[array].data + layer * bytes;
    char *stale = slabs->spare_layers + bytes;
    sb_copy_now(home, stale, halo, bytes);
    if (memcmp(stale, fresh, bytes) != 0) {
        sb_copy_now(home, halo, fresh, bytes);
        slab->halos_changed = true;
    }
}

static void refresh_between_ranks(struct sb_slabs *slabs, enum sb_voxel_array array)
{
    struct sb_borders *borders = slabs->borders;
    struct sb_slab *outermost[] = {slabs->list, slabs->list + sb_max(0, slabs->count - 1)};
    for (enum sb_side side = 0; side < SB_SIDES; side++) {
        if (borders->has_neighbour[side] && outermost[side]->edges_changed)
            fetch_edge(slabs, outermost[side], array, side, borders->outgoing[side]);
    }
    sb_swap_borders(borders);
    for (enum sb_side side = 0; side < SB_SIDES; side++) {
        if (borders->has_neighbour[side])
            renew_halo(slabs, outermost[side], array, side, borders->incoming[side]);
    }
}

bool sb_refresh_halos(struct sb_slabs *slabs, enum sb_voxel_array array)
{
    struct sb_slab *list = slabs->list;
    for (int64_t i = 0; i < slabs->count; i++)
        list[i].halos_changed = false;
    for (int64_t i = 0; i < slabs->count; i++) {
        if (list[i].edges_changed && i > 0)
            renew_halo(slabs, &list[i - 1], array, SB_BELOW,
                       fetch_edge(slabs, &list[i], array, SB_ABOVE, slabs->spare_layers));
        if (list[i].edges_changed && i < slabs->count - 1)
            renew_halo(slabs, &list[i + 1], array, SB_ABOVE,
                       fetch_edge(slabs, &list[i], array, SB_BELOW, slabs->spare_layers));
    }
    if (slabs->borders)
        refresh_between_ranks(slabs, array);
    bool any_changed = false;
    for (int64_t i = 0; i < slabs->count; i++) {
        list[i].edges_changed = false;
        any_changed |= list[i].halos_changed;
    }
    return any_changed;
}

void sb_fill_halos(struct sb_slabs *slabs, enum sb_voxel_array array)
{
    for (int64_t i = 0; i < slabs->count; i++)
        slabs->list[i].edges_changed = true;
    sb_refresh_halos(slabs, array);
}

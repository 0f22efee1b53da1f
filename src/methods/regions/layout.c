#include "src/methods/regions/layout.h"

#include "kernels/base/arena.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/methods/regions/borders.h"
#include "src/methods/regions/table.h"
#include "src/run/array/arrays.h"

/* Thinner slabs would take more memory for their halos than for themselves. */
enum { THINNEST = 2 };

/* For each voxel of a layer, what the host needs to compare halos and to join trees. */
enum { SEAM_BYTES = 48 };

struct request {
    const struct sb_segmentation *segmentation;
    const struct sb_resources *resources;
};

struct cut {
    int64_t count;
    struct sb_voxels largest;
    int64_t array_bytes, scratch_bytes, wide_bytes; /* Of one slab. */
    bool is_paged, is_on_cpu;
};

/* Even slabs of a part, none of which has more than so many own layers. */
static struct cut cut_into(const struct sb_segmentation *segmentation, int64_t part,
                           int64_t thickness)
{
    struct cut cut = {sb_ceil_div(part, thickness), sb_whole_frames(&segmentation->stack, 1)};
    struct sb_voxels *largest = &cut.largest;
    largest->own.count = sb_ceil_div(part, cut.count);
    largest->layers = (int)sb_min(largest->layers, largest->own.count + SB_SIDES);
    struct sb_arena arena = {0};
    struct sb_values arrays[SB_VOXEL_ARRAYS];
    sb_take_arrays(segmentation, &arena, sb_voxel_count(largest), 0, SB_VOXEL_ARRAYS, arrays);
    cut.array_bytes = arena.bytes;
    cut.scratch_bytes = sb_subvolume_scratch_bytes(segmentation, largest);
    if (segmentation->label_element == SB_INT64)
        cut.wide_bytes = largest->own.count * sb_layer_size(largest) * (int64_t)sizeof(int64_t);
    return cut;
}

static int64_t home_bytes(struct cut cut)
{
    return cut.count * cut.array_bytes + cut.wide_bytes + (cut.is_paged ? 0 : cut.scratch_bytes);
}

/* The most own layers that the kernels can index. It is not positive if there are none. */
static int64_t thickest(const struct sb_segmentation *segmentation)
{
    struct sb_voxels frame = sb_whole_frames(&segmentation->stack, 1);
    int64_t layers = SB_MOST_VOXELS / sb_layer_size(&frame);
    return layers >= frame.layers ? frame.layers : layers - SB_SIDES;
}

static struct cut choose_cut(const struct request *request, int ranks)
{
    const struct sb_segmentation *segmentation = request->segmentation;
    int64_t budget = request->resources->device_bytes;
    bool has_gpu = !request->resources->device->is_host;
    int64_t part = sb_ceil_div(sb_whole_frames(&segmentation->stack, 1).layers, ranks);
    struct cut fewest = cut_into(segmentation, part, thickest(segmentation));
    if (home_bytes(fewest) <= budget)
        return fewest;

    int64_t fitting = 0;
    for (int64_t too_thick = fewest.largest.own.count + 1; fitting + 1 < too_thick;) {
        int64_t thickness = (fitting + too_thick) / 2;
        struct cut cut = cut_into(segmentation, thickness, thickness);
        *(cut.array_bytes + cut.scratch_bytes <= budget ? &fitting : &too_thick) = thickness;
    }
    if (fitting == 0 || fitting < sb_min(THINNEST, fewest.largest.own.count)) {
        fewest.is_on_cpu = has_gpu;
        return fewest;
    }
    struct cut cut = cut_into(segmentation, part, fitting);
    cut.is_paged = has_gpu;
    return cut;
}

static int64_t list_bytes(const struct sb_segmentation *segmentation, struct cut cut, int ranks)
{
    int64_t bytes = sb_usual_list_bytes(segmentation, &cut.largest);
    /* Each voxel of a halo may be the root of a tree. */
    if (ranks > 1 || cut.count > 1)
        bytes += sb_layer_size(&cut.largest) * SB_SIDES * SB_TREE_BYTES;
    return cut.count * bytes;
}

static struct sb_array_needs needs_of(const void *context, int ranks)
{
    const struct request *request = context;
    struct cut cut = choose_cut(request, ranks);
    int64_t border_bytes =
        (ranks > 1 ? SB_BORDER_BYTES : 0) + (ranks > 1 || cut.count > 1 ? SEAM_BYTES : 0);
    return (struct sb_array_needs){
        .home_bytes = home_bytes(cut),
        .host_bytes = list_bytes(request->segmentation, cut, ranks) +
                      border_bytes * sb_layer_size(&cut.largest),
    };
}

static void describe(struct sb_report *report, struct cut cut)
{
    const char *layer = cut.largest.dims == 2 ? "row" : "slice";
    sb_append(&report->arrangement, "slabs of up to %s",
              sb_count_text(cut.largest.own.count, layer).text);
    if (cut.count > 1)
        sb_append(&report->arrangement, ", %s a rank", sb_count_text(cut.count, "slab").text);
    if (cut.is_paged)
        sb_append(&report->arrangement, ", paged through the GPU");
    if (cut.is_on_cpu)
        sb_append(&report->arrangement, ", too large for the GPU and so worked on the CPU");
}

struct sb_slab_layout sb_plan_slabs(const struct sb_resources *resources, struct sb_report *report,
                                    const struct sb_segmentation *segmentation)
{
    struct sb_voxels frame = sb_whole_frames(&segmentation->stack, 1);
    if (thickest(segmentation) < 1)
        sb_refuse("%s: the volume is %s, and three of its slices must have fewer than 2^31 voxels; "
                  "put its longest axis first with %s",
                  report->command, sb_shape_text(&segmentation->stack.shape).text,
                  segmentation->how_to_reorder);
    struct request request = {segmentation, resources};
    struct cut cut = choose_cut(&request, resources->ranks);
    struct sb_array_demand demand = {
        .needs = needs_of,
        .context = &request,
        .most_ranks = frame.layers,
        .largest_bytes = sb_voxel_count(&frame) * (int64_t)sizeof(double),
    };
    struct sb_resources home = *resources;
    if (cut.is_paged)
        home.device = &sb_cpu;
    struct sb_staging staging = sb_plan_arrays(&home, report, &demand);
    if (cut.is_paged)
        report->device_bytes = cut.array_bytes + cut.scratch_bytes;
    describe(report, cut);
    if (resources->ranks > 1)
        report->transport = sb_border_transport_text();
    return (struct sb_slab_layout){
        .device = cut.is_paged ? resources->device : staging.device,
        .staging = staging,
        .count = cut.count,
        .largest = cut.largest,
        .list_bytes = resources->host_bytes - report->host_bytes +
                      list_bytes(segmentation, cut, resources->ranks),
        .rank = resources->rank,
        .ranks = resources->ranks,
    };
}

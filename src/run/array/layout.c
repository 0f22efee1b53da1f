#include "src/run/array/layout.h"

#include <stddef.h>

#include "kernels/base/shape.h"

#define ROUND_BYTES (64 * SB_MIB)
#define BLOCK_BYTES (4 * SB_MIB)
/* A strip of a pruned transform fills a GPU, or stays in the host's cache. */
#define DEVICE_STRIP_BYTES (256 * SB_MIB)
#define HOST_STRIP_BYTES (8 * SB_MIB)
/* So many rows of any length keep a strip's planes aligned to cache lines. */
enum { STRIP_GRAIN = 16 };

struct sb_fft_spec sb_describe_item(const struct sb_problem *problem, int ranks, int *grid_axes)
{
    struct sb_fft_spec item = {
        .precision = problem->precision, .real = problem->real, .count = 1, .stride = 1};
    for (int axis = 0; axis < problem->dims; axis++) {
        bool needed = axis == problem->dims - 1 && (problem->real || item.dims == 0);
        if (problem->length[axis] == 1 && !needed && !problem->keeps_axes)
            continue;
        if (grid_axes)
            grid_axes[item.dims] = axis == problem->dims - 1 ? 2 : axis;
        item.length[item.dims++] = problem->length[axis];
    }
    item.workload = (double)sb_product(item.length, item.dims) * (double)problem->items *
                    (double)sb_max(1, problem->repeats) / ranks;
    return item;
}

bool sb_strategy_applies(struct sb_strategy strategy, const struct sb_problem *problem,
                         const struct sb_resources *resources)
{
    struct sb_fft_spec item = sb_describe_item(problem, resources->ranks, NULL);
    if (!strategy.split)
        return item.dims == 1 || problem->items >= resources->ranks;
    return item.dims >= (strategy.by_axis ? 3 : 2) &&
           !(strategy.paged && resources->device->is_host);
}

/* The transform over the axes of `item` from `first` to the last. */
static struct sb_pass_layout trailing_pass(struct sb_fft_spec item, int first, int64_t per_plane)
{
    struct sb_pass_layout pass = {.fft = item, .per_plane = per_plane};
    pass.fft.dims = item.dims - first;
    for (int axis = 0; axis < pass.fft.dims; axis++)
        pass.fft.length[axis] = item.length[first + axis];
    return pass;
}

/* The complex transform along an axis that has `columns` elements behind it. */
static struct sb_pass_layout strided_pass(struct sb_fft_spec item, int axis, int64_t columns)
{
    struct sb_pass_layout pass = {.fft = item, .per_plane = columns};
    pass.fft.real = false;
    pass.fft.dims = 1;
    pass.fft.length[0] = item.length[axis];
    pass.fft.stride = sb_max(1, columns);
    return pass;
}

static void deal_items(struct sb_layout *layout, const struct sb_problem *problem,
                       const struct sb_resources *resources)
{
    layout->planes = problem->items;
    layout->plane_bytes = sb_fft_bytes(&layout->item);
    layout->own_planes = sb_share(layout->planes, resources->rank, resources->ranks);

    /* A tenth leaves room for the largest work area. */
    int64_t memory = sb_min(resources->device_bytes, resources->host_bytes);
    int64_t bytes = problem->repeats ? INT64_MAX : sb_min(ROUND_BYTES, memory / 10);
    int64_t most = sb_share(layout->planes, 0, resources->ranks).count;
    int64_t round = sb_clamp(bytes / sb_max(1, layout->plane_bytes), 1, most);
    layout->rounds = sb_ceil_div(most, round);
    layout->round_planes = sb_min(round, layout->own_planes.count);
    layout->plane_pass[layout->plane_passes++] = trailing_pass(layout->item, 0, 1);
}

/* The first axis is transformed at its full length, a strip of rows at a time. */
static void prune(struct sb_layout *layout, int64_t full_length,
                  const struct sb_resources *resources)
{
    struct sb_fft_spec full = layout->item;
    full.length[0] = full_length;
    int64_t row_bytes = full_length * sb_fft_row(&full) * sb_complex_bytes(full.precision);
    bool on_host = resources->device->is_host;
    int64_t bytes = sb_min(on_host ? HOST_STRIP_BYTES : DEVICE_STRIP_BYTES,
                           sb_min(resources->device_bytes, resources->host_bytes) / 4);
    int64_t rows = sb_max(1, bytes / sb_max(1, row_bytes));
    rows -= rows > STRIP_GRAIN ? rows % STRIP_GRAIN : 0;
    layout->strip_rows = sb_min(rows, layout->own_rows.count);
    layout->strip_bytes = layout->strip_rows * row_bytes;
    layout->column_pass = strided_pass(full, 0, layout->strip_rows * sb_fft_row(&full));
}

static void split_items(struct sb_layout *layout, bool by_axis,
                        const struct sb_resources *resources)
{
    const struct sb_fft_spec item = layout->item;
    int64_t element = sb_complex_bytes(item.precision);
    int64_t rows = item.dims == 3 ? item.length[1] : sb_fft_row(&item);
    int64_t line = item.dims == 3 ? sb_fft_row(&item) : 1;
    layout->own_rows = sb_share(rows, resources->rank, resources->ranks);
    int64_t own_rows = layout->own_rows.count;

    layout->planes = item.length[0];
    layout->plane_bytes = rows * line * element;
    layout->own_planes = sb_share(layout->planes, resources->rank, resources->ranks);
    layout->rounds = layout->problem.items;
    layout->round_planes = layout->own_planes.count;

    if (by_axis) {
        layout->plane_pass[layout->plane_passes++] = trailing_pass(item, 2, rows);
        layout->plane_pass[layout->plane_passes++] = strided_pass(item, 1, line);
    } else {
        layout->plane_pass[layout->plane_passes++] = trailing_pass(item, 1, 1);
    }
    layout->column_pass = strided_pass(item, 0, own_rows * line);
    if (layout->problem.pruned_from)
        prune(layout, layout->problem.pruned_from, resources);

    layout->exchanges = resources->ranks > 1;
    if (!layout->exchanges)
        return;
    layout->transposed_bytes = layout->planes * own_rows * line * element;
    layout->exchange = (struct sb_exchange_layout){
        .transport = layout->paged ? SB_DIRECT : resources->transport,
        .planes = layout->planes,
        .rows = rows,
        .line_bytes = line * element,
    };
    sb_exchange_choose_chunk(&layout->exchange, layout->paged || resources->device->is_host,
                             resources->ranks,
                             sb_min(resources->device_bytes, resources->host_bytes) / 8);
}

/* Everything but the memory of the passes. */
static void count_buffers(struct sb_layout *layout, const struct sb_resources *resources)
{
    struct sb_exchange_needs needs = {0};
    if (layout->exchanges)
        needs = sb_exchange_needs(&layout->exchange, resources->rank, resources->ranks);
    layout->slab_bytes = layout->round_planes * layout->plane_bytes;
    layout->block_bytes =
        sb_min(BLOCK_BYTES, sb_min(layout->slab_bytes, resources->host_bytes / 16));
    layout->block_bytes = sb_round_up(layout->block_bytes, sb_complex_bytes(SB_DOUBLE));

    layout->home_bytes =
        layout->slab_bytes + layout->transposed_bytes + layout->strip_bytes + needs.device_bytes;
    layout->host_bytes = needs.pinned_bytes + 2 * layout->block_bytes;
}

struct sb_layout sb_lay_out(const struct sb_problem *problem, struct sb_strategy strategy,
                            const struct sb_resources *resources)
{
    struct sb_layout layout = {
        .problem = *problem,
        .split = strategy.split || problem->pruned_from,
        .paged = strategy.paged,
    };
    layout.item = sb_describe_item(problem, resources->ranks, layout.grid_axes);
    if (layout.split)
        split_items(&layout, strategy.by_axis, resources);
    else
        deal_items(&layout, problem, resources);
    count_buffers(&layout, resources);
    return layout;
}

static void fit_pass(struct sb_layout *layout, struct sb_pass_layout *pass,
                     struct sb_pass_demand demand)
{
    sb_pass_fit(pass, &demand);
    layout->scratch_bytes = sb_max(layout->scratch_bytes, pass->page_bytes + pass->work_bytes);
    layout->page_bytes = sb_max(layout->page_bytes, pass->page_bytes);
}

void sb_fit_passes(struct sb_layout *layout, const struct sb_device *device, int64_t bytes)
{
    int64_t at_once = layout->round_planes;
    if (layout->exchanges && !layout->paged)
        at_once = sb_min(at_once, layout->exchange.chunk);
    struct sb_pass_demand demand = {
        .device = device,
        .forward = layout->problem.forward,
        .inverse = layout->problem.inverse,
        .paged = layout->paged,
        .planes = {at_once, at_once ? layout->own_planes.count % at_once : 0},
        .bytes = bytes,
    };
    for (int i = 0; i < layout->plane_passes; i++)
        fit_pass(layout, &layout->plane_pass[i], demand);
    if (layout->split) {
        demand.planes[0] = demand.planes[1] = 1;
        fit_pass(layout, &layout->column_pass, demand);
    }
    layout->host_bytes += 2 * layout->page_bytes;
}

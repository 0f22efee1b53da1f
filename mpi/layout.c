#include "mpi/layout.h"

#include <inttypes.h>
#include <limits.h>

#include "kernels/base/text.h"
#include "mpi/world.h"

#define ROUND_BYTES (64 * SB_MIB)
#define BLOCK_BYTES (4 * SB_MIB)

/* Up to here cuFFT's own 3-D plan is taken with whatever work area it asks for. Above, planes and
 * then columns are as fast and need far less. In 2-D its own plan is always the faster. */
#define SMALL_VOLUME (256 * SB_MIB)

/* The longest axis that MPI's counts can describe, in the 8-byte words of a line. */
#define LONGEST_SPLIT_AXIS (INT_MAX / 2)

struct strategy {
    bool split, paged;
    bool by_axis; /* A plane is too large to be transformed in one go. */
};

/* Fastest first. */
static const struct strategy strategies[] = {
    {.split = false},
    {.split = true},
    {.split = true, .by_axis = true},
    {.split = true, .paged = true},
    {.split = true, .paged = true, .by_axis = true},
};

static struct sb_fft_spec describe_item(const struct sb_problem *problem, int ranks)
{
    struct sb_fft_spec item = {
        .precision = problem->precision, .real = problem->real, .count = 1, .stride = 1};
    for (int axis = 0; axis < problem->dims; axis++) {
        bool needed = axis == problem->dims - 1 && (problem->real || item.dims == 0);
        if (problem->length[axis] > 1 || needed)
            item.length[item.dims++] = problem->length[axis];
    }
    item.workload = (double)sb_product(item.length, item.dims) * (double)problem->items *
                    (double)sb_max(1, problem->repeats) / ranks;
    return item;
}

static bool applies(struct strategy strategy, const struct sb_problem *problem,
                    const struct sb_resources *resources)
{
    struct sb_fft_spec item = describe_item(problem, resources->ranks);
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
    int64_t round = sb_clamp(bytes / layout->plane_bytes, 1, most);
    layout->rounds = sb_ceil_div(most, round);
    layout->round_planes = sb_min(round, layout->own_planes.count);
    layout->plane_pass[layout->plane_passes++] = trailing_pass(layout->item, 0, 1);
}

static void split_items(struct sb_layout *layout, bool by_axis,
                        const struct sb_resources *resources)
{
    const struct sb_fft_spec item = layout->item;
    int64_t element = sb_complex_bytes(item.precision);
    int64_t rows = item.dims == 3 ? item.length[1] : sb_fft_row(&item);
    int64_t line = item.dims == 3 ? sb_fft_row(&item) : 1;
    int64_t own_rows = sb_share(rows, resources->rank, resources->ranks).count;

    layout->planes = item.length[0];
    layout->plane_bytes = rows * line * element;
    layout->own_planes = sb_share(layout->planes, resources->rank, resources->ranks);
    layout->rounds = layout->items;
    layout->round_planes = layout->own_planes.count;

    if (by_axis) {
        layout->plane_pass[layout->plane_passes++] = trailing_pass(item, 2, rows);
        layout->plane_pass[layout->plane_passes++] = strided_pass(item, 1, line);
    } else {
        layout->plane_pass[layout->plane_passes++] = trailing_pass(item, 1, 1);
    }
    layout->column_pass = strided_pass(item, 0, own_rows * line);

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

    int64_t resident = layout->slab_bytes + layout->transposed_bytes + needs.device_bytes;
    bool on_host = layout->paged || resources->device->is_host;
    layout->device_bytes = on_host ? 0 : resident;
    layout->host_bytes = (on_host ? resident : 0) + needs.pinned_bytes + 2 * layout->block_bytes +
                         resources->host_bytes_taken;
}

static void fit_pass(struct sb_layout *layout, struct sb_pass_layout *pass,
                     struct sb_pass_demand demand)
{
    sb_pass_fit(pass, &demand);
    layout->scratch_bytes = sb_max(layout->scratch_bytes, pass->page_bytes + pass->work_bytes);
    layout->page_bytes = sb_max(layout->page_bytes, pass->page_bytes);
}

static void fit_passes(struct sb_layout *layout, const struct sb_problem *problem,
                       const struct sb_resources *resources)
{
    int64_t at_once = layout->round_planes;
    if (layout->exchanges && !layout->paged)
        at_once = sb_min(at_once, layout->exchange.chunk);
    struct sb_pass_demand demand = {
        .device = resources->device,
        .forward = problem->forward,
        .inverse = problem->inverse,
        .paged = layout->paged,
        .planes = {at_once, at_once ? layout->own_planes.count % at_once : 0},
        .bytes = resources->device_bytes - layout->device_bytes,
    };
    for (int i = 0; i < layout->plane_passes; i++)
        fit_pass(layout, &layout->plane_pass[i], demand);
    if (layout->split) {
        demand.planes[0] = demand.planes[1] = 1;
        fit_pass(layout, &layout->column_pass, demand);
    }

    layout->device_bytes += layout->scratch_bytes;
    layout->host_bytes +=
        (resources->device->is_host ? layout->scratch_bytes : 0) + 2 * layout->page_bytes;
}

static bool fits(const struct sb_layout *layout, const struct sb_resources *resources)
{
    return layout->device_bytes <= resources->device_bytes &&
           layout->host_bytes <= resources->host_bytes;
}

/* Whether the layout is acceptable; it is filled in either way. */
static bool try_strategy(struct sb_layout *layout, struct strategy strategy,
                         const struct sb_problem *problem, const struct sb_resources *resources)
{
    *layout = (struct sb_layout){
        .item = describe_item(problem, resources->ranks),
        .items = problem->items,
        .split = strategy.split,
        .paged = strategy.paged,
    };
    if (strategy.split)
        split_items(layout, strategy.by_axis, resources);
    else
        deal_items(layout, problem, resources);
    count_buffers(layout, resources);
    /* Asking about work areas takes time, and for absurd sizes, memory. */
    if (!fits(layout, resources))
        return false;

    fit_passes(layout, problem, resources);
    bool wasteful = !strategy.split && layout->items == 1 && !resources->device->is_host &&
                    layout->item.dims == 3 && layout->scratch_bytes > 0 &&
                    layout->plane_bytes > SMALL_VOLUME;
    return fits(layout, resources) && !wasteful;
}

/* With `together`, all ranks must accept. On failure `layout` is the most frugal one. */
static bool find_layout(struct sb_layout *layout, const struct sb_problem *problem,
                        const struct sb_resources *resources, bool together)
{
    for (int i = 0; i < SB_LENGTH(strategies); i++) {
        if (!applies(strategies[i], problem, resources))
            continue;
        bool accepted = try_strategy(layout, strategies[i], problem, resources);
        if (together ? sb_true_on_all(accepted) : accepted)
            return true;
    }
    return false;
}

/* The fewest ranks above the present number on which the problem fits, or 0. */
static int ranks_that_would_do(const struct sb_problem *problem, struct sb_resources resources)
{
    enum { MOST_RANKS = 1 << 20 };
    struct sb_layout layout;
    int too_few = resources.ranks, enough = MOST_RANKS + 1;
    resources.rank = 0;
    /* Double until it fits, then bisect. */
    while (too_few + 1 < enough) {
        resources.ranks = (int)sb_min(2 * (int64_t)too_few, (too_few + enough) / 2);
        if (find_layout(&layout, problem, &resources, false))
            enough = resources.ranks;
        else
            too_few = resources.ranks;
    }
    return enough > MOST_RANKS ? 0 : enough;
}

static void explain_refusal(const struct sb_layout *layout, const struct sb_problem *problem,
                            const struct sb_resources *resources)
{
    if (layout->scratch_bytes >= SB_CANNOT_PLAN)
        sb_refuse("cuFFT cannot plan a transform this long; use --device cpu");
    if (layout->device_bytes > resources->device_bytes)
        sb_refuse("--memory: a single 1-D transform needs %s%s on the device, and a rank has %s",
                  layout->scratch_bytes ? "" : "at least ",
                  sb_bytes_text(layout->device_bytes).text,
                  sb_bytes_text(resources->device_bytes).text);
    if (layout->host_bytes <= resources->host_bytes)
        return;

    int ranks = ranks_that_would_do(problem, *resources);
    struct sb_text cure = {""};
    if (ranks)
        sb_append(&cure, "%d ranks with that much each would do", ranks);
    else
        sb_append(&cure, "more ranks would not help");
    sb_refuse(
        "--host-memory: on %s the job needs at least %s of host memory a rank, and a rank has "
        "%s; %s",
        sb_count_text(resources->ranks, "rank").text, sb_bytes_text(layout->host_bytes).text,
        sb_bytes_text(resources->host_bytes).text, cure.text);
}

struct sb_layout sb_lay_out(const struct sb_problem *problem, const struct sb_resources *resources)
{
    struct sb_layout layout = {0};
    if (!find_layout(&layout, problem, resources, true))
        explain_refusal(&layout, problem, resources);
    sb_agree();

    for (int axis = 0; layout.exchanges && axis < layout.item.dims; axis++) {
        if (layout.item.length[axis] > LONGEST_SPLIT_AXIS)
            sb_refuse("an axis of %" PRId64 " cannot be split over ranks; the limit is %d",
                      layout.item.length[axis], LONGEST_SPLIT_AXIS);
    }
    return layout;
}

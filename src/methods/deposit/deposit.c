/* A particle goes to the rank that owns the first cell of its cloud. The rest of the cloud may fall
 * on that rank's ghost cells, which go to their owners at the end. */
#include "src/methods/deposit/deposit.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/cosmology/fields.h"
#include "kernels/deposit/spread.h"
#include "kernels/deposit/tuning.h"
#include "kernels/deposit/window.h"
#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/methods/deposit/router.h"
#include "src/run/array/arrays.h"

#define BUFFER_BYTES (8 * SB_MIB)

/* The moduli of all masses add up to less than 2^TOTAL_BITS, so no sum can overflow. */
enum { TOTAL_BITS = 62, MOST_FRACTION_BITS = 32 };

enum { UNMOVED, MOVED, MOST_GRIDS };

struct sb_grid_deposit {
    struct sb_owner *owner;
    struct sb_report *report;
    struct sb_boxes *boxes;
    struct sb_deposit_request request;
    struct sb_plan plan;

    struct sb_box *box;
    const struct sb_device *home;
    struct sb_router *router;
    int64_t batch;
    struct sb_mass_sums sums[MOST_GRIDS];
    struct sb_window_factor *factors;

    struct sb_clouds clouds;
    double total_mass;
};

static int count_grids(const struct sb_deposit_request *request)
{
    return request->interlaces ? MOST_GRIDS : 1;
}

static bool needs_modes(const struct sb_deposit_request *request)
{
    return request->deconvolves || request->interlaces;
}

static struct sb_mass_sums describe_sums(const struct sb_deposit_request *request,
                                         const struct sb_layout *layout)
{
    return sb_describe_sums(layout, request->order - 1 + request->interlaces);
}

/* With interlacing, the first sums later make room for their own modes. */
static int64_t sums_bytes(const struct sb_deposit_request *request, const struct sb_layout *layout,
                          int grid)
{
    struct sb_mass_sums sums = describe_sums(request, layout);
    return sb_max(sb_sums_size(&sums) * (int64_t)sizeof *sums.masses,
                  request->interlaces && grid == UNMOVED ? sb_modes_bytes(layout) : 0);
}

static int64_t factor_bytes(const struct sb_deposit_request *request)
{
    return (request->cells / 2 + 1) * (int64_t)sizeof(struct sb_window_factor);
}

static int64_t buffer_bytes(const struct sb_deposit_request *request, int64_t batch)
{
    return sb_min(BUFFER_BYTES, batch * request->batch_bytes_each);
}

static struct sb_router_room router_room(const struct sb_deposit_request *request, int64_t batch)
{
    return (struct sb_router_room){batch, SB_POSITION_WORDS + request->has_weights};
}

static int64_t count_ranks(const struct sb_layout *layout)
{
    return (int64_t)layout->fft.request.grid.p * layout->fft.request.grid.q;
}

static struct sb_extra memory_for(const struct sb_grid_deposit *deposit,
                                  const struct sb_layout *layout, int64_t batch)
{
    const struct sb_deposit_request *request = &deposit->request;
    struct sb_extra extra = sb_router_bytes(sb_boxes_resources(deposit->boxes)->device, layout,
                                            router_room(request, batch));
    extra.home_bytes +=
        batch * request->batch_bytes_each + request->fixed_bytes + factor_bytes(request) +
        sb_ceil_div(request->particles, count_ranks(layout)) * request->share_bytes_each;
    for (int grid = 0; grid < count_grids(request); grid++)
        extra.home_bytes += sums_bytes(request, layout, grid);
    extra.host_bytes += layout->fft.request.on_host ? 0 : 2 * buffer_bytes(request, batch);
    return extra;
}

/* A batch takes at most half of the memory that the grids leave, so the transform has room too. */
static bool leaves_room(const struct sb_grid_deposit *deposit, const struct sb_layout *layout,
                        int64_t batch)
{
    const struct sb_resources *resources = sb_boxes_resources(deposit->boxes);
    struct sb_extra with = memory_for(deposit, layout, batch);
    struct sb_extra without = memory_for(deposit, layout, 0);
    int64_t home = layout->home_bytes + 2 * with.home_bytes - without.home_bytes;
    int64_t host = resources->host_bytes_taken + layout->host_bytes + 2 * with.host_bytes;
    if (layout->fft.request.on_host)
        return home + host <= resources->host_bytes;
    return home <= resources->device_bytes && host <= resources->host_bytes;
}

static int64_t choose_batch(const struct sb_grid_deposit *deposit, const struct sb_layout *layout)
{
    const struct sb_deposit_request *request = &deposit->request;
    int64_t cells = request->cells * request->cells * request->cells;
    int64_t most = layout->fft.request.on_host ? SB_LARGEST_CPU_BATCH : SB_LARGEST_GPU_BATCH;
    /* A small grid stays in the cache anyway, but each batch still costs some waiting. */
    int64_t useful = sb_max(sb_ceil_div(cells, count_ranks(layout)), most / 64);
    int64_t batch = sb_clamp(sb_ceil_div(request->particles, count_ranks(layout)),
                             SB_SMALLEST_BATCH, sb_min(useful, most));
    while (batch > SB_SMALLEST_BATCH && !leaves_room(deposit, layout, batch))
        batch = sb_max(SB_SMALLEST_BATCH, sb_ceil_div(batch, 2));
    return batch;
}

static struct sb_extra extra_memory(const void *context, const struct sb_layout *layouts)
{
    return memory_for(context, layouts, choose_batch(context, layouts));
}

struct sb_grid_deposit *sb_plan_deposit(struct sb_owner *owner, struct sb_report *report,
                                        struct sb_boxes *boxes,
                                        const struct sb_deposit_request *request,
                                        const struct sb_distribution *distribution)
{
    struct sb_grid_deposit *deposit = sb_allocate(sizeof *deposit);
    sb_own(owner, deposit, free);
    *deposit = (struct sb_grid_deposit){owner, report, boxes, *request};
    const struct sb_problem box = {SB_SINGLE,
                                   .real = true,
                                   .dims = 3,
                                   .length = {request->cells, request->cells, request->cells},
                                   .items = 1,
                                   .forward = true,
                                   .inverse = needs_modes(request),
                                   .keeps_axes = true};
    struct sb_demand demand = {1, {box}, extra_memory, deposit};
    deposit->plan = sb_plan_boxes(boxes, &demand, distribution);
    deposit->batch = choose_batch(deposit, deposit->plan.layouts);
    deposit->home =
        deposit->plan.layouts->fft.request.paged ? &sb_cpu : sb_boxes_resources(boxes)->device;
    return deposit;
}

const struct sb_device *sb_deposit_home(const struct sb_grid_deposit *deposit)
{
    return deposit->home;
}

static void tabulate_factors(struct sb_grid_deposit *deposit)
{
    const struct sb_deposit_request *request = &deposit->request;
    struct sb_window_factor *factors = sb_allocate(factor_bytes(request));
    for (int64_t m = 0; m <= request->cells / 2; m++) {
        double angle = M_PI * (double)m / (double)request->cells;
        double gain = request->deconvolves && m > 0 ? pow(angle / sin(angle), request->order) : 1;
        factors[m] = (struct sb_window_factor){(float)gain, (float)cos(angle), (float)sin(angle)};
    }
    deposit->factors = sb_own_memory(deposit->owner, deposit->home, factor_bytes(request));
    sb_copy_now(deposit->home, deposit->factors, factors, factor_bytes(request));
    free(factors);
}

struct sb_staging sb_open_deposit(struct sb_grid_deposit *deposit)
{
    const struct sb_deposit_request *request = &deposit->request;
    const struct sb_layout *layout = deposit->plan.layouts;
    deposit->box = sb_open_box(deposit->boxes, layout);
    sb_box_next_round(deposit->box);
    /* The padding of its rows is never written, and cuFFT loads it. */
    sb_device_clear(deposit->home, SB_COMPUTE, sb_box_field(deposit->box).data,
                    layout->field_bytes);
    for (int grid = 0; grid < count_grids(request); grid++) {
        deposit->sums[grid] = describe_sums(request, layout);
        deposit->sums[grid].masses =
            sb_own_memory(deposit->owner, deposit->home, sums_bytes(request, layout, grid));
    }
    tabulate_factors(deposit);
    deposit->router = sb_new_router(deposit->owner, deposit->report, deposit->home, layout,
                                    router_room(request, deposit->batch));
    struct sb_staging staging = {deposit->home,
                                 .buffer_bytes = buffer_bytes(request, deposit->batch)};
    sb_allocate_staging(deposit->owner, &staging);
    return staging;
}

int64_t sb_largest_batch(const struct sb_grid_deposit *deposit)
{
    return deposit->batch;
}

static double unit_mass(const struct sb_weight_sums *weights)
{
    return ldexp(1, TOTAL_BITS - 1 - ilogb(weights->of_moduli));
}

double sb_least_weight(const struct sb_grid_deposit *deposit, const struct sb_weight_sums *weights)
{
    int order = deposit->request.order;
    return order * order * order / unit_mass(weights);
}

void sb_begin_deposit(struct sb_grid_deposit *deposit, const struct sb_weight_sums *weights)
{
    const struct sb_deposit_request *request = &deposit->request;
    struct sb_weight_sums used =
        weights->are_equal ? sb_unit_weights(request->particles) : *weights;
    int bits = MOST_FRACTION_BITS;
    while (request->cells << bits > INT64_C(1) << SB_COORDINATE_BITS)
        bits--;
    deposit->clouds = (struct sb_clouds){request->order, bits, SB_POSITION_WORDS + !used.are_equal,
                                         unit_mass(&used)};
    deposit->total_mass = used.sum * deposit->clouds.unit_mass;
    for (const struct sb_mass_sums *sums = deposit->sums;
         sums < deposit->sums + count_grids(request); sums++)
        sb_device_clear(deposit->home, SB_COMPUTE, sums->masses,
                        sb_sums_size(sums) * (int64_t)sizeof *sums->masses);
}

static void spread(void *context, const void *records, int64_t count)
{
    const struct sb_grid_deposit *deposit = context;
    for (int grid = 0; grid < count_grids(&deposit->request); grid++)
        sb_spread_particles(deposit->home, &(struct sb_spread){deposit->sums[grid], deposit->clouds,
                                                               grid == MOVED, records, count});
}

void sb_deposit_batch(struct sb_grid_deposit *deposit, const struct sb_particle_batch *batch,
                      int64_t count)
{
    struct sb_record_source source = {SB_FROM_PARTICLES, count, *batch, deposit->clouds};
    sb_route(deposit->router, &source, (struct sb_arrival){spread, deposit});
}

/* Sends the ghosts home, and fills the box's field. */
static void make_contrast(struct sb_grid_deposit *deposit, struct sb_mass_sums sums)
{
    int64_t ghosts = sb_ghost_count(&sums);
    struct sb_record_source source = {SB_FROM_GHOSTS, .sums = sums};
    for (; !sb_true_on_all(source.first_ghost == ghosts); source.first_ghost += source.count) {
        source.count = sb_min(deposit->batch, ghosts - source.first_ghost);
        sb_route_masses(deposit->router, &source, sums);
    }
    sb_masses_to_contrast(deposit->home, sb_box_field(deposit->box), sums.masses, sums.room[1],
                          pow((double)deposit->request.cells, 3) / deposit->total_mass);
}

struct sb_box *sb_finish_deposit(struct sb_grid_deposit *deposit)
{
    const struct sb_deposit_request *request = &deposit->request;
    struct sb_box *box = deposit->box;
    make_contrast(deposit, deposit->sums[UNMOVED]);
    if (!needs_modes(request))
        return box;

    sb_box_forward(box);
    struct sb_cloud_window window = {
        sb_box_modes(box),
        .factors = deposit->factors,
        .scale = (float)(1 / (pow((double)request->cells, 3) * count_grids(request))),
    };
    if (request->interlaces) {
        window.unmoved = deposit->sums[UNMOVED].masses;
        sb_copy_now(deposit->home, deposit->sums[UNMOVED].masses, window.grid.data,
                    sb_modes_bytes(deposit->plan.layouts));
        make_contrast(deposit, deposit->sums[MOVED]);
        sb_box_forward(box);
    }
    sb_correct_window(deposit->home, &window);
    sb_box_inverse(box);
    return box;
}

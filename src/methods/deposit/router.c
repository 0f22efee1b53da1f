#include "src/methods/deposit/router.h"

#include "kernels/deposit/spread.h"
#include "kernels/deposit/tuning.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/world.h"

struct sb_router {
    struct sb_report *report;
    const struct sb_device *home;
    struct sb_sort sort;
    uint32_t *host_scratch;
    int64_t *counts;
    struct sb_migration *migration;
};

struct sb_mass_sums sb_describe_sums(const struct sb_layout *layout, int ghosts)
{
    const struct sb_region *own = &layout->fft.field.array.region;
    const int ranks[2] = {layout->fft.request.grid.p, layout->fft.request.grid.q};
    struct sb_mass_sums sums = {0};
    for (int axis = 0; axis < SB_AXES; axis++)
        sums.length[axis] = (int)layout->problem.length[axis];
    for (int axis = 0; axis < SB_LENGTH(ranks); axis++) {
        sums.first[axis] = (int)own->first[axis];
        sums.count[axis] = (int)own->count[axis];
        sums.room[axis] = sums.count[axis] + (ranks[axis] > 1 ? ghosts : 0);
    }
    return sums;
}

static struct sb_bins choose_bins(const struct sb_device *home, const struct sb_layout *layout)
{
    struct sb_process_grid grid = layout->fft.request.grid;
    struct sb_mass_sums sums = sb_describe_sums(layout, 0);
    return sb_choose_bins(home, sums.length, grid.p, grid.q);
}

static struct sb_migration_spec describe_migration(const struct sb_device *home,
                                                   const struct sb_layout *layout,
                                                   struct sb_router_room room)
{
    const struct sb_transport *const *transports = layout->fft.request.transports;
    int64_t record_bytes = (int64_t)room.words * SB_WORD_BYTES;
    int64_t round = sb_min(room.count, home->is_host ? SB_CPU_ROUND : SB_GPU_ROUND);
    return (struct sb_migration_spec){
        round * record_bytes, record_bytes, {transports[SB_ROW], transports[SB_COLUMN]}};
}

struct sb_extra sb_router_bytes(const struct sb_device *device, const struct sb_layout *layout,
                                struct sb_router_room room)
{
    const struct sb_device *home = layout->fft.request.paged ? &sb_cpu : device;
    struct sb_bins bins = choose_bins(home, layout);
    struct sb_migration_spec spec = describe_migration(home, layout, room);
    struct sb_buffer_bytes boxes =
        sb_migration_bytes(&spec, bins.ranks[0] * bins.ranks[1], home->is_host);
    int64_t scratch = sb_sort_scratch_bytes(&bins);
    return (struct sb_extra){room.count * spec.record_bytes + scratch + boxes.device,
                             scratch + boxes.pinned};
}

static void destroy_migration(void *migration)
{
    sb_migration_destroy(migration);
}

struct sb_router *sb_new_router(struct sb_owner *owner, struct sb_report *report,
                                const struct sb_device *home, const struct sb_layout *layout,
                                struct sb_router_room room)
{
    struct sb_context world = sb_world_context(home);
    struct sb_bins bins = choose_bins(home, layout);
    struct sb_migration_spec spec = describe_migration(home, layout, room);
    struct sb_router *router = sb_own_memory(owner, &sb_cpu, sizeof *router);
    *router = (struct sb_router){report, home, {.bins = bins}};
    router->sort.counts = sb_own_memory(owner, home, sb_sort_scratch_bytes(&bins));
    router->sort.records = sb_own_memory(owner, home, room.count * spec.record_bytes);
    router->host_scratch = sb_own_memory(owner, &sb_cpu, sb_sort_scratch_bytes(&bins));
    router->counts = sb_own_memory(owner, &sb_cpu, world.ranks * (int64_t)sizeof(int64_t));
    router->migration = sb_migration_create(&world, &spec);
    if (!router->migration)
        sb_give_up("%s", sb_take_library_error());
    sb_own(owner, router->migration, destroy_migration);
    return router;
}

void sb_route(struct sb_router *router, const struct sb_record_source *source,
              struct sb_arrival arrival)
{
    router->sort.source = *source;
    sb_sort_records(router->home, &router->sort, router->host_scratch, router->counts);
    struct sb_outgoing_records outgoing = {(char *)router->sort.records,
                                           (int64_t)sb_record_words(source) * SB_WORD_BYTES,
                                           router->counts};
    router->report->seconds[SB_EXCHANGING] += sb_migrate(router->migration, outgoing, arrival);
}

struct receiver {
    const struct sb_device *home;
    struct sb_mass_sums sums;
};

static void add_masses(void *context, const void *records, int64_t count)
{
    const struct receiver *receiver = context;
    sb_add_cell_masses(receiver->home, receiver->sums, records, count);
}

void sb_route_masses(struct sb_router *router, const struct sb_record_source *source,
                     struct sb_mass_sums sums)
{
    struct receiver receiver = {router->home, sums};
    sb_route(router, source, (struct sb_arrival){add_masses, &receiver});
}

/* How a transport is chosen, checked and measured, and which way its pieces take. test_plan.c
 * checks the values that they carry. Runs on four ranks. */
#include <complex.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "mpi/api/context.h"
#include "mpi/context/cache.h"
#include "mpi/fft/measure.h"
#include "mpi/fft/plan.h"
#include "mpi/fft/transports.h"
#include "mpi/transport/migration.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "tests/unit/lazy_device.h"
#include "tests/unit/unit.h"

/* A rank that left a test alone would leave the others waiting. */
#define ON_ALL(condition) assert_true(sb_true_on_all(condition))

static struct {
    unsigned partners; /* One bit for each rank that this one has sent something. */
    int calls_to_damage;
} mpi;

/* The linker prescribes the name. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(MPI_Alltoallv) __wrap_MPI_Alltoallv;
int __wrap_MPI_Alltoallv(const void *sent, const int *counts, const int *offsets, MPI_Datatype unit,
                         void *got, const int *got_counts, const int *got_offsets,
                         MPI_Datatype got_unit, MPI_Comm comm)
{
    int code =
        PMPI_Alltoallv(sent, counts, offsets, unit, got, got_counts, got_offsets, got_unit, comm);
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    for (int rank = 0; rank < ranks; rank++)
        mpi.partners |= (unsigned)(counts[rank] > 0) << rank;
    if (mpi.calls_to_damage-- > 0)
        ((char *)got)[1000] ^= 4;
    return code;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct sb_context fresh_world(const char *ranks_per_node)
{
    setenv("SPLITBOX_RANKS_PER_NODE", ranks_per_node, true);
    mpi.partners = mpi.calls_to_damage = 0;
    return sb_world_context(lazy_device(true));
}

static void expect(const struct sb_context *world, enum sb_transport_choice wanted,
                   const struct sb_transport *right)
{
    const struct sb_transport *chosen = sb_choose_transport(world, 0, wanted);
    ON_ALL(chosen == right && sb_error_of(world)->status == SB_OK);
}

static void expect_refusal(const struct sb_context *world, enum sb_transport_choice wanted,
                           const char *message)
{
    const struct sb_transport *chosen = sb_choose_transport(world, 0, wanted);
    bool is_unavailable = sb_error_of(world)->status == SB_UNAVAILABLE;
    ON_ALL(strstr(sb_take_library_error(), message) && !chosen && is_unavailable);
}

static void only_what_leaves_a_node_goes_through_mpi(void **state)
{
    (void)state;
    const struct {
        const char *ranks_per_node;
        const struct sb_transport *automatic;
        unsigned partners[4];
    } cases[] = {
        {"4", &sb_peer_transport, {0, 0, 0, 0}},
        {"3", &sb_peer_and_direct_transport, {0x8, 0x8, 0x8, 0x7}},
        {"2", &sb_peer_and_direct_transport, {0xc, 0xc, 0x3, 0x3}},
        {"1", &sb_direct_transport, {0xe, 0xd, 0xb, 0x7}},
    };
    for (int i = 0; i < SB_LENGTH(cases); i++) {
        unsigned partners = cases[i].partners[sb_world()->rank];
        int neighbours = 3 - __builtin_popcount(partners);
        for (enum sb_transport_choice wanted = SB_TRANSPORT_AUTO; wanted <= SB_PEER; wanted++) {
            struct sb_context world = fresh_world(cases[i].ranks_per_node);
            expect(&world, wanted, cases[i].automatic);
            ON_ALL(mpi.partners == partners && lazy_counts.peers_opened == neighbours);
        }
        struct sb_context world = fresh_world(cases[i].ranks_per_node);
        expect(&world, SB_STAGED, &sb_staged_transport);
        ON_ALL(mpi.partners == partners && lazy_counts.windows == (neighbours > 0));
    }
}

static void a_node_without_a_window_uses_mpi(void **state)
{
    (void)state;
    const unsigned partners[] = {0xc, 0xc, 0xb, 0x7};
    struct sb_context world = fresh_world("2");
    lazy_faults.nothing_is_pinned = world.rank == 3;
    expect(&world, SB_STAGED, &sb_staged_transport);
    ON_ALL(mpi.partners == partners[world.rank]);

    /* With this limit, rank 3 is refused its pages as if /dev/shm were full. The device's memory is
     * a file of 512 KiB, and the window of four ranks has 768. */
    world = fresh_world("4");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){600 * SB_KIB, before.rlim_max});
    const struct sb_transport *chosen = sb_choose_transport(&world, 0, SB_STAGED);
    setrlimit(RLIMIT_FSIZE, &before);
    ON_ALL(chosen && lazy_counts.windows == 0 && mpi.partners == (0xfU & ~(1U << world.rank)));
}

static void a_faulty_transport_is_refused_or_passed_over(void **state)
{
    (void)state;
    for (int nodes = 1; nodes <= 2; nodes++) {
        struct sb_context world = fresh_world(nodes == 1 ? "4" : "2");
        lazy_faults.peers_lose_writes = world.rank == 2;
        expect_refusal(&world, SB_PEER, "transport peer: a test pattern arrived damaged at rank");
        expect(&world, SB_TRANSPORT_AUTO, &sb_staged_transport);

        world = fresh_world(nodes == 1 ? "4" : "2");
        lazy_faults.peers_do_not_open = world.rank == 3;
        expect_refusal(&world, SB_PEER, "transport peer: the ranks cannot open each other's");
        expect(&world, SB_TRANSPORT_AUTO, &sb_staged_transport);
    }
    struct sb_context world = fresh_world("2");
    mpi.calls_to_damage = world.rank == 1;
    expect(&world, SB_PEER, &sb_peer_and_staged_transport);
    mpi.calls_to_damage = world.rank == 1;
    expect_refusal(&world, SB_DIRECT, "transport direct: a test pattern arrived damaged at rank 1");
    mpi.calls_to_damage = world.rank == 3 ? 100 : 0;
    expect_refusal(&world, SB_TRANSPORT_AUTO, "transport auto: a test pattern arrived damaged");
}

static void nccl_is_started_once_or_refused(void **state)
{
    (void)state;
    struct sb_context world = fresh_world("4");
    lazy_faults = (struct lazy_faults){.ranks_share_a_gpu = world.rank == 2};
    expect_refusal(&world, SB_NCCL, "NCCL needs a GPU for each rank, and ranks 0 and 2 share one");
    lazy_faults = (struct lazy_faults){.nccl_is_missing = world.rank == 1};
    expect_refusal(&world, SB_NCCL, "transport nccl: NCCL does not load");
    expect(&world, SB_TRANSPORT_AUTO, &sb_peer_transport);
    ON_ALL(lazy_counts.communicators == 0);

    lazy_faults = (struct lazy_faults){.nccl_flips_a_bit = world.rank == 3};
    expect_refusal(&world, SB_NCCL, "transport nccl: a test pattern arrived damaged at rank 3");
    lazy_faults = (struct lazy_faults){0};
    expect(&world, SB_NCCL, &sb_nccl_transport);
    ON_ALL(lazy_counts.communicators == 1 && mpi.partners == 0);

    struct sb_device_ops ops = *world.device->ops;
    struct sb_device device = *world.device;
    ops.nccl = NULL;
    device.ops = &ops;
    world.device = &device;
    expect_refusal(&world, SB_NCCL, "transport nccl: splitbox was built without NCCL");
}

static struct sb_fft_layout lay_out(const struct sb_context *world, struct sb_fft_choice choice,
                                    int64_t side)
{
    struct sb_fft_request request = {
        .item = {SB_DOUBLE, .dims = 3, .length = {side, 6, 5}, .count = 1, .stride = 1},
        .batch = 1,
        .forward = true,
        .inverse = true,
        .storage = SB_OUT_OF_PLACE,
        .grid = choice.grid,
        .rank = world->rank,
        .buffer_limit = SB_GIB,
    };
    ON_ALL(sb_choose_fft_transports(world, choice.transport, choice.grid, false,
                                    request.transports) == SB_OK);
    struct sb_fft_layout layout = sb_lay_out_fft(&request);
    sb_fit_fft_passes(&layout, world->device, SB_GIB);
    return layout;
}

static void each_exchange_of_pencils_has_its_own_transport(void **state)
{
    (void)state;
    struct sb_context world = fresh_world("2");
    struct sb_fft_layout layout = lay_out(&world, (struct sb_fft_choice){.grid = {2, 2}}, 8);
    ON_ALL(layout.request.transports[SB_ROW] == &sb_peer_transport);
    ON_ALL(layout.request.transports[SB_COLUMN] == &sb_direct_transport);
    assert_string_equal(sb_fft_transports_text(&layout).text, "peer and direct");
}

static void what_mpi_has_seen_is_cached_and_used_again(void **state)
{
    (void)state;
    struct sb_context world = fresh_world("4");
    struct sb_fft_choice direct = {SB_DIRECT, {4, 1}};
    int kept[3];
    for (int round = 0; round < SB_LENGTH(kept); round++) {
        for (int64_t side = 4000; side < 4400; side += 40) {
            struct sb_fft_layout layout = lay_out(&world, direct, side);
            sb_fft_destroy(sb_fft_create(&world, world.device, &layout, NULL));
        }
        kept[round] = lazy_counts.allocations - lazy_counts.releases;
    }
    /* The pattern has a buffer at each end. A plan has one, and its fixed array. */
    ON_ALL(kept[0] >= 4 && kept[0] <= 6 && kept[2] == kept[0]);

    /* Another context takes all but those of a living plan, and then needs none of its own. */
    struct sb_fft_layout layout = lay_out(&world, direct, 4000);
    struct sb_fft *fft = sb_fft_create(&world, world.device, &layout, NULL);
    struct sb_context heir = world;
    heir.cache = &(struct sb_transport_cache){0};
    sb_move_cached_buffers(&heir, &world);
    expect(&heir, SB_DIRECT, &sb_direct_transport);
    sb_release_cache(heir.cache);
    sb_fft_destroy(fft);
    ON_ALL(lazy_counts.allocations - lazy_counts.releases == 2);
}

/* Whether a spike at the origin gives modes that are all 1. */
static bool transforms_a_spike(splitbox_fft *fft)
{
    splitbox_region cells = splitbox_fft_field(fft), modes = splitbox_fft_spectrum(fft);
    float complex *field = sb_allocate(cells.bytes), *spectrum = sb_allocate(modes.bytes);
    field[0] = cells.first[0] == 0 && cells.first[1] == 0;
    bool is_right = splitbox_fft_forward(fft, field, spectrum) == SPLITBOX_OK;
    for (int64_t i = 0; i < sb_product(modes.count, 3); i++)
        is_right &= cabsf(spectrum[i] - 1) < 1e-6;
    free(field);
    free(spectrum);
    return is_right;
}

/* The peers open the test pattern, and later fail to open the plan's arrays. */
static void a_lent_work_area_suffices_if_peer_fails(void **state)
{
    (void)state;
    for (int is_named = 0; is_named <= 1; is_named++) {
        splitbox_context *context;
        splitbox_context_create(sb_world()->all, SPLITBOX_CPU, &context);
        struct sb_device device = *fresh_world("4").device;
        device.error = &context->error;
        context->all.device = &device;
        splitbox_fft_options options = splitbox_fft_defaults(3, (int64_t[]){8, 6, 5});
        options.external_work = true;
        options.transport = is_named ? SPLITBOX_TRANSPORT_PEER : SPLITBOX_TRANSPORT_AUTO;
        splitbox_fft *fft;
        ON_ALL(splitbox_fft_create(context, &options, &fft) == SPLITBOX_OK);
        assert_string_equal(splitbox_fft_transport(fft), "peer");

        int64_t bytes = splitbox_fft_work_bytes(fft);
        void *work = sb_allocate(bytes);
        lazy_faults.peers_do_not_open = sb_world()->rank == 3;
        ON_ALL(splitbox_fft_set_work(fft, work) == (is_named ? SPLITBOX_UNAVAILABLE : SPLITBOX_OK));
        ON_ALL(splitbox_fft_work_bytes(fft) == bytes);
        assert_string_equal(splitbox_fft_transport(fft), is_named ? "peer" : "staged");
        ON_ALL(is_named || transforms_a_spike(fft));
        splitbox_fft_destroy(fft);
        splitbox_context_destroy(context);
        free(work);
        ON_ALL(lazy_counts.allocations == lazy_counts.releases);
    }
}

/* Made-up seconds, so that the right choice is known. */
struct course {
    const struct sb_context *world;
    struct sb_fft_choice fastest;
    enum sb_transport_choice unavailable;
    struct sb_text tried;
};

static double make_up_time(void *caller, struct sb_fft_choice choice)
{
    struct course *course = caller;
    sb_append(&course->tried, "%c%d ", *sb_transport_names[choice.transport], choice.grid.q);
    if (choice.transport == course->unavailable) {
        sb_set_error(sb_error_of(course->world), SB_UNAVAILABLE, "not here");
        return INFINITY;
    }
    return 1 + (choice.transport != course->fastest.transport) +
           (choice.grid.q != course->fastest.grid.q);
}

static void measuring_keeps_the_fastest(void **state)
{
    (void)state;
    const struct {
        int64_t rows;
        bool is_grid_fixed;
        enum sb_transport_choice unavailable;
        struct sb_fft_choice fastest;
        const char *tried;
    } cases[] = {
        {8, false, SB_NCCL, {SB_STAGED, {2, 2}}, "p1 d1 s1 n1 p2 d2 s2 n2 "},
        {8, false, SB_PEER, {SB_NCCL, {4, 1}}, "p1 s1 n1 p2 s2 n2 "},
        {8, true, SB_STAGED, {SB_DIRECT, {4, 1}}, "p1 d1 s1 n1 "},
        {1,
         false,
         SB_NCCL,
         {SB_PEER, {4, 1}},
         "p1 d1 s1 n1 "}, /* Pencils would leave ranks idle. */
    };
    struct sb_context world = fresh_world("4");
    for (int i = 0; i < SB_LENGTH(cases); i++) {
        struct sb_fft_spec item = {.dims = 3, .length = {8, cases[i].rows, cases[i].rows}};
        struct course course = {&world, cases[i].fastest, cases[i].unavailable, {""}};
        struct sb_fft_choice best = sb_measure_fft(
            &world, &(struct sb_fft_candidates){
                        &item, {4, 1}, cases[i].is_grid_fixed, make_up_time, &course});
        assert_string_equal(course.tried.text, cases[i].tried);
        assert_memory_equal(&best, &cases[i].fastest, sizeof best);
        assert_int_equal(sb_error_of(&world)->status, SB_OK);
    }
}

static void all_ranks_get_one_time_for_each_transport(void **state)
{
    (void)state;
    struct sb_context world = fresh_world("2");
    for (enum sb_transport_choice transport = SB_PEER; transport < SB_MEASURE; transport++) {
        struct sb_fft_layout layout = lay_out(&world, (struct sb_fft_choice){transport, {4, 1}}, 9);
        double seconds = sb_time_layout(&world, &layout);
        ON_ALL(seconds == sb_most_of_all(seconds) && seconds > 0 && isfinite(seconds));
    }
}

enum { MOST_RECORDS = 400 };

struct arrivals {
    const struct sb_device *device;
    int64_t records[MOST_RECORDS], count;
};

static void keep_arrivals(void *context, const void *records, int64_t count)
{
    struct arrivals *all = context;
    struct sb_copy copy = {(char *)&all->records[all->count], 0, (char *)records, 0, 8 * count, 1};
    sb_device_transfer(all->device, SB_COMPUTE, copy);
    all->count += count;
}

/* Rank 1 gets many times what a round holds, and rank 3 sends nothing. */
static int64_t records_sent(int from, int to)
{
    return from == 3 ? 0 : to == 1 ? 90 + from : (from + to) % 3;
}

static void records_migrate_in_rounds_by_every_transport(void **state)
{
    (void)state;
    for (enum sb_transport_choice wanted = SB_PEER; wanted < SB_MEASURE; wanted++) {
        struct sb_context world = fresh_world("4");
        const struct sb_transport *transport = sb_choose_transport(&world, 0, wanted);
        struct sb_migration *migration = sb_migration_create(
            &world, &(struct sb_migration_spec){80 + 8 * world.rank, 8, {transport, transport}});
        int64_t records[MOST_RECORDS], counts[4], sent = 0, due = 0, sum = 0;
        for (int other = 0; other < 4; other++) {
            counts[other] = records_sent(world.rank, other);
            for (int64_t i = 0; i < counts[other]; i++)
                records[sent++] = (i * 4 + world.rank) * 4 + other;
            for (int64_t i = 0; i < records_sent(other, world.rank); i++, due++)
                sum += (int64_t)pow((double)((i * 4 + other) * 4 + world.rank), 2);
        }
        char *on_device = sb_device_allocate(world.device, sizeof records);
        sb_device_transfer(world.device, SB_COMPUTE,
                           (struct sb_copy){on_device, 0, (char *)records, 0, 8 * sent, 1});
        struct arrivals all = {world.device};
        sb_migrate(migration, (struct sb_outgoing_records){on_device, 8, counts},
                   (struct sb_arrival){keep_arrivals, &all});
        sb_migration_destroy(migration);
        sb_device_release(world.device, on_device);
        for (int64_t i = 0; i < all.count; i++)
            sum -= all.records[i] * all.records[i];
        ON_ALL(all.count == due && sum == 0 && sb_error_of(&world)->status == SB_OK);
    }
}

static void nothing_to_clean_up(enum sb_exit_status status)
{
    (void)status;
}

int main(void)
{
    sb_world_start(nothing_to_clean_up);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_leaves_a_node_goes_through_mpi),
        cmocka_unit_test(a_node_without_a_window_uses_mpi),
        cmocka_unit_test(a_faulty_transport_is_refused_or_passed_over),
        cmocka_unit_test(nccl_is_started_once_or_refused),
        cmocka_unit_test(each_exchange_of_pencils_has_its_own_transport),
        cmocka_unit_test(what_mpi_has_seen_is_cached_and_used_again),
        cmocka_unit_test(a_lent_work_area_suffices_if_peer_fails),
        cmocka_unit_test(records_migrate_in_rounds_by_every_transport),
        cmocka_unit_test(measuring_keeps_the_fastest),
        cmocka_unit_test(all_ranks_get_one_time_for_each_transport),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sb_world_stop();
    return failures;
}

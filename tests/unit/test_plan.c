/* Plans on a caller's arrays, and halos, on a device whose queues run as late as they may, but for
 * one that may run ahead. Chunks are small, so that every buffer is used again. Runs under mpirun.
 */
#include "tests/unit/test_plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/array/halo.h"
#include "mpi/fft/plan_state.h"
#include "mpi/transport/carriers.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "tests/unit/lazy_device.h"
#include "tests/unit/unit.h"

/* The first three fill any memory, and the last one needs a single node. */
static const struct sb_transport *const transports[] = {
    &sb_direct_transport,          &sb_staged_transport,          &sb_nccl_transport,
    &sb_peer_and_direct_transport, &sb_peer_and_staged_transport, &sb_peer_transport};

int draw(int64_t count)
{
    return (int)(lrand48() % count);
}

/* Returns whether all ranks are on one node. */
static bool draw_nodes(void)
{
    int per_node = 1 + draw(sb_world()->ranks + 1);
    setenv("SPLITBOX_RANKS_PER_NODE", (char[]){(char)('0' + per_node), '\0'}, true);
    return per_node >= sb_world()->ranks;
}

struct sb_context lazy_world(void)
{
    struct sb_context context = sb_world_context(lazy_device(true));
    lazy_device_hurry(draw(SB_QUEUES + 1));
    assert_int_equal(sb_start_nccl(&context), SB_OK);
    /* This rank's node must then do without a window, whatever the other nodes do. */
    lazy_faults.nothing_is_pinned = draw(4 * (int64_t)context.ranks) == context.rank;
    return context;
}

/* The field is a product of one such factor along each axis, and so is its spectrum. */
double complex factor(int axis, int64_t index)
{
    return sin(1.7 * (double)(index * index) + axis) + I * cos(2.3 * (double)index - axis);
}

/* How many axes have been transformed, counted from the first. */
enum stage { CELLS, ALONG_X, MODES = SB_AXES };

static double complex value_at(const struct sb_array *array, const int64_t at[SB_AXES],
                               enum stage stage)
{
    double complex product = 1;
    for (int axis = 0; axis < SB_AXES; axis++) {
        bool is_mode = axis < (int)stage;
        double complex sum = is_mode ? 0 : factor(axis, at[axis]);
        for (int64_t j = 0; is_mode && j < array->shape[axis]; j++)
            sum += factor(axis, j) *
                   cexp(-2 * M_PI * I * (double)(j * at[axis]) / (double)array->shape[axis]);
        product *= sum;
    }
    return product;
}

/* Counts the elements that are wrong. With `fills`, it sets them first. */
static int64_t visit(const struct sb_array *array, enum stage stage, bool fills)
{
    const struct sb_region *region = &array->region;
    int64_t wrong = 0, index[SB_AXES] = {0};
    for (int64_t i = 0; i < sb_region_size(region);
         i++, sb_next_index(index, region->count, SB_AXES)) {
        struct sb_region cell = {{region->first[0] + index[0], region->first[1] + index[1],
                                  region->first[2] + index[2]}};
        double complex right = value_at(array, cell.first, stage);
        for (int64_t item = 0; item < array->batch; item++) {
            double complex *found = (double complex *)(array->data + item * array->distance) +
                                    sb_region_offset(region, &cell);
            if (fills)
                *found = right * (double)(item + 1);
            wrong += !(cabs(*found - right * (double)(item + 1)) < 1e-10);
        }
    }
    return wrong;
}

/* Shares along one axis, dealt from a random rank on, and stored in Fortran's order with gaps. */
static struct sb_array random_slabs(const struct sb_fft_request *request)
{
    struct sb_array array = {.element_bytes = sizeof(double complex), .batch = request->batch};
    sb_field_shape(&request->item, array.shape);
    int ranks = sb_world()->ranks, cut = draw(SB_AXES),
        place = (sb_world()->rank + draw(ranks)) % ranks;
    int64_t stride = 1;
    for (int axis = 0; axis < SB_AXES; axis++) {
        struct sb_range share = axis == cut ? sb_share(array.shape[axis], place, ranks)
                                            : (struct sb_range){0, array.shape[axis]};
        array.region.first[axis] = share.first;
        array.region.count[axis] = share.count;
        array.region.stride[axis] = stride;
        stride *= share.count + 1;
    }
    array.distance = stride * array.element_bytes;
    return array;
}

struct sb_fft_request random_request(void)
{
    int ranks = sb_world()->ranks;
    struct sb_fft_request request = {
        .item = {SB_DOUBLE, .dims = 3 - draw(5) / 2, .count = 1, .stride = 1},
        .forward = true,
        .inverse = true,
        .rank = sb_world()->rank,
    };
    for (int axis = 0; axis < request.item.dims; axis++)
        request.item.length[axis] = 1 + draw(axis == 0 ? 24 : 8);
    if (request.item.dims == 1)
        request.item.length[0] *= 1 + draw(8);
    request.batch = 1 + draw(4) / 3;
    request.storage = draw(2) ? SB_IN_PLACE : SB_OUT_OF_PLACE;
    request.split = draw(2);
    request.buffer_limit = 256 << draw(6);
    int columns = request.item.dims == 3 ? 1 + draw(ranks) : 1;
    request.grid = ranks % columns ? (struct sb_process_grid){ranks, 1}
                                   : (struct sb_process_grid){ranks / columns, columns};
    int choices = SB_LENGTH(transports) - !draw_nodes();
    for (enum sb_group group = 0; group < SB_GROUPS; group++)
        request.transports[group] = transports[draw(choices)];
    if (draw(3) == 0)
        request.field = random_slabs(&request);
    if (draw(3) == 0)
        request.spectrum = random_slabs(&request);
    return request;
}

static int64_t check_plan(const struct sb_fft_request *request)
{
    struct sb_context context = lazy_world();
    const struct sb_device *device = context.device;
    /* Pointwise kernels run at once, as if they were in the queue that is hurried. */
    if (request->item.dims == 1 && request->split)
        lazy_device_hurry(SB_COMPUTE);
    struct sb_fft_layout layout = sb_lay_out_fft(request);
    sb_fit_fft_passes(&layout, device, SB_GIB);
    void *work = draw(2) ? sb_allocate(sb_fft_work_bytes(&layout)) : NULL;
    struct sb_fft *fft = sb_fft_create(&context, device, &layout, work);
    assert_non_null(fft);

    struct sb_array field = layout.field.array, modes = layout.spectrum.array;
    int64_t bytes = request->batch * sb_max(field.distance, modes.distance);
    bool is_apart = request->storage == SB_OUT_OF_PLACE;
    char *buffers = field.data = sb_allocate(2 * bytes);
    modes.data = buffers + (is_apart ? bytes : 0);
    visit(&field, CELLS, true);
    sb_fft_run(fft, SB_FORWARD, field.data, modes.data, 1);
    sb_device_host_wait(device, sb_device_mark(device, SB_COMPUTE));
    int64_t wrong = visit(&modes, MODES, false) + (is_apart ? visit(&field, CELLS, false) : 0);

    if (is_apart)
        memset(field.data, 0, bytes);
    sb_fft_run(fft, SB_INVERSE, field.data, modes.data,
               1 / (double)sb_product(field.shape, SB_AXES));
    sb_device_host_wait(device, sb_device_mark(device, SB_COMPUTE));
    wrong += visit(&field, CELLS, false);
    sb_fft_destroy(fft);
    free(buffers);
    free(work);
    return wrong;
}

static void random_plans(void **state)
{
    (void)state;
    int routed[2] = {0};
    for (int trial = 0; trial < 300; trial++) {
        struct sb_fft_request request = random_request();
        assert_true(sb_true_on_all(check_plan(&request) == 0));
        routed[request.item.dims == 1] += lazy_counts.routed_passes > 0;
    }
    assert_true((routed[0] > 10 && routed[1] > 0) || sb_world()->ranks == 1);
}

struct moved_modes {
    char *stored;
    int64_t bytes;
};

static void move_modes(const struct sb_device *device, const struct sb_mode_step *step,
                       struct sb_grid modes)
{
    const struct moved_modes *moved = step->arguments;
    struct sb_copy copy = {moved->stored, 0, modes.data, 0, moved->bytes, 1};
    if (moved->bytes > 0)
        sb_device_transfer(device, SB_COMPUTE, step->reads ? copy : sb_reversed(copy));
}

/* One plan takes several fields in a row, with no wait between them. They differ by a factor. */
static int64_t check_along_x(const struct sb_fft_request *request)
{
    enum { FIELDS = 3 };
    struct sb_context context = lazy_world();
    const struct sb_device *device = context.device;
    struct sb_fft_layout layout = sb_lay_out_fft(request);
    sb_fit_fft_passes(&layout, device, SB_GIB);
    struct sb_fft *fft = sb_fft_create(&context, device, &layout, NULL);
    assert_non_null(fft);

    struct sb_array arrays[] = {layout.field.array, layout.spectrum.array};
    for (int i = 0; i < SB_LENGTH(arrays); i++) {
        arrays[i].batch = FIELDS;
        arrays[i].data = sb_allocate(FIELDS * arrays[i].distance);
    }
    struct sb_array *fields = &arrays[0], *spectra = &arrays[1];
    const int64_t *count = spectra->region.count;
    struct sb_grid modes = {.items = 1, .count = {(int)count[0], (int)count[1], (int)count[2]}};
    int64_t wrong = visit(fields, CELLS, true);
    for (enum sb_direction direction = SB_FORWARD; direction <= SB_INVERSE; direction++) {
        for (int i = 0; i < FIELDS; i++) {
            struct moved_modes moved = {spectra->data + i * spectra->distance, spectra->distance};
            struct sb_mode_step step = {direction == SB_FORWARD, direction == SB_INVERSE, SB_DOUBLE,
                                        &moved, move_modes};
            sb_fft_lend_field(fft, fields->data + i * fields->distance);
            modes.data = sb_fft_spectrum(fft).data;
            sb_fft_run_with_step(fft, &step, modes);
        }
        sb_device_host_wait(device, sb_device_mark(device, SB_COMPUTE));
        if (direction == SB_FORWARD) {
            wrong += visit(spectra, ALONG_X, false);
            memset(fields->data, 0xff, FIELDS * fields->distance);
        }
    }
    for (int64_t i = 0; i < FIELDS * fields->distance / (int64_t)sizeof(double); i++)
        ((double *)fields->data)[i] /= (double)count[0];
    wrong += visit(fields, CELLS, false);
    sb_fft_destroy(fft);
    free(fields->data);
    free(spectra->data);
    return wrong;
}

static void lent_fields_along_x(void **state)
{
    (void)state;
    for (int trial = 0; trial < 100; trial++) {
        struct sb_fft_request request = random_request();
        while (request.item.dims < 3)
            request = random_request();
        request.field = request.spectrum = (struct sb_array){0};
        request.storage = SB_RESIDENT;
        request.batch = 1;
        request.split = request.is_along_x = true;
        assert_true(sb_true_on_all(check_along_x(&request) == 0));
    }
}

/* The caller's field is cut along z and the plan's along x, so a chunk is all for one rank. If all
 * ranks began with the same planes, that rank would be the only one to receive. */
static void all_ranks_receive_at_once(void **state)
{
    (void)state;
    int ranks = sb_world()->ranks, rank = sb_world()->rank;
    const struct sb_range x = {0, 2 * (int64_t)ranks}, y = {0, 2}, z = {rank, 1};
    struct sb_fft_request request = {
        .item = {SB_DOUBLE, .dims = 3, .length = {x.count, y.count, ranks}, .count = 1,
                 .stride = 1},
        .batch = 1,
        .storage = SB_OUT_OF_PLACE,
        .field = {{x.count, y.count, ranks},
                  sizeof(double complex),
                  sb_dense_region(x, y, z),
                  .batch = 1},
        .grid = {ranks, 1},
        .rank = rank,
        .transports = {&sb_direct_transport, &sb_direct_transport, &sb_direct_transport},
    };
    struct sb_context context = sb_world_context(lazy_device(true));
    struct sb_fft_layout layout = sb_lay_out_fft(&request);
    struct sb_fft *fft = sb_fft_create(&context, context.device, &layout, NULL);
    const struct sb_redistribution *move = fft->steps[0].move;
    assert_int_equal(move->chunks, x.count);
    bool is_even = true;
    for (int64_t chunk = 0; chunk < move->chunks; chunk++) {
        int senders = 0;
        for (int other = 0; other < ranks; other++)
            senders += sb_piece_between(move, chunk, other, rank).bytes > 0;
        is_even &= senders == 1;
    }
    sb_fft_destroy(fft);
    assert_true(sb_true_on_all(is_even));
}

/* `held` has its shape, its element and its batch, and gets the rest. */
static void check_halos(struct sb_array held, const struct sb_region *own,
                        const int64_t widths[SB_AXES], const struct sb_transport *transport)
{
    struct sb_range ranges[SB_AXES];
    for (int axis = 0; axis < SB_AXES; axis++) {
        int64_t first = sb_max(0, own->first[axis] - widths[axis]);
        int64_t end = sb_min(held.shape[axis], own->first[axis] + own->count[axis] + widths[axis]);
        ranges[axis] = (struct sb_range){first, end - first};
    }
    held.region = sb_dense_region(ranges[0], ranges[1], ranges[2]);
    held.distance = (sb_region_size(&held.region) + 1) * held.element_bytes;
    held.data = sb_allocate(held.batch * held.distance);
    struct sb_array interior = sb_array_part(held, own);
    visit(&interior, CELLS, true);

    struct sb_context context = lazy_world();
    struct sb_redistribution *halo = sb_halo_create(&context, &held, own, transport);
    sb_halo_exchange(halo);
    sb_device_finish(context.device);
    sb_redistribution_destroy(halo);
    assert_true(sb_true_on_all(visit(&held, CELLS, false) == 0));
    free(held.data);
}

static void halos_of_any_width(void **state)
{
    (void)state;
    for (int trial = 0; trial < 40; trial++) {
        struct sb_fft_request request = random_request();
        struct sb_region own = sb_pencil_of(&request.item, request.grid, request.rank, SB_ALONG_Z);
        struct sb_array held = {.element_bytes = sizeof(double complex), .batch = request.batch};
        sb_field_shape(&request.item, held.shape);
        int64_t widths[SB_AXES];
        for (int axis = 0; axis < SB_AXES; axis++)
            widths[axis] = draw(9);
        check_halos(held, &own, widths, transports[trial % 3]);
    }
}

/* Each piece is several sheets, all large enough to be left to a copy engine. */
static void halos_of_many_sheets(void **state)
{
    (void)state;
    const int64_t rows = 512, width = 32;
    struct sb_array held = {
        {1, rows, width * sb_world()->ranks}, sizeof(double complex), .batch = 2};
    struct sb_region own = {{0, 0, width * sb_world()->rank}, {1, rows, width}};
    check_halos(held, &own, (int64_t[]){0, 0, width}, &sb_staged_transport);
}

static void nothing_to_clean_up(enum sb_exit_status status)
{
    (void)status;
}

int main(void)
{
    sb_world_start(nothing_to_clean_up);
    srand48(11);
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_plans),
                                       cmocka_unit_test(all_ranks_receive_at_once),
                                       cmocka_unit_test(random_bands),
                                       cmocka_unit_test(only_the_band_is_transformed_and_sent),
                                       cmocka_unit_test(halos_of_any_width),
                                       cmocka_unit_test(halos_of_many_sheets),
                                       cmocka_unit_test(lent_fields_along_x)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sb_world_stop();
    return failures;
}

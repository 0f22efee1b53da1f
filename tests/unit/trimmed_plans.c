/* The part of test_plan.c that gives its plans a band. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/arena.h"
#include "mpi/fft/plan_state.h"
#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "tests/unit/lazy_device.h"
#include "tests/unit/test_plan.h"
#include "tests/unit/unit.h"

enum { LONGEST_AXIS = 24 };

/* A product of one factor along each axis. */
struct product {
    int64_t count[SB_AXES];
    double complex factors[SB_AXES][LONGEST_AXIS];
};

/* A field, its modes within the band, and the field that those give back. */
struct reference {
    int64_t length[SB_AXES];
    struct product field, modes, filtered;
};

static void sum_axis(struct reference *right, int axis, int64_t band, bool is_real)
{
    int64_t length = right->length[axis];
    bool is_halved = is_real && axis == 2;
    right->filtered.count[axis] = length;
    right->modes.count[axis] = is_halved ? band / 2 + 1 : band;
    for (int64_t j = 0; j < length; j++)
        right->field.factors[axis][j] = is_real ? creal(factor(axis, j + 1)) : factor(axis, j);
    for (int64_t k = 0; k < right->modes.count[axis]; k++) {
        double complex turn = 2 * M_PI * I * (double)(2 * k > band ? k - band : k) / (double)length;
        double complex *mode = &right->modes.factors[axis][k];
        for (int64_t j = 0; j < length; j++)
            *mode += right->field.factors[axis][j] * cexp(-turn * (double)j);
        double twins = is_halved && k > 0 && 2 * k < length ? 2 : 1;
        for (int64_t j = 0; j < length; j++)
            right->filtered.factors[axis][j] += twins * *mode * cexp(turn * (double)j);
    }
}

/* Gives the request a random band. */
static struct reference trim_at_random(struct sb_fft_request *request)
{
    struct reference right = {0};
    sb_field_shape(&request->item, right.length);
    for (int axis = 0; axis < SB_AXES; axis++) {
        int64_t length = right.length[axis], band = draw(2) ? 1 + draw(length) : 0;
        request->band[sb_min(axis, request->item.dims - 1)] = band;
        right.field.count[axis] = length;
        sum_axis(&right, axis, band ? band : length, request->item.real);
    }
    return right;
}

/* Counts the numbers that are wrong. With `fills`, it sets them first. A real array has the real
 * part of the product. */
static int64_t compare(struct sb_array array, const struct product *right, double scale, bool fills)
{
    const struct sb_region *region = &array.region;
    int parts = (int)(array.element_bytes / (int64_t)sizeof(double));
    int64_t wrong = memcmp(array.shape, right->count, sizeof array.shape) != 0, at[SB_AXES] = {0};
    for (int64_t i = 0; i < sb_region_size(region);
         i++, sb_next_index(at, region->count, SB_AXES)) {
        double complex value = scale;
        char *cell = array.data;
        for (int axis = 0; axis < SB_AXES; axis++) {
            value *= right->factors[axis][region->first[axis] + at[axis]];
            cell += at[axis] * region->stride[axis] * array.element_bytes;
        }
        for (int64_t item = 0; item < array.batch; item++) {
            for (int part = 0; part < parts; part++) {
                double *found = (double *)(cell + item * array.distance) + part;
                double number = (part ? cimag(value) : creal(value)) * (double)(item + 1);
                if (fills)
                    *found = number;
                wrong += !(fabs(*found - number) < 1e-10);
            }
        }
    }
    return wrong;
}

static int64_t sent_bytes;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they differ among MPIs */
int MPI_Alltoallv(const void *from, const int counts[], const int offsets[], MPI_Datatype unit,
                  void *to, const int to_counts[], const int to_offsets[], MPI_Datatype to_unit,
                  MPI_Comm comm)
{
    int ranks, bytes;
    MPI_Comm_size(comm, &ranks);
    MPI_Type_size(unit, &bytes);
    for (int rank = 0; rank < ranks; rank++)
        sent_bytes += (int64_t)counts[rank] * bytes;
    return PMPI_Alltoallv(from, counts, offsets, unit, to, to_counts, to_offsets, to_unit, comm);
}

/* Each direction starts with NaN in all memory but the held part of its input. */
static int64_t check_trimmed(const struct sb_fft_request *request, const struct reference *right)
{
    struct sb_context context = lazy_world();
    const struct sb_device *device = context.device;
    if (request->paged)
        context = sb_world_context(&sb_cpu);
    /* Scaling, and the start of a real inverse, are pointwise kernels, which run at once. */
    double scale = draw(3) || request->paged ? 1 : 0.25;
    if (request->item.real || scale != 1)
        lazy_device_hurry(SB_COMPUTE);
    struct sb_fft_layout layout = sb_lay_out_fft(request);
    sb_fit_fft_passes(&layout, device, request->paged ? 1024 << draw(8) : SB_GIB);
    struct sb_fft *fft = sb_fft_create(&context, device, &layout, NULL);
    assert_non_null(fft);

    struct sb_array arrays[] = {sb_fft_field(fft), sb_fft_spectrum(fft)};
    int64_t bytes = request->batch * sb_max(arrays[0].distance, arrays[1].distance), wrong = 0;
    char *buffers = sb_allocate(2 * sb_aligned(bytes));
    for (int i = 0; i < 2 && request->storage != SB_RESIDENT; i++)
        arrays[i].data =
            buffers + (request->storage == SB_OUT_OF_PLACE ? i * sb_aligned(bytes) : 0);
    const struct product *stages[] = {&right->field, &right->modes, &right->filtered};
    sent_bytes = 0;
    for (enum sb_direction direction = SB_FORWARD; direction <= SB_INVERSE; direction++) {
        memset(buffers, 0xff, 2 * sb_aligned(bytes));
        for (enum sb_place place = 0; place < SB_ZEROS; place++) {
            if (fft->places[place])
                memset(fft->places[place], 0xff, layout.place_bytes[place]);
        }
        compare(arrays[direction], stages[direction], 1, true);
        sb_fft_run(fft, direction, arrays[0].data, arrays[1].data, scale);
        sb_device_host_wait(device, sb_device_mark(device, SB_COMPUTE));
        wrong += compare(arrays[1 - direction], stages[direction + 1], scale, false);
    }
    sb_fft_destroy(fft);
    free(buffers);
    return wrong;
}

static struct sb_fft_request random_box(void)
{
    struct sb_fft_request request = random_request();
    while (request.item.dims == 1)
        request = random_request();
    request.field = request.spectrum = (struct sb_array){0};
    request.item.real = draw(2);
    request.on_host = draw(2);
    request.storage = draw(2) ? SB_RESIDENT : request.storage;
    return request;
}

void random_bands(void **state)
{
    (void)state;
    for (int trial = 0; trial < 150; trial++) {
        struct sb_fft_request request = random_box();
        struct reference right = trim_at_random(&request);
        assert_true(sb_true_on_all(check_trimmed(&request, &right) == 0));
    }
}

/* The complex numbers in all lines that the ranks transform. */
static int64_t transformed_points(const struct sb_fft_request *request)
{
    struct sb_fft_layout layout = sb_lay_out_fft(request);
    int64_t bytes = 0;
    for (struct sb_fft_step *step = layout.steps; step < layout.steps + layout.step_count; step++) {
        for (struct sb_pass_layout *pass = step->passes; pass < step->passes + step->pass_count;
             pass++)
            bytes += step->planes * pass->per_plane * pass->fft.dims * sb_fft_bytes(&pass->fft);
    }
    struct sb_context world = sb_world_context(&sb_cpu);
    sb_context_reduce(&world, &bytes, 1, MPI_SUM);
    return bytes / (int64_t)sizeof(double complex);
}

void only_the_band_is_transformed_and_sent(void **state)
{
    (void)state;
    for (int trial = 0; trial < 50; trial++) {
        struct sb_fft_request request = random_box();
        request.storage = SB_RESIDENT;
        request.batch = 1;
        request.on_host = true;
        request.paged = draw(2);
        for (enum sb_group group = 0; group < SB_GROUPS; group++)
            request.transports[group] = &sb_direct_transport;
        struct reference right = trim_at_random(&request);
        const int64_t *cells = right.field.count, *modes = right.modes.count, *whole = right.length;
        bool has_y = request.item.dims == 3;
        int64_t points = cells[0] * cells[1] * sb_fft_row(&request.item) +
                         has_y * cells[0] * whole[1] * modes[2] + whole[0] * modes[1] * modes[2];

        /* What a rank holds after the first transpose, or the second, and has not held before. */
        struct sb_process_grid grid = request.grid;
        int p = request.rank / grid.q, q = request.rank % grid.q;
        int64_t x = sb_share(cells[0], p, grid.p).count, y = sb_share(cells[1], q, grid.q).count;
        int64_t ky = has_y ? sb_share(modes[1], p, grid.p).count : 1,
                kz = sb_share(modes[2], has_y ? q : p, has_y ? grid.q : grid.p).count;
        int64_t arriving = x * (cells[1] - y) * kz + (cells[0] - x) * ky * kz;
        int64_t leaving = x * y * (modes[2] - kz) + x * (modes[1] - ky) * kz;

        bool is_right = check_trimmed(&request, &right) == 0;
        is_right &= sent_bytes == (arriving + leaving) * (int64_t)sizeof(double complex);
        assert_true(sb_true_on_all(transformed_points(&request) == points && is_right));
    }
}

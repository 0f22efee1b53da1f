/* The paths that only a device with its own memory and queues takes: paging, staging and overlap.
 * Runs under mpirun; the reference is the definition of the transform. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/run/array/boxes.h"
#include "src/run/array/plan.h"
#include "tests/unit/lazy_device.h"
#include "tests/unit/unit.h"

/* [items][length...], with leading 1s up to three lengths. */
struct array {
    int64_t items, length[3], size;
    double complex *values;
};

static struct array random_field(const struct sb_problem *problem)
{
    struct array field = {problem->items, {1, 1, 1}, problem->items, NULL};
    for (int axis = 0; axis < problem->dims; axis++)
        field.size *= field.length[3 - problem->dims + axis] = problem->length[axis];
    field.values = sb_allocate(field.size * (int64_t)sizeof *field.values);
    for (int64_t i = 0; i < field.size; i++)
        field.values[i] = drand48() - 0.5 + (problem->real ? 0 : drand48() - 0.5) * I;
    return field;
}

static void transform_axis(struct array *array, int64_t length, int64_t stride)
{
    double complex *modes = sb_allocate(array->size * (int64_t)sizeof *modes);
    double complex *roots = sb_allocate(length * (int64_t)sizeof *roots);
    for (int64_t j = 0; j < length; j++)
        roots[j] = cexp(-2 * M_PI * I * (double)j / (double)length);
    for (int64_t i = 0; i < array->size; i++) {
        int64_t k = i / stride % length;
        for (int64_t j = 0; j < length; j++)
            modes[i] += array->values[i + (j - k) * stride] * roots[j * k % length];
    }
    free(roots);
    free(array->values);
    array->values = modes;
}

static struct array spectrum_of(struct array field)
{
    struct array spectrum = field;
    spectrum.values = sb_allocate(field.size * (int64_t)sizeof *field.values);
    for (int64_t i = 0; i < field.size; i++)
        spectrum.values[i] = field.values[i];
    transform_axis(&spectrum, field.length[2], 1);
    transform_axis(&spectrum, field.length[1], field.length[2]);
    transform_axis(&spectrum, field.length[0], field.length[1] * field.length[2]);
    return spectrum;
}

static void load(struct sb_box *box, const struct array *field, bool is_complex)
{
    struct sb_transfer transfer =
        sb_begin_box_load(box, (struct sb_number){SB_DOUBLE, is_complex}, field->length[2]);
    for (struct sb_block block; sb_transfer_next(&transfer, &block);) {
        for (int64_t i = 0; i < block.elements.count; i++) {
            double complex value = field->values[block.elements.first + i];
            if (is_complex)
                ((double complex *)block.data)[i] = value;
            else
                ((double *)block.data)[i] = creal(value);
        }
    }
}

/* How many elements equal those of `right`, which is cut to `row` on its last axis. */
static int64_t count_right(struct sb_box *box, const struct array *right, bool is_complex,
                           int64_t row)
{
    int64_t count = 0;
    struct sb_transfer transfer =
        sb_begin_box_store(box, (struct sb_number){SB_DOUBLE, is_complex}, row);
    for (struct sb_block block; sb_transfer_next(&transfer, &block);) {
        for (int64_t i = 0, at = block.elements.first; i < block.elements.count; i++, at++) {
            double complex found =
                is_complex ? ((double complex *)block.data)[i] : ((double *)block.data)[i];
            count += cabs(found - right->values[at / row * right->length[2] + at % row]) < 1e-12;
        }
    }
    return count;
}

static struct sb_resources lazy_resources(const struct sb_problem *problem,
                                          const struct sb_transport *transport, int columns,
                                          int64_t device_bytes)
{
    int dims = sb_describe_item(problem, 1, NULL).dims;
    /* Pointwise kernels, such as a line's twiddles, do not wait for this device's queues. */
    struct sb_resources resources = {lazy_device(!problem->real && dims > 1),
                                     sb_world()->rank,
                                     sb_world()->ranks,
                                     device_bytes,
                                     SB_GIB,
                                     .grid = {sb_world()->ranks, 1},
                                     .transports = {transport, transport, transport}};
    if (dims == 3)
        resources.grid = (struct sb_process_grid){sb_world()->ranks / columns, columns};
    return resources;
}

static struct sb_layout check_round_trip(struct sb_problem problem,
                                         const struct sb_transport *transport, int columns,
                                         int64_t device_bytes)
{
    problem.precision = SB_DOUBLE;
    problem.forward = problem.inverse = true;
    struct sb_resources resources = lazy_resources(&problem, transport, columns, device_bytes);
    struct sb_plan plan = sb_make_plan(&(struct sb_demand){1, {problem}}, &resources);
    struct sb_layout layout = plan.layouts[0];
    /* Small blocks, so that their buffers are used again and again. */
    layout.block_bytes = sb_min(layout.block_bytes, 160);

    struct array field = random_field(&problem), spectrum = spectrum_of(field);
    int64_t row = sb_fft_row(&layout.item), right[2] = {0, 0};
    if (!problem.real)
        row = field.length[2];
    struct sb_box *box = sb_box_create(resources.device, &layout);
    while (sb_box_next_round(box)) {
        load(box, &field, !problem.real);
        sb_box_forward(box);
        sb_box_to_natural(box);
        right[0] += count_right(box, &spectrum, true, row);
        sb_box_to_transposed(box);
        sb_box_inverse(box);
        sb_box_scale(box, (double)field.items / (double)field.size);
        right[1] += count_right(box, &field, !problem.real, field.length[2]);
    }
    sb_box_destroy(box);
    free(field.values);
    free(spectrum.values);

    MPI_Allreduce(MPI_IN_PLACE, right, 2, MPI_INT64_T, MPI_SUM, sb_world()->all);
    assert_int_equal(right[0], field.size / field.length[2] * row);
    assert_int_equal(right[1], field.size);
    /* The plan does not leave a rank's own piece out of the exchange's buffers. */
    int64_t spare = plan.device_bytes - lazy_device_peak_bytes();
    assert_true(sb_true_on_all(spare >= 0 && spare <= layout.fft.buffers.device));
    assert_true(sb_true_on_all(plan.device_bytes <= device_bytes));
    return layout;
}

static const struct sb_transport *const transports[] = {&sb_direct_transport, &sb_staged_transport,
                                                        &sb_peer_transport};

/* Slabs, a grid of one row, and on four ranks a square one. */
static int columns_of(int choice)
{
    int ranks = sb_world()->ranks;
    return (int[]){1, ranks, ranks == 4 ? 2 : 1}[choice % 3];
}

static void chunks_overlap_in_every_transport(void **state)
{
    (void)state;
    struct sb_problem problem = {.dims = 3, .length = {61, 7, 6}, .items = 1};
    int ranks = sb_world()->ranks;
    for (int i = 0; i < 9; i++) {
        struct sb_layout layout =
            check_round_trip(problem, transports[i / 3], columns_of(i), 30000 + 120000 / ranks);
        const struct sb_fft_step *first = &layout.fft.steps[0];
        assert_false(layout.fft.request.paged);
        assert_true(ranks == 1 || first->planes > 2 * first->chunk);
    }
}

static void slabs_and_pencils_are_paged_by_plane_or_by_axis(void **state)
{
    (void)state;
    for (int real = 0; real <= 1; real++) {
        struct sb_problem tall = {.real = real, .dims = 3, .length = {40, 6, 10}, .items = 1};
        struct sb_fft_request request =
            check_round_trip(tall, &sb_staged_transport, 1, 4000).fft.request;
        assert_true(request.paged && !request.by_axis);

        struct sb_problem wide = {.real = real, .dims = 3, .length = {6, 21, 20}, .items = 2};
        for (int i = 0; i < 3; i++) {
            request = check_round_trip(wide, &sb_staged_transport, columns_of(i), 3000).fft.request;
            assert_true(request.paged && (request.by_axis || request.grid.q > 1));
        }
    }
}

/* Rank 0 would need more than this memory for a whole line, so it is split, and paged if need be.
 */
static void lines_are_split_and_paged(void **state)
{
    (void)state;
    const int64_t lengths[] = {256, 251, 2 * 127, 225};
    int paged = 0;
    for (int i = 0; i < 4 * SB_LENGTH(lengths); i++) {
        struct sb_problem problem = {
            .real = i % 2, .dims = 1, .length = {lengths[i / 4]}, .items = 1 + i % 3 / 2};
        struct sb_layout layout =
            check_round_trip(problem, transports[i % 3], 1, i % 4 < 2 ? 3000 : 5500);
        assert_true(sb_is_split_line(&layout.fft));
        paged += layout.fft.request.paged;
    }
    assert_true(paged > 0);
}

static void random_problems(void **state)
{
    (void)state;
    for (int trial = 0; trial < 200; trial++) {
        struct sb_problem problem = {.real = trial % 2, .dims = 1 + trial % 3};
        problem.items = lrand48() % 2 ? 1 : 1 + lrand48() % 9;
        for (int axis = 0; axis < problem.dims; axis++)
            problem.length[axis] = 1 + lrand48() % 12;
        const struct sb_transport *transport = transports[lrand48() % 3];
        int columns = columns_of((int)(lrand48() % 3));
        check_round_trip(problem, transport, columns, SB_KIB << lrand48() % 8);
    }
}

/* What a step that checks the modes knows, and what it finds. */
struct inspection {
    const struct array *spectrum;
    int64_t first_item, *right;
};

/* Counts the modes that are right if the step reads, and sets them if it writes. What it sets is
 * scaled so that the inverse gives the field. */
static void inspect_modes(const struct sb_device *device, const struct sb_mode_step *step,
                          struct sb_grid modes)
{
    const struct inspection *given = step->arguments;
    const int64_t counts[] = {modes.items, modes.count[0], modes.count[1], modes.count[2]};
    int64_t at[4] = {0}, cells = given->spectrum->size / given->spectrum->items;
    sb_device_host_wait(device, sb_device_mark(device, SB_COMPUTE));
    for (int64_t i = 0; i < sb_product(counts, 4); i++, sb_next_index(at, counts, 4)) {
        int64_t index = given->first_item + at[0];
        for (int axis = 0; axis < 3; axis++)
            index = index * modes.length[axis] + modes.first[axis] + at[1 + axis];
        double complex right = given->spectrum->values[index];
        double complex *mode =
            (double complex *)modes.data +
            sb_grid_index(&modes, at[0] * counts[1] + at[1], (int)at[2], (int)at[3]);
        *given->right += step->reads && cabs(*mode - right) < 1e-12;
        if (step->writes)
            *mode = right / (double)cells;
    }
}

static void check_step(struct sb_problem problem, const struct sb_resources *resources)
{
    struct sb_plan plan = sb_make_plan(&(struct sb_demand){1, {problem}}, resources);
    const struct sb_layout *layout = &plan.layouts[0];
    struct array field = random_field(&problem), spectrum = spectrum_of(field);
    int64_t right[2] = {0, 0}, row = field.length[2];
    struct inspection inspection = {&spectrum, layout->own_items.first, &right[0]};
    struct sb_box *box = sb_box_create(resources->device, layout);
    while (sb_box_next_round(box)) {
        if (problem.forward)
            load(box, &field, !problem.real);
        sb_box_run_with_step(box, (struct sb_mode_step){problem.forward, problem.inverse, SB_DOUBLE,
                                                        &inspection, inspect_modes});
        if (problem.inverse)
            right[1] += count_right(box, &field, !problem.real, row);
        inspection.first_item += sb_box_modes(box).items;
    }
    sb_box_destroy(box);
    free(field.values);
    free(spectrum.values);

    MPI_Allreduce(MPI_IN_PLACE, right, 2, MPI_INT64_T, MPI_SUM, sb_world()->all);
    assert_int_equal(right[0], problem.forward * field.size / row * sb_fft_row(&layout->item));
    assert_int_equal(right[1], problem.inverse * field.size);
}

/* The device fuses a step only at some lengths, and never in a line or in a box that is paged. */
static void steps_see_every_mode_fused_or_not(void **state)
{
    (void)state;
    enum { TRIALS = 150, KINDS = 3 };
    int fused[KINDS] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        int kind = trial % KINDS;
        struct sb_problem problem = {SB_DOUBLE, .real = trial % 2, .forward = kind != 0,
                                     .inverse = kind != 1};
        problem.dims = 3 - (int)(lrand48() % 5) / 2;
        problem.items = lrand48() % 2 ? 1 : 1 + lrand48() % 9;
        for (int axis = 0; axis < problem.dims; axis++)
            problem.length[axis] = 2 - problem.real + lrand48() % 12;
        const struct sb_transport *transport = transports[lrand48() % 3];
        int columns = columns_of((int)(lrand48() % 3));
        struct sb_resources resources =
            lazy_resources(&problem, transport, columns, SB_KIB << lrand48() % 9);
        check_step(problem, &resources);
        fused[kind] += !sb_true_on_all(lazy_counts.fused_steps == 0);
    }
    for (int kind = 0; kind < KINDS; kind++)
        assert_in_range(fused[kind], 10, TRIALS / KINDS - 10);
}

static void nothing_to_clean_up(enum sb_exit_status status)
{
    (void)status;
}

int main(void)
{
    sb_world_start(nothing_to_clean_up);
    srand48(7);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_overlap_in_every_transport),
        cmocka_unit_test(slabs_and_pencils_are_paged_by_plane_or_by_axis),
        cmocka_unit_test(lines_are_split_and_paged),
        cmocka_unit_test(random_problems),
        cmocka_unit_test(steps_see_every_mode_fused_or_not),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sb_world_stop();
    return failures;
}

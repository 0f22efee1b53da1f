/* A field is multiplied by a vector of weights along each axis, and summed. That number depends on
 * every cell, and it also follows from the modes and the spectra of the weights. Each vector is a
 * sum of a few waves. So for a whole ratio only their aliases count, and for any other all modes.
 */
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/bench/drawn.h"
#include "src/bench/projection.h"
#include "src/bench/separable.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/commands/ics/ics.h"
#include "src/commands/shared/universe.h"
#include "src/run/array/boxes.h"

enum { WAVES = 16, MODES_BETWEEN_SAMPLES = 97 };

/* The fields come from four densities: the drawn one and the source of the second order, each as
 * it is and smoothed. Each gives four sums: its own, and its displacements'. */
enum origin { HIRES, LOWRES, HIRES_SOURCE, LOWRES_SOURCE, ORIGINS };
enum { PARTS = 4 };

struct expectation {
    bool is_known;
    double sums[PARTS], squares[PARTS]; /* Of the terms. */
};

struct checker {
    struct sb_job *job;
    struct sb_bench *bench;
    const struct sb_ics_recipe *recipe;
    struct sb_ics *ics;
    struct sb_fine_table plain, filtered, window;
    struct expectation expected[ORIGINS];
    const struct sb_device *home;
    bool sent_to_file;
};

/* The weights of the cells along one axis. */
struct probe {
    double complex *weights;
    double norm;
    double complex *gains; /* What each high-resolution mode adds to the weighted sum. */
};

static struct probe make_probe(int axis, int64_t cells, int64_t hires)
{
    struct probe probe = {sb_allocate(cells * (int64_t)sizeof *probe.weights),
                          .gains = sb_allocate(hires * (int64_t)sizeof *probe.gains)};
    /* The first wave is constant, and the others are spread up to the Nyquist frequency. */
    for (int64_t wave = 0; wave <= WAVES; wave++) {
        double place = (double)wave - (1 + sb_random_at(axis, 2 * wave)) / 2;
        int64_t index = (int64_t)(fmax(place, 0) / WAVES * (double)(cells + 1) / 2);
        double phase = sb_random_at(axis, 2 * wave + 1);
        for (int64_t i = 0; i < cells; i++)
            probe.weights[i] += cos(2 * M_PI * (double)(index * i % cells) / (double)cells + phase);
    }
    for (int64_t i = 0; i < cells; i++) {
        probe.norm = hypot(probe.norm, creal(probe.weights[i]));
        probe.gains[(int64_t)((double)(i * hires) / (double)cells + 0.5)] = probe.weights[i];
    }
    struct sb_fft_spec spec = {SB_DOUBLE,         SB_INVERSE, .dims = 1,
                               .length = {hires}, .count = 1, .stride = 1};
    sb_cpu_transform(&spec, probe.gains);
    for (int64_t m = 0; m < hires; m++)
        probe.gains[m] = cabs(probe.gains[m]) < 1e-10 * probe.norm ? 0 : probe.gains[m];
    return probe;
}

/* `source` is that mode of the second order's source, as the box holds it. */
static double complex mode_of(const struct checker *checker, enum origin origin,
                              const struct sb_wave *wave, const float complex *source)
{
    const struct sb_ics_recipe *recipe = checker->recipe;
    if (source)
        return *source * ((origin == HIRES_SOURCE ? 1 : sb_fine_value(&checker->window, wave)) /
                          (double)sb_product(recipe->linear.cells, 3));
    return sb_drawn_mode(&recipe->linear, origin == HIRES ? &checker->plain : &checker->filtered,
                         wave);
}

/* Adds the terms of this rank's part of plane x. */
static void add_plane(struct checker *checker, enum origin origin, const struct probe probes[3],
                      int64_t x)
{
    const int64_t *hires = checker->recipe->linear.cells;
    struct sb_range rows = sb_share(hires[1], sb_world()->rank, sb_world()->ranks);
    struct sb_range columns = {0, hires[2] / 2 + 1};
    float complex *source = NULL;
    if (origin >= HIRES_SOURCE) {
        struct sb_grid grid = sb_second_order_source(checker->ics);
        columns = (struct sb_range){grid.first[2], grid.count[2]};
        rows = (struct sb_range){grid.first[1], grid.count[1]};
        int64_t bytes = rows.count * columns.count * (int64_t)sizeof *source;
        source = bytes ? sb_fetch(checker->home, (char *)grid.data + x * bytes, bytes) : NULL;
    }
    double *sums = checker->expected[origin].sums, *squares = checker->expected[origin].squares;
#pragma omp parallel for reduction(+ : sums[:PARTS], squares[:PARTS]) schedule(dynamic, 8)
    for (int64_t y = rows.first; y < rows.first + rows.count; y++) {
        double complex across = probes[0].gains[x] * probes[1].gains[y];
        for (int64_t z = columns.first; z < columns.first + columns.count && across != 0; z++) {
            if (probes[2].gains[z] == 0 || x + y + z == 0)
                continue;
            struct sb_wave wave = sb_wave_at(&checker->recipe->linear, x, y, z);
            const float complex *held =
                source ? source + (y - rows.first) * columns.count + (z - columns.first) : NULL;
            double complex mode = (z == 0 || 2 * z == hires[2] ? 1 : 2) * across *
                                  probes[2].gains[z] * mode_of(checker, origin, &wave, held);
            double potential = -cimag(mode) / wave.squared;
            for (int part = 0; part < PARTS; part++) {
                double term = part == 0 ? creal(mode) : potential * wave.k[part - 1];
                sums[part] += term;
                squares[part] += term * term;
            }
        }
    }
    free(source);
}

static const struct expectation *expect(struct checker *checker, enum origin origin,
                                        const struct probe probes[3])
{
    struct expectation *expected = &checker->expected[origin];
    if (expected->is_known)
        return expected;
    for (int64_t x = 0; x < checker->recipe->linear.cells[0]; x++) {
        if (probes[0].gains[x] != 0)
            add_plane(checker, origin, probes, x);
    }
    sb_sum_reals_over_all(expected->sums, PARTS);
    sb_sum_reals_over_all(expected->squares, PARTS);
    expected->is_known = true;
    return expected;
}

static double field_error(struct checker *checker, enum sb_ics_field field, struct sb_box *box,
                          const int64_t cells[3])
{
    struct probe probes[3];
    for (int axis = 0; axis < 3; axis++)
        probes[axis] = make_probe(axis, cells[axis], checker->recipe->linear.cells[axis]);
    struct sb_projection found = sb_project(
        box, cells, (double complex *[]){probes[0].weights, probes[1].weights, probes[2].weights});
    enum origin origin = SB_ALL_SECOND_ORDER >> field & 1 ? HIRES_SOURCE : HIRES;
    const struct expectation *right =
        expect(checker, origin + (SB_ALL_LOWRES >> field & 1), probes);
    int first = field < SB_DELTAK ? SB_FIRST_ORDER : SB_HIRES_FIRST_ORDER;
    int part = field < SB_FIRST_ORDER ? 0 : 1 + ((int)field - first) % 3;

    double typical = found.rms, wrong = fabs(creal(found.sum) - right->sums[part]);
    for (int axis = 0; axis < 3; axis++) {
        typical *= probes[axis].norm;
        free(probes[axis].weights);
        free(probes[axis].gains);
    }
    return wrong == 0 ? 0 : wrong / fmax(typical, sqrt(right->squares[part]));
}

static double deltak_error(const struct checker *checker, struct sb_box *box)
{
    const struct sb_ics_recipe *recipe = checker->recipe;
    int64_t row = recipe->linear.cells[2] / 2 + 1;
    double sums[2] = {0, 0};
    struct sb_transfer store = sb_begin_box_store(box, (struct sb_number){SB_SINGLE, true}, row);
    for (struct sb_block block; sb_transfer_next(&store, &block);) {
        for (int64_t i = block.elements.count - 1; i >= 0; i -= MODES_BETWEEN_SAMPLES) {
            int64_t at = block.elements.first + i;
            struct sb_wave wave = sb_wave_at(&recipe->linear, at / row / recipe->linear.cells[1],
                                             at / row % recipe->linear.cells[1], at % row);
            double complex right = sb_drawn_mode(&recipe->linear, &checker->plain, &wave) *
                                   checker->plain.function.volume;
            sums[0] += pow(cabs(((const float complex *)block.data)[i] - right), 2);
            sums[1] += pow(cabs(right), 2);
        }
    }
    sb_sum_reals_over_all(sums, 2);
    return sums[0] == 0 ? 0 : sqrt(sums[0] / sums[1]);
}

static void check_field(struct checker *checker, enum sb_ics_field field, struct sb_box *box)
{
    const struct sb_ics_recipe *recipe = checker->recipe;
    const char *name = sb_ics_field_names[field];
    if (field == SB_DELTAK) {
        sb_bench_accept(checker->bench, deltak_error(checker, box), SB_SINGLE, name);
        return;
    }
    const int64_t *cells = SB_ALL_HIRES >> field & 1 ? recipe->linear.cells : recipe->lowres;
    checker->home = sb_box_home(box);
    if (!checker->sent_to_file) {
        struct sb_shape shape = {3, {cells[0], cells[1], cells[2]}};
        sb_bench_file(checker->job, checker->bench, box, &shape, (struct sb_number){SB_SINGLE});
        checker->sent_to_file = true;
    }
    if (SB_ALL_SECOND_ORDER >> field & 1 && !checker->expected[LOWRES_SOURCE].is_known &&
        !checker->expected[HIRES_SOURCE].is_known) {
        double error = sb_source_error(&recipe->linear, &checker->plain, checker->home,
                                       sb_second_order_source(checker->ics));
        sb_bench_accept(checker->bench, error, SB_SINGLE, "the source of the second order");
    }
    sb_bench_accept(checker->bench, field_error(checker, field, box, cells), SB_SINGLE, name);
}

/* The next field may overwrite this one, so the clock stops for the check. */
static void receive(void *context, enum sb_ics_field field, struct sb_box *box)
{
    struct checker *checker = context;
    if (!checker->bench->is_last)
        return;
    sb_bench_stop(checker->job, checker->bench);
    check_field(checker, field, box);
    sb_bench_start(checker->job, checker->bench);
}

/* Checks every field against the definition of its modes. */
static void run_ics_trials(struct sb_job *job, struct sb_bench *bench,
                           const struct sb_ics_recipe *recipe,
                           const struct sb_distribution *distribution)
{
    bench->shape = (struct sb_shape){
        3, {recipe->linear.cells[0], recipe->linear.cells[1], recipe->linear.cells[2]}};
    struct checker checker = {
        job,
        bench,
        recipe,
        sb_plan_ics(&job->owner, &job->report, job->boxes, recipe, distribution, bench->repeat),
        .plain = sb_tabulate_finely(job, &recipe->linear, sb_ics_radial(recipe, true, false)),
        .filtered = sb_tabulate_finely(job, &recipe->linear, sb_ics_radial(recipe, true, true)),
        .window = sb_tabulate_finely(job, &recipe->linear, sb_ics_radial(recipe, false, true)),
    };
    while (sb_bench_next(bench)) {
        /* The earlier runs have left the right fields there. */
        for (int i = 0; bench->is_last && sb_box_at(job->boxes, i); i++)
            sb_box_scale(sb_box_at(job->boxes, i), 0);
        sb_bench_start(job, bench);
        sb_make_ics(checker.ics, (struct sb_ics_receiver){receive, &checker});
        sb_bench_stop(job, bench);
    }
}

void sb_time_ics(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_ics_options *opt = job->step->options;
    if (!opt->hires_dim.axes)
        opt->hires_dim = *sb_bench_shape(job, bench, 1024);
    if (opt->recipe.linear.box_len == 0)
        opt->recipe.linear.box_len = (double)opt->hires_dim.length[0] / 2;
    sb_check_ics_options(job->step);
    sb_complete_ics_recipe(job, opt);
    run_ics_trials(job, bench, &opt->recipe, &opt->distribution);
}

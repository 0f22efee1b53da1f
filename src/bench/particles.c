/* The last run checks the modes that it has drawn, and then goes on with a few plane waves in their
 * place. That takes the same work, and the particles then have an exact solution. The waves are so
 * strong that all orders count. */
#include "src/bench/particles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/world.h"
#include "src/bench/drawn.h"
#include "src/bench/separable.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/bench/waves.h"
#include "src/commands/particles/headers.h"

enum { SAMPLES = 1024, SAMPLED_PLANES = 7 };

/* The squares of the errors and of the right values. */
struct squares {
    double wrong, right;
};

static void accept(struct sb_bench *bench, struct squares squares, const char *what)
{
    sb_sum_reals_over_all(&squares.wrong, 1);
    sb_sum_reals_over_all(&squares.right, 1);
    sb_bench_accept(bench, squares.wrong == 0 ? 0 : sqrt(squares.wrong / squares.right), SB_SINGLE,
                    what);
}

static void check_modes(struct sb_job *job, struct sb_bench *bench,
                        const struct sb_linear_density *linear, const struct sb_device *home,
                        struct sb_grid modes)
{
    struct sb_fine_table table = sb_tabulate_finely(
        job, linear, (struct sb_radial_function){&linear->spectrum, sb_box_volume(linear)});
    struct squares squares = {0};
    int64_t count = modes.count[1] * modes.pitch, bytes = count * sb_complex_bytes(SB_SINGLE);
    for (int64_t i = 0; i < SAMPLED_PLANES && count > 0; i++) {
        int64_t x = (modes.length[0] - 1) * i / (SAMPLED_PLANES - 1);
        float complex *plane = sb_fetch(home, (char *)modes.data + x * bytes, bytes);
        for (int64_t at = 0; at < count; at++) {
            struct sb_wave wave = sb_wave_at(linear, x, modes.first[1] + at / modes.pitch,
                                             modes.first[2] + at % modes.pitch);
            double complex right = sb_drawn_mode(linear, &table, &wave);
            squares.wrong += pow(cabs(plane[at] - right), 2);
            squares.right += pow(cabs(right), 2);
        }
        free(plane);
    }
    accept(bench, squares, "the density");
}

static void clear(const struct sb_device *home, struct sb_grid modes)
{
    int64_t bytes = sb_grid_rows(&modes) * modes.pitch * sb_complex_bytes(SB_SINGLE);
    if (bytes > 0)
        sb_device_clear(home, SB_COMPUTE, modes.data, bytes);
}

static void put_waves(const struct sb_wave_solution *solution, const struct sb_device *home,
                      struct sb_grid modes)
{
    clear(home, modes);
    for (int i = 0; i < SB_DENSITY_WAVES; i++) {
        const int *m = solution->density[i].m;
        int side = solution->side, y = (m[1] + side) % side - modes.first[1],
            z = m[2] - modes.first[2];
        if (y < 0 || y >= modes.count[1] || z < 0 || z >= modes.count[2])
            continue;
        float complex *place =
            (float complex *)modes.data + sb_grid_index(&modes, (m[0] + side) % side, y, z);
        float complex mode;
        sb_copy_now(home, &mode, place, sizeof mode);
        mode += (float complex)solution->density[i].amplitude;
        sb_copy_now(home, place, &mode, sizeof mode);
    }
}

struct checker {
    struct sb_wave_solution solution;
    struct sb_particle_scales scales;
    const struct sb_device *home;
};

static void check_particle(const struct checker *checker, enum sb_particle_property property,
                           const struct sb_particle_block *block, int64_t index,
                           struct squares *squares)
{
    static const int64_t sizes[] = {
        [SB_POSITIONS] = 24, [SB_VELOCITIES] = 12, [SB_IDENTIFIERS] = 8, [SB_MASSES] = 4};
    const struct sb_particle_scales *scales = &checker->scales;
    union {
        double positions[3];
        float numbers[3];
        int64_t identifier;
    } found;
    sb_copy_now(checker->home, &found, (char *)block->data + index * sizes[property],
                sizes[property]);
    int64_t side = checker->solution.side, id = block->particles.first + index;
    if (property == SB_IDENTIFIERS || property == SB_MASSES) {
        squares->wrong += property == SB_MASSES ? pow(found.numbers[0] / scales->mass - 1, 2)
                                                : found.identifier != id;
        squares->right++;
        return;
    }
    const int64_t cell[] = {id / side / side, id / side % side, id % side};
    double right[3], spacing = scales->box_len / (double)side;
    sb_displace_by_waves(
        &checker->solution, cell,
        property == SB_POSITIONS ? scales->position_weights : scales->velocity_weights, right);
    for (int axis = 0; axis < 3; axis++) {
        double wrong =
            property == SB_VELOCITIES
                ? found.numbers[axis] - right[axis]
                : remainder(found.positions[axis] - (double)cell[axis] * spacing - right[axis],
                            scales->box_len);
        squares->wrong += wrong * wrong;
        squares->right += right[axis] * right[axis];
    }
}

/* The particles are made block by block, as they are for a file. */
static void make_particles(struct sb_job *job, struct sb_bench *bench, const struct sb_lpt *lpt,
                           const struct checker *checker, enum sb_particle_property property)
{
    static const char *const names[] = {"a position", "a velocity", "an identifier", "a mass"};
    struct squares squares = {0};
    double per_particle = SAMPLES / pow(checker->solution.side, 3);
    struct sb_particle_block block = {0};
    /* The ranks have unequal numbers of blocks, so the last run makes them again for the check. */
    while (sb_next_particles(lpt, &checker->scales, property, &block))
        continue;
    if (!bench->is_last)
        return;
    sb_bench_stop(job, bench);
    for (block = (struct sb_particle_block){0};
         sb_next_particles(lpt, &checker->scales, property, &block);) {
        int64_t count = block.particles.count,
                samples = (int64_t)ceil(per_particle * (double)count);
        for (int64_t i = 0; i < samples; i++) {
            double place = (1 + sb_random_at(0, block.particles.first + i)) / 2;
            check_particle(checker, property, &block, (int64_t)(place * (double)(count - 1)),
                           &squares);
        }
    }
    accept(bench, squares, names[property]);
    sb_bench_start(job, bench);
}

void sb_assume_particles_side(struct sb_step *step, const struct sb_shape *shape)
{
    for (int axis = 0; axis < shape->axes; axis++) {
        if (shape->length[axis] != shape->length[0] || (shape->axes != 1 && shape->axes != 3))
            sb_refuse("--shape: is %s, and particles fill a cube; give three equal lengths",
                      sb_shape_text(shape).text);
    }
    struct sb_setting *dim = sb_settings_find(&step->settings, "dim");
    struct sb_text side = {""};
    sb_append(&side, "%" PRId64, shape->length[0]);
    if (!dim->given)
        sb_setting_parse(dim, side.text, "--shape");
}

void sb_time_particles(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_particles_options *opt = job->step->options;
    if (bench->io)
        sb_refuse("--io: particles writes no single array; time a whole run instead");
    sb_assume_particles_side(job->step, sb_bench_shape(job, bench, 512));
    bench->shape = (struct sb_shape){3, {opt->dim, opt->dim, opt->dim}};
    if (opt->linear.box_len == 0)
        opt->linear.box_len = (double)opt->dim;
    sb_check_particles_options(job->step);
    struct sb_lpt *lpt = sb_plan_particles(job, opt, bench->repeat);
    struct checker checker = {.scales = sb_snapshot_scales(opt)};
    double growth = checker.scales.position_weights[1] / checker.scales.position_weights[0];
    checker.solution = sb_solve_waves(&job->owner, (int)opt->dim, (int)opt->lpt, 1 / growth);
    bench->rate = (struct sb_rate){"particles_per_second", "particles/s", pow((double)opt->dim, 3)};

    for (struct sb_grid modes = {0}; sb_bench_next(bench);) {
        if (bench->is_last)
            clear(checker.home, modes);
        sb_bench_start(job, bench);
        modes = sb_load_lpt_density(lpt);
        checker.home = sb_box_home(sb_lpt_box(lpt));
        if (bench->is_last) {
            sb_bench_stop(job, bench);
            check_modes(job, bench, &opt->linear, checker.home, modes);
            put_waves(&checker.solution, checker.home, modes);
            sb_bench_start(job, bench);
        }
        sb_solve_lpt(lpt);
        for (int property = 0; property < sb_stored_properties(opt->format); property++)
            make_particles(job, bench, lpt, &checker, property);
        sb_bench_stop(job, bench);
    }
}

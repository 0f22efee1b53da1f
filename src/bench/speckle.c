/* The benchmark of dic, on speckle whose motion is known. */
#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/bench/separable.h"
#include "src/bench/stacks.h"
#include "src/bench/stream.h"
#include "src/bench/table.h"
#include "src/commands/dic/dic.h"
#include "src/commands/dic/request.h"
#include "src/run/resources.h"

/* Each cell has a Gaussian spot somewhere in it. */
enum { CELL = 4, REACH = 8, SPOT_STREAM = 2, NOISE_STREAM = 5 };
static const double SPOT_SIGMA = 1.5, NOISE = 0.005;

/* For a subset of 31 pixels; a smaller one has fewer pixels to average its noise over. */
static const double TOLERANCE = 0.01;

/* Subsets start from the whole frame's fit, which is already right for an affine motion. So the
 * run that is checked gets a ripple that only they can follow. Its height is in pixels, and its
 * wavelength in reaches of a subset. */
static const double RIPPLE = 0.05, WAVELENGTH = 16;
enum { STANDARD_REACH = 15 };

struct speckle {
    const struct sb_dic *dic;
    double shift[2], strain[2], ripple;
    float *moved, *rippled;
};

static double displacement(const struct speckle *speckle, int axis, double x, double y)
{
    const struct sb_dic *dic = speckle->dic;
    const double from_centre[] = {x - (double)(dic->stack.columns - 1) / 2,
                                  y - (double)(dic->stack.rows - 1) / 2};
    double wavelength = WAVELENGTH * fmax(dic->lattice.reach, STANDARD_REACH);
    return speckle->shift[axis] + speckle->strain[axis] * from_centre[axis] +
           speckle->ripple * cos(2 * M_PI * from_centre[1 - axis] / wavelength);
}

/* The spots are moved and stretched, and then drawn: no image is interpolated. */
static void draw_spot(const struct speckle *speckle, int64_t cell_x, int64_t cell_y, float *image)
{
    const struct sb_stack *stack = &speckle->dic->stack;
    int64_t cell = (cell_y + SB_LONGEST_SIDE) * (stack->columns + 1009) + cell_x, first[2];
    double profiles[2][2 * REACH];
    const double centre[] = {CELL * ((double)cell_x + sb_random_at(SPOT_STREAM, cell) / 2),
                             CELL * ((double)cell_y + sb_random_at(SPOT_STREAM + 1, cell) / 2)};
    for (int axis = 0; axis < 2; axis++) {
        double sigma = SPOT_SIGMA * (1 + speckle->strain[axis]);
        double place = centre[axis] + displacement(speckle, axis, centre[0], centre[1]);
        first[axis] = (int64_t)ceil(place) - REACH;
        for (int i = 0; i < 2 * REACH; i++)
            profiles[axis][i] = exp(-0.5 * pow(((double)(first[axis] + i) - place) / sigma, 2));
    }
    double height = sb_random_at(SPOT_STREAM + 2, cell);
    for (int64_t y = sb_max(0, first[1]); y < sb_min(stack->rows, first[1] + 2 * REACH); y++) {
        for (int64_t x = sb_max(0, first[0]); x < sb_min(stack->columns, first[0] + 2 * REACH); x++)
            image[y * stack->columns + x] +=
                (float)(height * profiles[1][y - first[1]] * profiles[0][x - first[0]]);
    }
}

static float *draw(struct sb_job *job, const struct speckle *speckle)
{
    const struct sb_stack *stack = &speckle->dic->stack;
    int64_t bytes = stack->rows * stack->columns * (int64_t)sizeof(float);
    sb_claim_host_memory(&job->resources, bytes, "the speckle");
    float *image = sb_allocate(bytes);
    sb_own(&job->owner, image, free);
    for (int64_t y = -REACH; y < stack->rows / CELL + REACH; y++) {
        for (int64_t x = -REACH; x < stack->columns / CELL + REACH; x++)
            draw_spot(speckle, x, y, image);
    }
    return image;
}

/* Each frame has its own lighting and noise. */
static void make_frames(const void *context, struct sb_range elements, void *to)
{
    const struct speckle *speckle = context;
    int64_t pixels = speckle->dic->stack.rows * speckle->dic->stack.columns;
#pragma omp parallel for
    for (int64_t i = elements.first; i < elements.first + elements.count; i++) {
        double lighting = (double)(i / pixels % 8) / 8;
        ((float *)to)[i - elements.first] =
            (float)(lighting + (1 + lighting) * speckle->moved[i % pixels] +
                    NOISE * sb_random_at(NOISE_STREAM, i));
    }
}

static void make_rippled_frames(const void *context, struct sb_range elements, void *to)
{
    struct speckle speckle = *(const struct speckle *)context;
    speckle.moved = speckle.rippled;
    make_frames(&speckle, elements, to);
}

static void *fetch(const struct sb_block_buffers *buffers, int operand, enum sb_element element)
{
    return sb_fetch(buffers->device, buffers->data[operand],
                    buffers->elements[operand].count * sb_elements[element].bytes);
}

static double frames_error(const struct speckle *speckle, const struct sb_block_buffers *buffers)
{
    const struct sb_stack *stack = &speckle->dic->stack;
    const struct sb_motions *motions = &speckle->dic->reference.motions;
    double *coefficients = fetch(buffers, SB_COEFFICIENTS_OPERAND, SB_FLOAT64), worst = 0;
    for (int64_t i = 0; i < 4 * buffers->piece.frames.count; i++) {
        double x = (double)(i % 2 * (stack->columns - 1));
        double y = (double)(i / 2 % 2 * (stack->rows - 1)), moved[2];
        sb_named_displacement(motions, coefficients + i / 4 * motions->count, stack->rows,
                              stack->columns, x, y, moved);
        double error = hypot(moved[0] - displacement(speckle, 0, x, y),
                             moved[1] - displacement(speckle, 1, x, y));
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    free(coefficients);
    return worst;
}

/* Those at the edge may have left the frame, and are not counted. An error in the mean strain
 * counts as the displacement that it makes across a subset's reach. */
static double subsets_error(const struct speckle *speckle, const struct sb_block_buffers *buffers)
{
    const struct sb_lattice lattice = speckle->dic->lattice;
    const struct sb_stack *stack = &speckle->dic->stack;
    float *u = fetch(buffers, SB_FIRST_MAP_OPERAND + SB_U_MAP, SB_FLOAT32);
    float *v = fetch(buffers, SB_FIRST_MAP_OPERAND + SB_V_MAP, SB_FLOAT32);
    float *strains[] = {fetch(buffers, SB_FIRST_MAP_OPERAND + SB_EXX_MAP, SB_FLOAT32),
                        fetch(buffers, SB_FIRST_MAP_OPERAND + SB_EYY_MAP, SB_FLOAT32)};
    double squares = 0, count = 0, excess[] = {0, 0};
    for (int64_t i = 0; i < buffers->elements[SB_FIRST_MAP_OPERAND].count; i++) {
        double x = (double)(lattice.first + i % lattice.columns * lattice.step);
        double y = (double)(lattice.first + i / lattice.columns % lattice.rows * lattice.step);
        double dx = displacement(speckle, 0, x, y), dy = displacement(speckle, 1, x, y);
        if (fmin(fmin(x + dx, (double)stack->columns - x - dx),
                 fmin(y + dy, (double)stack->rows - y - dy)) < lattice.reach + REACH)
            continue;
        squares += pow(u[i] - dx, 2) + pow(v[i] - dy, 2);
        count++;
        for (int axis = 0; axis < 2; axis++)
            excess[axis] += strains[axis][i] - (pow(1 + speckle->strain[axis], 2) - 1) / 2;
    }
    free(u);
    free(v);
    free(strains[0]);
    free(strains[1]);
    return hypot(sqrt(squares / count), hypot(excess[0], excess[1]) / count * lattice.reach);
}

static double speckle_error(const void *context, const struct sb_block_buffers *buffers)
{
    const struct speckle *speckle = context;
    return (speckle->rippled ? subsets_error : frames_error)(speckle, buffers);
}

/* As much of the standard motion as the chosen ones can follow. */
static void choose_motion(struct speckle *speckle)
{
    static const double shift[] = {3.3, -2.7}, strain = 0.01;
    const struct sb_motions *motions = &speckle->dic->reference.motions;
    for (int i = 0; i < motions->named; i++) {
        double coefficients[SB_MOST_MOTIONS] = {0}, slopes[2][2], at_centre[2];
        coefficients[i] = 1;
        sb_linear_part(motions, coefficients, slopes);
        sb_named_displacement(motions, coefficients, 3, 3, 1, 1, at_centre);
        for (int axis = 0; axis < 2; axis++) {
            speckle->shift[axis] = at_centre[axis] != 0 ? shift[axis] : speckle->shift[axis];
            speckle->strain[axis] = slopes[axis][axis] != 0 ? strain : speckle->strain[axis];
        }
    }
}

/* Whether subsets_error() is sure to count some. */
static bool has_inner_subsets(const struct speckle *speckle)
{
    const struct sb_dic *dic = speckle->dic;
    return sb_min(dic->stack.rows, dic->stack.columns) >
           2 * ((int64_t)dic->lattice.reach + REACH + dic->lattice.step);
}

/* The motions must have been chosen. The error is in pixels: the worst of the whole frames at
 * their corners, or else the root mean square of the subsets. */
static void run_dic_trials(struct sb_job *job, struct sb_bench *bench, struct sb_dic *dic,
                           int most_levels)
{
    struct speckle speckle = {dic};
    struct sb_reference_source source = {"--shape", draw(job, &speckle),
                                         .most_levels = most_levels};
    sb_make_reference(&job->resources, &job->owner, &job->report, &dic->stack, source,
                      &dic->reference);
    choose_motion(&speckle);
    speckle.moved = draw(job, &speckle);

    double frames = (double)dic->stack.frames, tolerance = TOLERANCE;
    bench->rate = (struct sb_rate){"frames_per_second", "frames/s", frames};
    if (dic->lattice.rows > 0) {
        bench->rate = (struct sb_rate){"points_per_second", "points/s",
                                       frames * dic->lattice.rows * dic->lattice.columns};
        tolerance *= fmax(1, pow((double)STANDARD_REACH / dic->lattice.reach, 2));
        bench->unchecked = "the subsets, which all lie near an edge";
    }
    if (dic->lattice.rows > 0 && has_inner_subsets(&speckle)) {
        speckle.ripple = RIPPLE;
        speckle.rippled = draw(job, &speckle);
        bench->unchecked = NULL;
    } else if (hypot(speckle.shift[0], speckle.shift[1]) == 0 &&
               hypot(speckle.strain[0], speckle.strain[1]) == 0) {
        bench->unchecked = "the fit, since the motions can follow neither a shift nor a stretch";
    }
    struct sb_stream stream = sb_dic_stream(job->resources.device, dic);
    stream.merge = NULL; /* So that the reference is sent only once. */
    sb_bench_stream(job, bench, &stream,
                    (struct sb_trial){make_frames, speckle_error, &speckle, tolerance,
                                      speckle.rippled ? make_rippled_frames : NULL});
}

void sb_time_dic(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_dic_request *opt = job->step->options;
    if (!sb_given(&job->step->settings, &opt->motions))
        sb_setting_parse(sb_settings_find(&job->step->settings, "motions"), "affine", "bench");
    sb_check_dic(job->step);
    if (bench->shape.axes == 0)
        bench->shape = sb_large_frames(job);
    struct sb_dic *dic =
        sb_describe_dic(job, opt, sb_stack_of(&bench->shape, SB_FLOAT32, "--shape"), "--shape");
    sb_choose_motions(&dic->reference.motions, &opt->motions, 0);
    run_dic_trials(job, bench, dic, (int)opt->levels);
}

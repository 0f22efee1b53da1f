#include "src/methods/dic/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/arena.h"
#include "src/base/allocation.h"
#include "src/methods/dic/moments.h"

enum { MOST_STEPS = 100, MOST_HOPELESS_STEPS = 12 };
static const double HOPELESS_ZNCC = 0.1;

/* In a level's pixels, as the root mean square over the mask. */
static const double SETTLED_STEP = 1e-4, COARSELY_SETTLED_STEP = 0.02, LONGEST_STEP = 1;

/* The share of the mask that must stay inside the frame. */
static const double LEAST_OVERLAP = 0.1;

/* Holds back a mode that a coarse level cannot see. It does not move the answer. */
static const double COARSE_DAMPING = 0.01;

/* A frame whose mean is further from its offset, in standard deviations, has lost digits. */
static const double FARTHEST_OFFSET = 30;

/* One frame's way through a level. */
struct course {
    bool stays; /* It is only assessed. */
    int steps, recentrings;
    double stretch;
    double proposed[SB_MOST_MOTIONS], taken[SB_MOST_MOTIONS]; /* At the step before. */
};

static int gram_size(const struct sb_reference *reference)
{
    return sb_gram_size(sb_field_count(reference->pyramid.levels));
}

void sb_place_fitter(struct sb_fitter *fitter, int64_t frames, struct sb_arena *arena)
{
    fitter->warps = sb_take(arena, frames, sizeof *fitter->warps);
    fitter->lightings = sb_take(arena, frames, sizeof *fitter->lightings);
    fitter->work = sb_take(arena, frames, sb_gram_work_bytes(fitter->reference->pyramid.levels));
    fitter->grams = sb_take(arena, frames * gram_size(fitter->reference), sizeof(double));
}

int64_t sb_refining_bytes(const struct sb_reference *reference)
{
    return (int64_t)(sizeof(struct course) + sizeof(struct sb_warp) +
                     gram_size(reference) * sizeof(double));
}

struct sb_warp sb_warp_of(const struct sb_reference *reference, int level, const struct sb_fit *fit,
                          int64_t frame)
{
    const struct sb_level *at = &reference->pyramid.levels[level];
    struct sb_warp warp = {frame, (float)fit->offset};
    for (int field = 0; field < sb_field_count(at); field++) {
        double sum = 0;
        for (int mode = 0; mode < reference->motions.count; mode++)
            sum += fit->modes[mode] * reference->motions.fields[mode][field];
        if (field < 2 * at->terms)
            warp.polynomial[field / 2][field % 2] = (float)ldexp(sum, -level);
        else
            warp.custom[field - 2 * at->terms] = (float)ldexp(sum, -level);
    }

    /* The inverse transpose of the deformation, or near it if that is far from any real one. */
    float xx = 1 + warp.polynomial[1][0] * at->a_step, xy = warp.polynomial[2][0] * at->b_step;
    float yx = warp.polynomial[1][1] * at->a_step, yy = 1 + warp.polynomial[2][1] * at->b_step;
    float area = fmaxf(xx * yy - xy * yx, 0.1F);
    const float turn[2][2] = {{yy / area, -yx / area}, {-xy / area, xx / area}};
    memcpy(warp.turn, turn, sizeof turn);
    return warp;
}

void sb_mean_shift(const struct sb_reference *reference, const struct sb_fit *fit, double *shift)
{
    shift[0] = shift[1] = 0;
    for (int k = 0; k < 2 * reference->motions.count; k++)
        shift[k % 2] += fit->modes[k / 2] * reference->motions.means[k / 2][k % 2];
}

double sb_fit_distance(const struct sb_reference *reference, const struct sb_fit *one,
                       const struct sb_fit *other)
{
    double squares = 0;
    for (int i = 0; i < reference->motions.count; i++)
        squares += pow(one->modes[i] - other->modes[i], 2);
    return sqrt(squares);
}

void sb_send_fits(const struct sb_fitter *fitter, int level, const struct sb_fit *fits)
{
    int64_t warp_bytes = fitter->frames * (int64_t)sizeof(struct sb_warp);
    int64_t lighting_bytes = fitter->frames * (int64_t)sizeof(struct sb_lighting);
    struct sb_warp *warps = sb_allocate(warp_bytes);
    struct sb_lighting *lightings = sb_allocate(lighting_bytes);
    for (int64_t i = 0; i < fitter->frames; i++) {
        const struct sb_regression *found = &fits[i].found;
        double gain = 1 / found->contrast;
        warps[i] = sb_warp_of(fitter->reference, level, &fits[i], i);
        warps[i].offset = fits[i].is_idle ? NAN : warps[i].offset;
        lightings[i] = (struct sb_lighting){
            (float)gain, (float)(found->reference_mean - gain * found->frame_mean)};
    }
    sb_copy_now(fitter->device, fitter->warps, warps, warp_bytes);
    sb_copy_now(fitter->device, fitter->lightings, lightings, lighting_bytes);
    free(warps);
    free(lightings);
}

/* Entry `row` of a vector over the modes' columns, from one over the fields'. */
static double mixed(const struct sb_motions *motions, int fields, int row, const double *entries)
{
    if (row == 0 || row > motions->count)
        return entries[row == 0 ? 0 : row - motions->count + fields];
    double sum = 0;
    for (int field = 0; field < fields; field++)
        sum += motions->fields[row - 1][field] * entries[1 + field];
    return sum;
}

static void mix_gram(const struct sb_motions *motions, int fields, const double *from, double *to)
{
    double halfway[SB_MOST_MOTIONS + 3][SB_MOST_FIELDS + 3] = {0}, column[SB_MOST_FIELDS + 3] = {0};
    for (int j = 0; j < sb_gram_columns(fields); j++) {
        for (int i = 0; i < sb_gram_columns(fields); i++)
            column[i] = from[sb_symmetric_index(i, j)];
        for (int i = 0; i < sb_gram_columns(motions->count); i++)
            halfway[i][j] = mixed(motions, fields, i, column);
    }
    for (int i = 0; i < sb_gram_columns(motions->count); i++) {
        for (int j = 0; j <= i; j++)
            to[sb_gram_index(i, j)] = mixed(motions, fields, j, halfway[i]);
    }
}

static struct sb_regression propose(const struct sb_reference *reference, int level,
                                    const double *sums, double *step)
{
    int modes = reference->motions.count;
    double gram[(SB_MOST_MOTIONS + 3) * (SB_MOST_MOTIONS + 4) / 2] = {0};
    mix_gram(&reference->motions, sb_field_count(reference->pyramid.levels), sums, gram);
    double stiffness = (sums[sb_gram_index(1, 1)] + sums[sb_gram_index(2, 2)]) / 2;
    for (int i = 1; i <= modes && level > 0; i++)
        gram[sb_gram_index(i, i)] += COARSE_DAMPING * stiffness;
    return sb_regress(gram, modes, step);
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Noise in the reference's gradient makes every proposal too short by about the same factor. The
 * secant through the last two finds it. Returns the length of the step. */
static double stretch_step(struct course *course, const double *proposal, int modes)
{
    double moved = dot(course->taken, course->taken, modes);
    double eased =
        dot(course->taken, course->proposed, modes) - dot(course->taken, proposal, modes);
    double stretch = course->steps == 0 ? 1 : eased > 0 ? moved / eased : 2 * course->stretch;
    course->stretch = fmax(0.25, fmin(stretch, 16));
    double length = course->stretch * sqrt(dot(proposal, proposal, modes));
    for (int i = 0; i < modes; i++) {
        course->proposed[i] = proposal[i];
        course->taken[i] = course->stretch * proposal[i] / fmax(1, length / LONGEST_STEP);
    }
    course->steps++;
    return length;
}

/* Returns whether the fit goes on. */
static bool advance(const struct sb_reference *reference, int level, const double *sums,
                    struct sb_fit *fit, struct course *course)
{
    double proposal[SB_MOST_MOTIONS];
    struct sb_regression found = propose(reference, level, sums, proposal);
    double offset = (float)(fit->offset + found.frame_mean / reference->pyramid.levels->scale);
    if (!(fabs(found.frame_mean) < FARTHEST_OFFSET * found.contrast) && isfinite(offset) &&
        course->recentrings++ < 2) {
        fit->offset = offset;
        return true;
    }

    bool is_sound =
        isfinite(found.zncc) && found.weight >= LEAST_OVERLAP * reference->weights[level];
    fit->found = found;
    fit->found.zncc = is_sound ? found.zncc : 0;
    if (!is_sound || !found.has_step || course->stays)
        return false;
    double length = stretch_step(course, proposal, reference->motions.count);
    for (int i = 0; i < reference->motions.count; i++)
        fit->modes[i] += ldexp(course->taken[i], level);
    fit->has_settled = length < (level == 0 ? SETTLED_STEP : COARSELY_SETTLED_STEP);
    return !fit->has_settled &&
           course->steps < (found.zncc < HOPELESS_ZNCC ? MOST_HOPELESS_STEPS : MOST_STEPS);
}

static void follow_courses(const struct sb_fitter *fitter, int level, bool stays,
                           struct sb_fit *fits)
{
    const struct sb_reference *reference = fitter->reference;
    int64_t count = fitter->frames, gram_bytes = gram_size(reference) * (int64_t)sizeof(double);
    struct course *courses = sb_allocate(count * (int64_t)sizeof *courses);
    struct sb_warp *warps = sb_allocate(count * (int64_t)sizeof *warps);
    double *grams = sb_allocate(count * gram_bytes);
    count = 0;
    for (int64_t frame = 0; frame < fitter->frames; frame++) {
        courses[frame].stays = stays;
        fits[frame].has_settled &= stays;
        if (!fits[frame].is_idle)
            warps[count++] = sb_warp_of(reference, level, &fits[frame], frame);
    }
    while (count > 0) {
        sb_copy_now(fitter->device, fitter->warps, warps, count * (int64_t)sizeof *warps);
        sb_find_grams(fitter->device, &reference->pyramid.levels[level], fitter->warps, count,
                      fitter->work, fitter->grams);
        sb_copy_now(fitter->device, grams, fitter->grams, count * gram_bytes);
        int64_t left = 0;
        for (int64_t i = 0; i < count; i++) {
            int64_t frame = warps[i].frame;
            if (advance(reference, level, grams + i * gram_size(reference), &fits[frame],
                        &courses[frame]))
                warps[left++] = sb_warp_of(reference, level, &fits[frame], frame);
        }
        count = left;
    }
    free(courses);
    free(warps);
    free(grams);
}

void sb_assess_fits(const struct sb_fitter *fitter, int level, struct sb_fit *fits)
{
    follow_courses(fitter, level, true, fits);
}

void sb_refine_fits(const struct sb_fitter *fitter, int level, struct sb_fit *fits)
{
    follow_courses(fitter, level, false, fits);
}

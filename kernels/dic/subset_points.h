/* Fits one subset (see subsets.h), on both devices. The file that includes this one defines
 * sum_subset(). */
#include "kernels/dic/regress.h"
#include "kernels/dic/warp.h"

#define SB_SUFFIX

enum { AFFINE = 6, AFFINE_COLUMNS = AFFINE + 3 };
enum { AFFINE_GRAM = AFFINE_COLUMNS * (AFFINE_COLUMNS + 1) / 2, MOST_STEPS = 40 };

/* A fit has settled when its step is shorter than the first length, and a step is cut to the
 * second. Both are in pixels, as the root mean square over a subset. */
#define SETTLED_STEP 5e-4F
#define LONGEST_STEP 1.0F
/* Neighbours whose displacements differ by more pixels have not found the same match. */
#define DISAGREEMENT 1.0F
/* A subset can be fitted on the plain images, which are the original ones, and on the cleaned
 * images of cleaning.h. The two fits agree if they differ by less than the first distance. If the
 * cleaned fit is the noisier one, the second distance applies. */
#define CLOSE_AGREEMENT 0.25F
#define LOOSE_AGREEMENT 0.6F
/* A fit whose displacement has a greater derivative has been matching noise. */
#define LARGEST_DISTORTION 0.75F

/* A subset in a frame. Both offsets are near the subset's mean. They are subtracted from the
 * pixels, so that the sums keep their precision. */
struct square {
    const float *image;
    int x, y, reach;
    float reference_offset, frame_offset;
};

/* Finds the Gram matrix of a subset. All the threads that share the subset get the same matrix. */
SB_DEVICE_POINT void sum_subset(const struct sb_level *level, const struct square *square,
                                const struct sb_subset *fit, float *gram);

SB_POINT struct sb_vector predicted(const struct sb_subset *fit, float dx, float dy)
{
    struct sb_vector moved = {fit->u[0] + fit->u[1] * dx + fit->u[2] * dy,
                              fit->v[0] + fit->v[1] * dx + fit->v[2] * dy};
    return moved;
}

/* Fills the columns for the pixel at (right, down) from the centre. The columns lie `pitch` floats
 * apart. */
SB_POINT void fill_subset_columns(const struct sb_level *level, const struct square *square,
                                  const struct sb_subset *fit, int right, int down, float *columns,
                                  int64_t pitch)
{
    float dx = (float)right, dy = (float)down;
    struct sb_pixel_match match =
        sb_match_at(level, square->image, square->x + right, square->y + down,
                    predicted(fit, dx, dy), square->frame_offset);
    columns[0] = match.weight;
    columns[pitch] = match.dx;
    columns[2 * pitch] = match.dx * dx;
    columns[3 * pitch] = match.dx * dy;
    columns[4 * pitch] = match.dy;
    columns[5 * pitch] = match.dy * dx;
    columns[6 * pitch] = match.dy * dy;
    columns[7 * pitch] = match.reference - match.weight * square->reference_offset;
    columns[8 * pitch] = match.frame;
}

/* Applies a step to the fit, and returns the step's length. The step is a motion of the reference,
 * so it is composed with the fit and not simply added. */
SB_POINT float take_step(struct sb_subset *fit, const double *step, int reach)
{
    double spread = reach * (reach + 1.0) / 3;
    float length = sqrtf((float)(step[0] * step[0] + step[3] * step[3] +
                                 spread * (step[1] * step[1] + step[2] * step[2] +
                                           step[4] * step[4] + step[5] * step[5])));
    float share = length > LONGEST_STEP ? LONGEST_STEP / length : 1;
    const struct sb_subset old = *fit;
    SB_UNROLLED
    for (int i = 0; i < 3; i++) {
        float du = share * (float)step[i], dv = share * (float)step[3 + i];
        fit->u[i] += du + old.u[1] * du + old.u[2] * dv;
        fit->v[i] += dv + old.v[1] * du + old.v[2] * dv;
    }
    return length;
}

SB_POINT bool is_plausible(const struct sb_subset *fit)
{
    return fmaxf(fmaxf(fabsf(fit->u[1]), fabsf(fit->u[2])),
                 fmaxf(fabsf(fit->v[1]), fabsf(fit->v[2]))) < LARGEST_DISTORTION;
}

/* Takes Gauss-Newton steps from `fit` until it settles. Among other causes, the fit fails if the
 * subset's centre is masked, or if less than a quarter of its pixels count. */
SB_DEVICE_POINT struct sb_subset refine(const struct sb_subset_pass *pass, int64_t frame, int x,
                                        int y, struct sb_subset fit)
{
    const struct sb_level *level = &pass->level;
    int centre = y * level->columns + x, side = 2 * pass->lattice.reach + 1;
    struct square square = {sb_frame(level, frame),
                            x,
                            y,
                            pass->lattice.reach,
                            sb_plane(level, SB_VALUE_PLANE)[centre],
                            0};
    square.frame_offset = sb_spline_at(level, square.image, x, y, predicted(&fit, 0, 0));
    float weight = sb_plane(level, SB_WEIGHT_PLANE)[centre];
    float least_weight = weight * weight * (float)(side * side) / 4;
    fit.zncc = NAN;
    fit.is_new = 0;
    for (int i = 0; i < MOST_STEPS && weight > 0 && is_plausible(&fit); i++) {
        float sums[AFFINE_GRAM];
        double gram[AFFINE_GRAM], step[AFFINE];
        sum_subset(level, &square, &fit, sums);
        SB_UNROLLED
        for (int k = 0; k < AFFINE_GRAM; k++)
            gram[k] = sums[k];
        struct sb_regression found = sb_regress(gram, AFFINE, step);
        if (!found.has_step || found.weight < least_weight)
            break;
        if (take_step(&fit, step, square.reach) < SETTLED_STEP) {
            fit.is_new = found.zncc >= pass->least_zncc;
            fit.zncc = fit.is_new ? (float)found.zncc : NAN;
            break;
        }
    }
    return fit;
}

SB_POINT struct sb_subset start_from_warp(const struct sb_subset_pass *pass, int64_t frame, int x,
                                          int y)
{
    const struct sb_level *level = &pass->warped;
    const struct sb_warp *warp = pass->warps + frame;
    int reach = pass->lattice.reach;
    float side = (float)(2 * reach);
    struct sb_vector centre = sb_displacement_at(level, warp, x, y);
    struct sb_vector left = sb_displacement_at(level, warp, x - reach, y);
    struct sb_vector right = sb_displacement_at(level, warp, x + reach, y);
    struct sb_vector above = sb_displacement_at(level, warp, x, y - reach);
    struct sb_vector below = sb_displacement_at(level, warp, x, y + reach);
    struct sb_subset start = {{centre.x, (right.x - left.x) / side, (below.x - above.x) / side},
                              {centre.y, (right.y - left.y) / side, (below.y - above.y) / side},
                              NAN,
                              0};
    return start;
}

/* Returns a new start for subset `index`. This is the fit of the best new neighbour that disagrees
 * with the subset and correlates better, extrapolated to the subset's centre. If there is no such
 * neighbour, it is the subset's own fit. */
SB_POINT struct sb_subset start_from_neighbour(const struct sb_subset_pass *pass, int64_t index,
                                               int row, int column)
{
    const struct sb_lattice *lattice = &pass->lattice;
    struct sb_subset own = pass->before[index], start = own;
    start.is_new = 0;
    for (int side = 0; side < 4; side++) {
        int right = (side == 0) - (side == 1), down = (side == 2) - (side == 3);
        if (column + right < 0 || column + right == lattice->columns || row + down < 0 ||
            row + down == lattice->rows)
            continue;
        struct sb_subset other = pass->before[index + down * lattice->columns + right];
        struct sb_vector moved =
            predicted(&other, (float)(-right * lattice->step), (float)(-down * lattice->step));
        bool agrees = !isnan(own.zncc) &&
                      fabsf(moved.x - own.u[0]) + fabsf(moved.y - own.v[0]) < DISAGREEMENT;
        if (other.is_new && !agrees && !(other.zncc <= start.zncc)) {
            start = other;
            start.u[0] = moved.x;
            start.v[0] = moved.y;
        }
    }
    return start;
}

/* Chooses between the plain and the cleaned fit of a subset. If the whole frame has shown a fixed
 * pattern, the plain fit is kept only if the cleaned fit confirms it. Otherwise the cleaned fit
 * takes its place. Without a pattern, the plain fit fails only if it has moved less far than the
 * cleaned one. A cleaned fit can confirm or fail a plain one even if it correlates too little to be
 * reported itself. */
SB_POINT struct sb_subset choose(const struct sb_subset_pass *pass, int64_t index)
{
    struct sb_subset plain = pass->plain[index], cleaned = pass->before[index];
    float du = cleaned.u[0] - plain.u[0], dv = cleaned.v[0] - plain.v[0];
    float apart = isnan(plain.zncc) || isnan(cleaned.zncc) ? NAN : hypotf(du, dv);
    bool is_sharp = cleaned.zncc >= (pass->has_pattern ? pass->least_zncc : plain.zncc);
    float agreement = is_sharp ? CLOSE_AGREEMENT : LOOSE_AGREEMENT;
    if (!pass->has_pattern) {
        bool falls_short = apart > agreement && du * cleaned.u[0] + dv * cleaned.v[0] > 0;
        plain.zncc = falls_short ? NAN : plain.zncc;
        return plain;
    }
    cleaned.zncc = cleaned.zncc >= pass->least_zncc ? cleaned.zncc : NAN;
    return apart < agreement ? plain : cleaned;
}

/* Does the task of the pass for subset `index`, and returns the subset's fit. */
SB_DEVICE_POINT struct sb_subset visit_subset(const struct sb_subset_pass *pass, int64_t index)
{
    const struct sb_lattice *lattice = &pass->lattice;
    int points = lattice->rows * lattice->columns, point = (int)(index % points);
    int row = point / lattice->columns, column = point % lattice->columns;
    int x = lattice->first + column * lattice->step, y = lattice->first + row * lattice->step;
    bool seeds = pass->task == SB_SEED_SUBSETS;
    if (pass->task == SB_CHOOSE_SUBSETS)
        return choose(pass, index);
    if (seeds && pass->before && !isnan(pass->before[index].zncc))
        return pass->before[index];
    struct sb_subset fit = seeds ? start_from_warp(pass, index / points, x, y)
                                 : start_from_neighbour(pass, index, row, column);
    if (seeds ? isnan(pass->warps[index / points].offset) : !fit.is_new)
        return fit;
    fit = refine(pass, index / points, x, y, fit);
    if (seeds)
        return fit;

    struct sb_subset old = pass->before[index];
    bool has_moved = fabsf(fit.u[0] - old.u[0]) + fabsf(fit.v[0] - old.v[0]) > 100 * SETTLED_STEP;
    old.is_new = 0;
    return fit.is_new && (isnan(old.zncc) || (has_moved && fit.zncc > old.zncc)) ? fit : old;
}

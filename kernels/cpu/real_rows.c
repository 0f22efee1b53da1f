#include "kernels/cpu/real_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/loops.h"

/* Shorter rows do not fill the vectors of the sweep. */
enum { LANES = 4, SHORTEST = 8 * LANES };

/* LANES complex numbers, at any alignment. */
typedef float lanes
    __attribute__((vector_size(2 * LANES * sizeof(float)), aligned(sizeof(float)), may_alias));

struct sb_real_rows {
    struct sb_tile half;
    float *weights; /* Complex. */
};

/* With h = half the length, and c the conjugate of from[h - k], both directions have
 *
 *     to[k] = gain * (c + weights[k] * (from[k] - c))
 *
 * Modes 0 and h are real, and share element 0 of the complex row. */
SB_WIDE_LOOP static void sweep(float *to, const float *from, const float *weights, int64_t h,
                               bool is_forward)
{
    const lanes conjugate = {1, -1, 1, -1, 1, -1, 1, -1};
    float gain = is_forward ? 1 : 2;
    for (int64_t next = 1; next < h; next += LANES) {
        int64_t k = sb_min(next, h - LANES); /* The last step overlaps the one before it. */
        lanes m = *(const lanes *)(from + 2 * (h - k - LANES + 1)),
              w = *(const lanes *)(weights + 2 * k);
        lanes c = conjugate * (lanes){m[6], m[7], m[4], m[5], m[2], m[3], m[0], m[1]};
        lanes d = *(const lanes *)(from + 2 * k) - c;
        lanes swapped = {d[1], d[0], d[3], d[2], d[5], d[4], d[7], d[6]};
        lanes re = {w[0], w[0], w[2], w[2], w[4], w[4], w[6], w[6]};
        lanes im = {w[1], w[1], w[3], w[3], w[5], w[5], w[7], w[7]};
        *(lanes *)(to + 2 * k) = gain * (c + re * d - conjugate * im * swapped);
    }
    float other = from[is_forward ? 1 : 2 * h];
    to[0] = from[0] + other;
    to[is_forward ? 2 * h : 1] = from[0] - other;
    if (is_forward)
        to[1] = to[2 * h + 1] = 0;
}

/* Going forward, weight k is (1 - i exp(-2 pi i k / length)) / 2. The inverse has its conjugate. */
static void tabulate(float *weights, const struct sb_tile *half)
{
    for (int64_t k = 0; k < half->length; k++) {
        double angle = M_PI * (double)k / (double)half->length;
        weights[2 * k] = (float)((1 - sin(angle)) / 2);
        weights[2 * k + 1] = (float)((half->direction == SB_FORWARD ? -1 : 1) * cos(angle) / 2);
    }
}

struct sb_real_rows *sb_real_rows_create(const struct sb_tile *whole, char *in, char *out)
{
    if (!whole->real || whole->precision != SB_SINGLE || whole->length % 2 != 0 ||
        whole->length < SHORTEST)
        return NULL;
    struct sb_real_rows *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->half = (struct sb_tile){whole->precision, whole->direction, .length = whole->length / 2,
                                  .lines = whole->lines};
    plan->weights = malloc(sb_tile_line_bytes(&plan->half));
    if (!plan->weights || !sb_tile_plan(&plan->half, true, in, out)) {
        sb_real_rows_destroy(plan);
        return NULL;
    }
    tabulate(plan->weights, &plan->half);
    return plan;
}

/* Moves one row to or from a tile: a spectrum through the sweep, and a field as it is. */
static void move_row(const struct sb_real_rows *plan, bool is_spectrum, char *to, const char *from)
{
    const struct sb_tile *half = &plan->half;
    if (is_spectrum)
        sweep((float *)to, (const float *)from, plan->weights, half->length,
              half->direction == SB_FORWARD);
    else
        memcpy(to, from, sb_tile_line_bytes(half));
}

void sb_real_rows_run(const struct sb_real_rows *plan, struct sb_copy rows, char *in, char *out)
{
    bool is_forward = plan->half.direction == SB_FORWARD;
    int64_t pitch = sb_tile_pitch(&plan->half);
    for (int64_t row = 0; row < rows.height; row++)
        move_row(plan, !is_forward, in + row * pitch, rows.from + row * rows.from_pitch);
    sb_tile_run(&plan->half, in, out);
    for (int64_t row = 0; row < rows.height; row++)
        move_row(plan, is_forward, rows.to + row * rows.to_pitch, out + row * pitch);
}

void sb_real_rows_destroy(struct sb_real_rows *plan)
{
    if (!plan)
        return;
    sb_tile_destroy(&plan->half);
    free(plan->weights);
    free(plan);
}

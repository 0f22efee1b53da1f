/* A thread takes a strip of neighbouring lines, and goes along all of them together. So it uses
 * whole cache lines, and the search among near neighbours is vectorised. */
#include "kernels/distance/distance.h"

#include "kernels/base/arena.h"
#include "kernels/distance/lines.h"
#include "kernels/pointwise/launch.h"

enum { STRIP = 32 };

/* The steps of a line are too far apart for the processor to foresee them. */
enum { PREFETCHED_STEPS = 16, CACHE_LINE = 64 };

struct strip {
    int64_t first_line;
    int lines;
};

int64_t sb_distance_scratch_bytes(const struct sb_distance_pass *pass)
{
    struct sb_arena arena = {0};
    sb_take_line_scratch(&arena, pass);
    return arena.bytes;
}

SB_POINT double rounded(double value, bool is_double)
{
    return is_double ? value : (float)value;
}

SB_POINT void prefetch(const char *squares, int count, bool is_double)
{
    for (int at = 0; at < count * (is_double ? 8 : 4); at += CACHE_LINE)
        __builtin_prefetch(squares + at);
}

/* Lowers `best` by the squares that lie `steps` before and after the place. Returns whether squares
 * that are a step further away could lower it further. */
SB_POINT bool look_around(const struct sb_distance_pass *pass, const struct sb_line *line,
                          int lines, int place, int steps, const double *costs, double *best,
                          bool is_double)
{
    int before = place - steps, after = place + steps;
    if (before < 0 && after >= pass->length)
        return false;
    const void *one = sb_square_at(line, before < 0 ? after : before);
    const void *other = sb_square_at(line, after < pass->length ? after : before);
    double cost = costs[steps], next_cost = costs[steps + 1];
    int64_t open = 0;
#pragma omp simd reduction(| : open)
    for (int i = 0; i < lines; i++) {
        double a = sb_load_real(one, i, is_double);
        double b = sb_load_real(other, i, is_double);
        double sum = (a < b ? a : b) + cost;
        best[i] = sum < best[i] ? sum : best[i];
        open |= best[i] > next_cost ? 1 : 0;
    }
    return open;
}

/* Stores the results of the near lines, and marks the far ones. Returns how many are far. A sum of
 * floats that is taken in double precision and then rounded equals the GPU's sum. */
SB_POINT int search_nearby(const struct sb_distance_pass *pass, struct strip strip, bool *is_far,
                           bool is_double)
{
    double costs[SB_NEAR_STEPS + 2];
    for (int steps = 0; steps < SB_LENGTH(costs); steps++)
        costs[steps] = rounded(sb_square_of_steps(pass->weight, steps), is_double);
    struct sb_line first = sb_line_of(pass, strip.first_line, is_double);
    int far = 0;
    for (int place = 0; place < pass->length && far < strip.lines; place++) {
        if (place + PREFETCHED_STEPS < pass->length)
            prefetch(sb_square_at(&first, place + PREFETCHED_STEPS), strip.lines, is_double);
        double best[STRIP];
        for (int i = 0; i < strip.lines; i++)
            best[i] = is_far[i] ? 0 : (double)INFINITY;
        for (int steps = 0; steps <= SB_NEAR_STEPS; steps++) {
            if (!look_around(pass, &first, strip.lines, place, steps, costs, best, is_double))
                break;
        }
        for (int i = 0; i < strip.lines; i++) {
            double square = rounded(best[i], is_double);
            if (square >= costs[SB_NEAR_STEPS + 1] && sb_may_be_far(pass)) {
                is_far[i] = true;
                far++;
            }
            sb_store_result(pass, sb_result_at(&first, place), i, square, is_double);
        }
    }
    return far;
}

SB_POINT void run_strip(const struct sb_distance_pass *pass, struct strip strip,
                        struct sb_group_of_places *groups, bool is_double)
{
    bool is_far[STRIP] = {0};
    if (search_nearby(pass, strip, is_far, is_double) == 0)
        return;
    struct sb_envelope envelopes[STRIP], *end = envelopes;
    for (int i = 0; i < strip.lines; i++) {
        if (is_far[i])
            *end++ = sb_begin_envelope(pass, strip.first_line + i, groups, is_double);
    }
    for (int place = 0; place < pass->length; place++) {
        for (struct sb_envelope *each = envelopes; each < end; each++) {
            double square = sb_load_real(sb_square_at(&each->line, place), 0, is_double);
            sb_add_parabola(pass, each, place, square, is_double);
        }
    }
    for (int place = pass->length - 1; place >= 0; place--) {
        for (struct sb_envelope *each = envelopes; each < end; each++)
            sb_store_lowest(pass, each, place, is_double);
    }
}

SB_WIDE_LOOP static void run_strip_of_either(const struct sb_distance_pass pass, struct strip strip,
                                             struct sb_group_of_places *groups)
{
    if (pass.precision == SB_DOUBLE)
        run_strip(&pass, strip, groups, true);
    else
        run_strip(&pass, strip, groups, false);
}

SB_WIDE_LOOP static void sweep_row_of_either(const struct sb_distance_pass pass, int64_t row)
{
    if (pass.precision == SB_DOUBLE)
        sb_sweep_row(&pass, row, true);
    else
        sb_sweep_row(&pass, row, false);
}

void sb_run_distance_pass(const struct sb_device *device, const struct sb_distance_pass *pass,
                          void *scratch)
{
    if (pass->outer * pass->inner == 0)
        return;
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_distance_pass(device, pass, scratch));
        return;
    }
    if (pass->is_first) {
#pragma omp parallel for
        for (int64_t row = 0; row < pass->outer; row++)
            sweep_row_of_either(*pass, row);
        return;
    }
    struct sb_line_scratch parts = sb_take_line_scratch(&(struct sb_arena){scratch}, pass);
#pragma omp parallel for collapse(2) schedule(guided)
    for (int64_t sheet = 0; sheet < pass->outer; sheet++) {
        for (int64_t left = 0; left < pass->inner; left += STRIP) {
            struct strip strip = {sheet * pass->inner + left,
                                  (int)sb_min(STRIP, pass->inner - left)};
            run_strip_of_either(*pass, strip, parts.groups);
        }
    }
}

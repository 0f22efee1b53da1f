#include "src/methods/blur/tiling.h"

#include <math.h>

#include "kernels/base/arena.h"

/* Shorter transforms are mostly overhead on the CPU. */
enum { SHORTEST_TILE = 32, LONGEST_TILE = 4 * (SB_LARGEST_KERNEL + 1) };

static int step_of(const struct sb_cutting *cutting)
{
    return cutting->length - cutting->piece_taps + 1;
}

/* In operations for a line across the image, near enough to compare two ways. */
static double cost_of(const struct sb_cutting *cutting)
{
    const struct sb_blur_axis *axis = &cutting->axis;
    int span = cutting->tiles_in_strip * step_of(cutting);
    double terms = fmin(axis->nodes, 2 + (double)(span + cutting->piece_taps) * (axis->nodes - 1) /
                                             axis->pixels);
    return cutting->pieces * (double)sb_ceil_div(axis->pixels, span) * (terms + 0.5) *
           cutting->length * log2(cutting->length);
}

struct sb_cutting sb_cut_axis(const struct sb_device *device, struct sb_blur_axis axis,
                              int tiles_in_strip, bool is_extended)
{
    bool is_gpu = device->kind == SB_GPU;
    struct sb_cutting best = {0};
    for (int length = is_gpu ? SB_GPU_TILE : SHORTEST_TILE;
         length <= (is_gpu ? SB_GPU_TILE : LONGEST_TILE); length *= 2) {
        for (int pieces = 1; pieces <= (is_gpu ? axis.taps : 1); pieces++) {
            struct sb_cutting cutting = {
                axis,       tiles_in_strip, length, pieces, (int)sb_ceil_div(axis.taps, pieces),
                is_extended};
            if (cutting.piece_taps < length && (!best.length || cost_of(&cutting) < cost_of(&best)))
                best = cutting;
        }
    }
    return best;
}

/* The sharp pixels that a strip's windows must cover. */
struct reach {
    int64_t origin; /* The pixel at the start of its first tile. */
    int64_t first, last;
};

static struct reach reach_of(const struct sb_cutting *cutting, const struct sb_blur_tiling *tiling,
                             int piece, bool is_adjoint, int strip)
{
    int64_t span = cutting->tiles_in_strip * tiling->step, start = strip * span;
    int64_t count = sb_min(span, tiling->results - start), half = cutting->axis.taps / 2;
    if (is_adjoint)
        return (struct reach){start - half - tiling->first_result, start - half,
                              start - half + count - 1};
    int64_t first = start + half - (piece + 1) * cutting->piece_taps + 1;
    return (struct reach){first, first, first + count + cutting->piece_taps - 2};
}

static struct sb_range nodes_in(const struct sb_blur_axis *axis, struct reach reach)
{
    int64_t first = (int64_t)floor(sb_among_nodes(axis, reach.first));
    return (struct sb_range){first, (int64_t)ceil(sb_among_nodes(axis, reach.last)) + 1 - first};
}

static void write_window(const struct sb_cutting *cutting, struct reach reach, int64_t node,
                         float *window)
{
    int tiles = cutting->tiles_in_strip;
    for (int i = 0; i < tiles * cutting->length; i++) {
        int64_t pixel = reach.origin + i / tiles + i % tiles * step_of(cutting);
        window[i] = (float)fmax(0, 1 - fabs(sb_among_nodes(&cutting->axis, pixel) - (double)node));
    }
}

static struct sb_blur_tiling outline(const struct sb_cutting *cutting, int piece, bool is_adjoint)
{
    int pixels = cutting->axis.pixels, half = cutting->axis.taps / 2, taps = cutting->piece_taps;
    int margin = cutting->is_extended ? half : 0;
    struct sb_blur_tiling tiling = {cutting->length, step_of(cutting)};
    tiling.first_result = is_adjoint ? taps - 1 : 0;
    tiling.origin = is_adjoint ? piece * taps - 2 * half : margin + half - (piece + 1) * taps + 1;
    tiling.sources = pixels + (is_adjoint ? 0 : 2 * margin);
    tiling.results = pixels + (is_adjoint ? 2 * half : 0);
    tiling.strips = (int)sb_ceil_div(tiling.results, cutting->tiles_in_strip * tiling.step);
    return tiling;
}

struct sb_blur_tiling sb_tile_axis(const struct sb_cutting *cutting, int piece, bool is_adjoint,
                                   struct sb_arena *arena, bool writes)
{
    struct sb_blur_tiling tiling = outline(cutting, piece, is_adjoint);
    for (int strip = 0; strip < tiling.strips; strip++)
        tiling.terms +=
            (int)nodes_in(&cutting->axis, reach_of(cutting, &tiling, piece, is_adjoint, strip))
                .count;

    int64_t window_floats = cutting->tiles_in_strip * cutting->length;
    int32_t *first_terms = sb_take(arena, tiling.strips + 1, sizeof *first_terms);
    int32_t *nodes = sb_take(arena, tiling.terms, sizeof *nodes);
    float *windows = sb_take(arena, tiling.terms * window_floats, sizeof *windows);
    for (int strip = 0, term = 0; strip < tiling.strips && writes; strip++) {
        struct reach reach = reach_of(cutting, &tiling, piece, is_adjoint, strip);
        struct sb_range own = nodes_in(&cutting->axis, reach);
        first_terms[strip] = term;
        for (int64_t node = own.first; node < own.first + own.count; node++, term++) {
            nodes[term] = (int32_t)node;
            write_window(cutting, reach, node, windows + term * window_floats);
        }
        first_terms[strip + 1] = term;
    }
    tiling.first_terms = first_terms;
    tiling.nodes = nodes;
    tiling.windows = windows;
    return tiling;
}

#include "src/methods/dic/dic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/arena.h"
#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/methods/dic/descent.h"
#include "src/methods/dic/maps.h"

_Static_assert((int)SB_DIC_OPERANDS <= (int)SB_MOST_OPERANDS, "a stream has too few operands");

static const struct sb_dic_failures NO_FAILURES = {.first_frame = INT64_MAX,
                                                   .first_pulled_frame = INT64_MAX};

static void release(void *context)
{
    struct sb_dic *dic = context;
    for (int i = 0; i < dic->reference.search_count; i++) {
        sb_end_search(&dic->reference.searches[i]);
        sb_end_search(&dic->cleaned_reference.searches[i]);
    }
    free(dic);
}

struct sb_dic *sb_new_dic(struct sb_owner *owner, struct sb_stack stack)
{
    struct sb_dic *dic = sb_allocate(sizeof *dic);
    sb_own(owner, dic, release);
    dic->stack = stack;
    dic->own = dic->all = NO_FAILURES;
    dic->reference.cleaned = &dic->cleaned_reference;
    dic->fitter.reference = &dic->reference;
    dic->check.has_room = true;
    return dic;
}

static int64_t points_of(const struct sb_dic *dic)
{
    return (int64_t)dic->lattice.rows * dic->lattice.columns;
}

/* Plain and cleaned frames take turns in the same pyramid. The searches and the sums of the check
 * take turns in the memory behind it. */
static void place_images(struct sb_dic *dic, const struct sb_device *device, struct sb_arena *arena)
{
    struct sb_reference *plain = &dic->reference, *cleaned = &dic->cleaned_reference;
    sb_place_pyramid(&cleaned->pyramid, device, dic->block_frames,
                     &(struct sb_arena){arena->memory});
    sb_place_pyramid(&plain->pyramid, device, dic->block_frames, arena);
    const struct sb_arena behind = *arena;
    dic->check.sums = sb_take(arena, dic->block_frames * plain->pyramid.levels->window.rows,
                              sizeof *dic->check.sums);
    for (int i = 0; i < 2 * plain->search_count; i++) {
        struct sb_arena turn = behind;
        sb_place_search(&(i % 2 ? cleaned : plain)->searches[i / 2], &turn);
        arena->bytes = sb_max(arena->bytes, turn.bytes);
    }
}

/* Returns the size of the scratch. */
static int64_t place(struct sb_dic *dic, const struct sb_device *device, void *scratch)
{
    struct sb_arena arena = {scratch};
    int64_t frames = dic->block_frames;
    place_images(dic, device, &arena);
    sb_place_fitter(&dic->fitter, frames, &arena);
    sb_place_pattern_check(&dic->check, &dic->fitter, frames, &arena);
    /* The last holds the plain subsets while cleaned ones are fitted. */
    for (int i = 0; i < SB_LENGTH(dic->subsets) - !dic->check.has_room; i++)
        dic->subsets[i] = sb_take(&arena, frames * points_of(dic), sizeof(struct sb_subset));
    dic->tally = sb_take(&arena, 1, sizeof *dic->tally);
    return arena.bytes;
}

static struct sb_scratch scratch_for(void *context, const struct sb_device *device,
                                     struct sb_block_shape block)
{
    struct sb_dic *dic = context;
    dic->block_frames = block.frames;
    for (int i = 0; i < dic->reference.search_count; i++) {
        sb_plan_search(&dic->reference.searches[i], device, block.frames);
        sb_plan_search(&dic->cleaned_reference.searches[i], device, block.frames);
    }
    int64_t host_bytes = sb_descent_bytes(&dic->reference) +
                         sb_pattern_check_bytes(&dic->reference) + (int64_t)sizeof(struct sb_fit);
    return (struct sb_scratch){place(dic, device, NULL), block.frames * host_bytes};
}

static int64_t reference_bytes(const struct sb_dic *dic)
{
    return dic->check.has_room ? dic->reference.arena.bytes : dic->reference.plain_bytes;
}

static void prepare(void *context, const struct sb_device *device, void *state)
{
    struct sb_dic *dic = context;
    if (!device->is_host)
        sb_send_reference(&dic->reference, device, state, reference_bytes(dic));
}

static void send_operand(const struct sb_block_buffers *buffers, int operand,
                         enum sb_element element, void *values)
{
    sb_copy_now(buffers->device, buffers->data[operand], values,
                buffers->elements[operand].count * sb_elements[element].bytes);
    free(values);
}

/* What a flagged frame gives is not to be trusted, and so is NaN. */
static void tabulate(struct sb_dic *dic, const struct sb_block_buffers *buffers,
                     const struct sb_fit *fits)
{
    const struct sb_motions *motions = &dic->reference.motions;
    int64_t frames = buffers->piece.frames.count, column_bytes = frames * (int64_t)sizeof(double);
    double *coefficients = sb_allocate(motions->count * column_bytes);
    double *rotations = sb_allocate(column_bytes), *strains = sb_allocate(3 * column_bytes);
    double *znccs = sb_allocate(column_bytes);
    uint8_t *converged = sb_allocate(frames);
    for (int64_t i = 0; i < frames; i++) {
        double *own = coefficients + i * motions->count, slopes[2][2];
        znccs[i] = fits[i].found.zncc;
        converged[i] = !sb_is_flagged(dic, &fits[i]);
        dic->own.cleaned_frames += fits[i].is_cleaned;
        dic->own.pulled_frames += fits[i].is_pulled;
        if (fits[i].is_pulled)
            dic->own.first_pulled_frame =
                sb_min(dic->own.first_pulled_frame, buffers->piece.frames.first + i);
        sb_coefficients_of(motions, fits[i].modes, own);
        sb_linear_part(motions, own, slopes);
        if (!converged[i]) {
            for (int k = 0; k < motions->count; k++)
                own[k] = NAN;
            slopes[0][0] = slopes[0][1] = slopes[1][1] = NAN;
            dic->own.frames++;
            dic->own.first_frame = sb_min(dic->own.first_frame, buffers->piece.frames.first + i);
        }
        rotations[i] =
            atan2(slopes[0][1] - slopes[1][0], 2 + slopes[0][0] + slopes[1][1]) * 180 / M_PI;
        sb_green_strain(slopes[0][0], slopes[0][1], slopes[1][0], slopes[1][1], strains + 3 * i);
    }
    send_operand(buffers, SB_COEFFICIENTS_OPERAND, SB_FLOAT64, coefficients);
    send_operand(buffers, SB_ROTATION_OPERAND, SB_FLOAT64, rotations);
    send_operand(buffers, SB_STRAIN_OPERAND, SB_FLOAT64, strains);
    send_operand(buffers, SB_ZNCC_OPERAND, SB_FLOAT64, znccs);
    send_operand(buffers, SB_CONVERGED_OPERAND, SB_UINT8, converged);
}

static void find_residuals(const struct sb_dic *dic, const struct sb_block_buffers *buffers,
                           const struct sb_fit *found)
{
    int64_t bytes = dic->fitter.frames * (int64_t)sizeof *found;
    struct sb_fit *fits = memcpy(sb_allocate(bytes), found, bytes);
    /* A fit of a cleaned frame does not know the lighting of the plain one. */
    for (int64_t i = 0; i < dic->fitter.frames; i++)
        fits[i].is_idle = !fits[i].is_cleaned || fits[i].found.zncc == 0;
    sb_assess_fits(&dic->fitter, 0, fits);
    for (int64_t i = 0; i < dic->fitter.frames; i++)
        fits[i].is_idle = fits[i].found.zncc == 0;
    sb_send_fits(&dic->fitter, 0, fits);
    sb_find_residuals(buffers->device, dic->reference.pyramid.levels, dic->fitter.warps,
                      dic->fitter.lightings, dic->fitter.frames,
                      buffers->data[SB_RESIDUAL_OPERAND]);
    free(fits);
}

static void correlate_block(void *context, const struct sb_block_buffers *buffers)
{
    struct sb_dic *dic = context;
    const struct sb_pyramid *pyramid = &dic->reference.pyramid;
    int64_t frames = dic->fitter.frames = buffers->piece.frames.count;
    dic->fitter.device = buffers->device;
    place(dic, buffers->device, buffers->scratch);

    struct sb_fit *fits = sb_allocate(frames * (int64_t)sizeof *fits);
    sb_build_pyramid(pyramid, buffers->device, buffers->data[SB_SOURCE_OPERAND], frames);
    sb_fit_frames(&dic->fitter, fits);
    sb_check_for_patterns(&dic->check, &dic->fitter, buffers->data[SB_SOURCE_OPERAND], fits);
    tabulate(dic, buffers, fits);
    if (dic->has_residual)
        find_residuals(dic, buffers, fits);
    if (points_of(dic) > 0)
        dic->own.subsets += sb_map_subsets(dic, buffers, fits);
    free(fits);
}

static void merge_failures(void *context, const struct sb_device *device, void *state)
{
    (void)device, (void)state;
    struct sb_dic *dic = context;
    int64_t counts[] = {dic->own.frames, dic->own.subsets, dic->own.cleaned_frames,
                        dic->own.pulled_frames};
    sb_sum_over_all(counts, SB_LENGTH(counts));
    dic->all.frames += counts[0];
    dic->all.subsets += counts[1];
    dic->all.cleaned_frames += counts[2];
    dic->all.pulled_frames += counts[3];
    dic->all.first_pulled_frame =
        sb_min(dic->all.first_pulled_frame, sb_least_of_all(dic->own.first_pulled_frame));
    dic->all.first_frame = sb_min(dic->all.first_frame, sb_least_of_all(dic->own.first_frame));
    dic->own = NO_FAILURES;
}

/* For all the iterations of a fit. */
static const double SUBSET_PIXEL_NANOSECONDS = 70;

struct sb_stream sb_dic_stream(const struct sb_device *device, struct sb_dic *dic)
{
    int64_t pixels = dic->stack.rows * dic->stack.columns;
    double side = 2 * dic->lattice.reach + 1;
    struct sb_stream stream = {
        .item = "frame",
        .frames = dic->stack.frames,
        .rows = 1,
        .row_work = SUBSET_PIXEL_NANOSECONDS * (double)points_of(dic) * side * side,
        .accumulates = true,
        .operands =
            {
                [SB_SOURCE_OPERAND] = {SB_FLOAT32, pixels, .input = dic->stack.input},
                [SB_COEFFICIENTS_OPERAND] = {SB_FLOAT64, dic->reference.motions.count},
                [SB_ROTATION_OPERAND] = {SB_FLOAT64, 1},
                [SB_STRAIN_OPERAND] = {SB_FLOAT64, 3},
                [SB_ZNCC_OPERAND] = {SB_FLOAT64, 1},
                [SB_CONVERGED_OPERAND] = {SB_UINT8, 1},
                [SB_RESIDUAL_OPERAND] = {SB_FLOAT32, dic->has_residual ? pixels : 0},
            },
        .state_bytes = device->is_host ? 0 : reference_bytes(dic),
        .scratch = scratch_for,
        .prepare = prepare,
        .block = correlate_block,
        .merge = merge_failures,
        .context = dic,
    };
    for (int i = 0; i < SB_MAPS; i++)
        stream.operands[SB_FIRST_MAP_OPERAND + i] = (struct sb_operand){SB_FLOAT32, points_of(dic)};
    return stream;
}

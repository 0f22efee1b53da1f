/* A thread takes a pair of tiles through all its transforms, so that they stay in its cache. */
#include "kernels/blur/blur.h"

#include <omp.h>
#include <string.h>

#include "kernels/base/arena.h"
#include "kernels/cpu/tile.h"
#include "kernels/pointwise/launch.h"
#include "kernels/stacks/frames_points.h"

/* Floats in a row of a group, and between groups that would else share the sets of a cache. */
enum { GROUP_FLOATS = 2 * SB_COLUMN_GROUP, SKEW = 16 };

struct worker {
    const struct sb_blurring *blurring;
    const struct sb_tile *rows, *columns; /* For each direction. */
    float *grouped, *total;               /* Tiles, stored by groups. */
    float *in, *out;                      /* A row, or a group. */

    const float *source;
    float *result;
    int strip_down, strip_across;
};

static int64_t group_pitch(const struct sb_blurring *blurring)
{
    return (int64_t)blurring->down.length * GROUP_FLOATS + SKEW;
}

static int groups(const struct sb_blurring *blurring)
{
    return blurring->across.length / SB_COLUMN_GROUP;
}

static struct worker place_worker(const struct sb_blurring *blurring, struct sb_arena *arena)
{
    int64_t tile = groups(blurring) * group_pitch(blurring);
    int64_t line = sb_max(group_pitch(blurring), 2 * blurring->across.length);
    struct worker worker = {blurring};
    worker.grouped = sb_take(arena, tile, sizeof(float));
    worker.total = sb_take(arena, tile, sizeof(float));
    worker.in = sb_take(arena, line, sizeof(float));
    worker.out = sb_take(arena, line, sizeof(float));
    return worker;
}

static int64_t worker_bytes(const struct sb_blurring *blurring)
{
    struct sb_arena arena = {0};
    place_worker(blurring, &arena);
    return arena.bytes;
}

static int team_for(const struct sb_blurring *blurring, int64_t frames)
{
    return (int)sb_min(omp_get_max_threads(),
                       frames * blurring->down.strips * blurring->across.strips);
}

int64_t sb_blurring_work_bytes(const struct sb_device *device, const struct sb_blurring *blurring,
                               int64_t frames)
{
    const struct sb_blur_tiling *down = &blurring->down, *across = &blurring->across;
    if (device->kind == SB_CPU)
        return team_for(blurring, frames) * worker_bytes(blurring);
    int before = blurring->is_adjoint ? across->strips : across->terms;
    int after = blurring->is_adjoint ? across->terms : across->strips;
    return sb_row_spectra_bytes(frames * before, down->sources) +
           sb_row_spectra_bytes(frames * after, down->results);
}

SB_WIDE_LOOP static void load_row(const struct worker *worker, int y, const float *window)
{
    const struct sb_blur_tiling *down = &worker->blurring->down, across = worker->blurring->across;
    const float *row =
        worker->source + (int64_t)sb_nearest_index(y, down->sources) * across.sources;
    float *restrict in = worker->in;
    int left = across.origin + 2 * worker->strip_across * across.step;
    bool repeats = !worker->blurring->is_adjoint, is_inside = y >= 0 && y < down->sources;
    if (is_inside && left >= 0 && left + across.step + across.length <= across.sources) {
        for (int64_t i = 0; i < across.length; i++) {
            in[2 * i] = row[left + i];
            in[2 * i + 1] = row[left + across.step + i];
        }
    } else {
        for (int i = 0; i < 2 * across.length; i++) {
            int x = left + i / 2 + i % 2 * across.step;
            in[i] = repeats || (is_inside && x >= 0 && x < across.sources)
                        ? row[sb_nearest_index(x, across.sources)]
                        : 0;
        }
    }
    for (int i = 0; i < 2 * across.length && window; i++)
        in[i] *= window[i];
}

static const float *window_across(const struct sb_blurring *blurring, int term)
{
    return blurring->across.windows + 2 * (int64_t)term * blurring->across.length;
}

/* From the source to `grouped`. The window may be NULL. */
static void transform_rows(const struct worker *worker, const float *window)
{
    const struct sb_blurring *blurring = worker->blurring;
    int top = blurring->down.origin + worker->strip_down * blurring->down.step;
    int64_t pitch = group_pitch(blurring), count = groups(blurring);
    for (int y = 0; y < blurring->down.length; y++) {
        load_row(worker, top + y, window);
        sb_tile_run(&worker->rows[SB_FORWARD], worker->in, worker->out);
        for (int64_t group = 0; group < count; group++)
            memcpy(worker->grouped + group * pitch + y * GROUP_FLOATS,
                   worker->out + group * GROUP_FLOATS, GROUP_FLOATS * sizeof(float));
    }
}

SB_WIDE_LOOP static void store_row(const struct worker *worker, int y, const float *window,
                                   bool adds)
{
    const struct sb_blur_tiling across = worker->blurring->across;
    float *restrict out = worker->out;
    for (int i = 0; i < 2 * across.length && window; i++)
        out[i] *= window[i];
    for (int part = 0; part < 2; part++) {
        int left = (2 * worker->strip_across + part) * across.step;
        int64_t count = sb_min(across.step, across.results - left);
        float *row = worker->result + (int64_t)y * across.results;
        for (int64_t i = 0; i < count; i++)
            row[left + i] = (adds ? row[left + i] : 0) + out[2 * (across.first_result + i) + part];
    }
}

/* From `grouped` to the result. */
static void return_rows(const struct worker *worker, const float *window, bool adds)
{
    const struct sb_blur_tiling *down = &worker->blurring->down;
    int top = worker->strip_down * down->step;
    int64_t pitch = group_pitch(worker->blurring), count = groups(worker->blurring);
    for (int y = 0; y < down->step && top + y < down->results; y++) {
        for (int64_t group = 0; group < count; group++)
            memcpy(worker->in + group * GROUP_FLOATS,
                   worker->grouped + group * pitch + (down->first_result + y) * GROUP_FLOATS,
                   GROUP_FLOATS * sizeof(float));
        sb_tile_run(&worker->rows[SB_INVERSE], worker->in, worker->out);
        store_row(worker, top + y, window, adds);
    }
}

SB_WIDE_LOOP static void weigh_group(float *restrict to, const float *restrict from,
                                     const struct sb_blur_tiling *down, int term, bool adds)
{
    const float *window = down->windows + (int64_t)term * down->length;
    for (int64_t y = 0; y < down->length; y++, to += GROUP_FLOATS, from += GROUP_FLOATS) {
#pragma omp simd
        for (int i = 0; i < GROUP_FLOATS; i++)
            to[i] = (adds ? to[i] : 0) + window[y] * from[i];
    }
}

SB_WIDE_LOOP static void multiply_group(float *restrict to, const float *restrict from,
                                        const struct sb_blurring *blurring, int term_down,
                                        int term_across, int group, bool adds)
{
    int64_t floats = (int64_t)blurring->down.length * GROUP_FLOATS;
    int64_t node = (int64_t)blurring->down.nodes[term_down] * blurring->nodes_across +
                   blurring->across.nodes[term_across];
    const float *by = blurring->spectra + (node * groups(blurring) + group) * floats;
    float sign = blurring->is_adjoint ? -1 : 1;
    for (int64_t i = 0; i < floats; i += 2) {
        float re = by[i], im = sign * by[i + 1];
        to[i] = (adds ? to[i] : 0) + (from[i] * re - from[i + 1] * im);
        to[i + 1] = (adds ? to[i + 1] : 0) + (from[i + 1] * re + from[i] * im);
    }
}

static void blur_strip(const struct worker *worker)
{
    const struct sb_blurring *blurring = worker->blurring;
    const int32_t *downs = blurring->down.first_terms + worker->strip_down;
    const int32_t *acrosses = blurring->across.first_terms + worker->strip_across;
    int64_t pitch = group_pitch(blurring);
    for (int across = acrosses[0]; across < acrosses[1]; across++) {
        transform_rows(worker, window_across(blurring, across));
        for (int group = 0; group < groups(blurring); group++) {
            for (int down = downs[0]; down < downs[1]; down++) {
                weigh_group(worker->in, worker->grouped + group * pitch, &blurring->down, down,
                            false);
                sb_tile_run(&worker->columns[SB_FORWARD], worker->in, worker->out);
                multiply_group(worker->total + group * pitch, worker->out, blurring, down, across,
                               group, down > downs[0] || across > acrosses[0]);
            }
        }
    }
    for (int group = 0; group < groups(blurring); group++)
        sb_tile_run(&worker->columns[SB_INVERSE], worker->total + group * pitch,
                    worker->grouped + group * pitch);
    return_rows(worker, NULL, blurring->adds);
}

static void correlate_strip(const struct worker *worker)
{
    const struct sb_blurring *blurring = worker->blurring;
    const int32_t *downs = blurring->down.first_terms + worker->strip_down;
    const int32_t *acrosses = blurring->across.first_terms + worker->strip_across;
    int64_t pitch = group_pitch(blurring);
    transform_rows(worker, NULL);
    for (int group = 0; group < groups(blurring); group++)
        sb_tile_run(&worker->columns[SB_FORWARD], worker->grouped + group * pitch,
                    worker->total + group * pitch);
    for (int across = acrosses[0]; across < acrosses[1]; across++) {
        for (int group = 0; group < groups(blurring); group++) {
            for (int down = downs[0]; down < downs[1]; down++) {
                multiply_group(worker->in, worker->total + group * pitch, blurring, down, across,
                               group, false);
                sb_tile_run(&worker->columns[SB_INVERSE], worker->in, worker->out);
                weigh_group(worker->grouped + group * pitch, worker->out, &blurring->down, down,
                            down > downs[0]);
            }
        }
        return_rows(worker, window_across(blurring, across),
                    blurring->adds || across > acrosses[0]);
    }
}

void sb_blur(const struct sb_device *device, const struct sb_blurring *blurring,
             const float *source, float *result, int64_t frames, void *work)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_blur(device, blurring, source, result, frames, work));
        return;
    }
    const struct sb_blur_tiling *down = &blurring->down, *across = &blurring->across;
    struct sb_tile rows[2], columns[2];
    struct worker first = place_worker(blurring, &(struct sb_arena){work});
    for (enum sb_direction way = SB_FORWARD; way <= SB_INVERSE; way++) {
        rows[way] = (struct sb_tile){SB_SINGLE, way, .length = across->length, .lines = 1};
        columns[way] = (struct sb_tile){SB_SINGLE, way, .columns = true, .length = down->length,
                                        .lines = SB_COLUMN_GROUP};
        sb_tile_plan(&rows[way], false, first.in, first.out);
        sb_tile_plan(&columns[way], false, first.in, first.out);
    }
#pragma omp parallel num_threads(team_for(blurring, frames))
    {
        struct sb_arena own = {work, omp_get_thread_num() * worker_bytes(blurring)};
        struct worker worker = place_worker(blurring, &own);
        worker.rows = rows;
        worker.columns = columns;
#pragma omp for schedule(dynamic)
        for (int64_t i = 0; i < frames * down->strips * across->strips; i++) {
            int64_t frame = i % frames;
            worker.strip_across = (int)(i / frames % across->strips);
            worker.strip_down = (int)(i / frames / across->strips);
            worker.source = source + frame * down->sources * across->sources;
            worker.result = result + frame * down->results * across->results;
            (blurring->is_adjoint ? correlate_strip : blur_strip)(&worker);
        }
    }
    for (int way = 0; way < 2; way++) {
        sb_tile_destroy(&rows[way]);
        sb_tile_destroy(&columns[way]);
    }
}

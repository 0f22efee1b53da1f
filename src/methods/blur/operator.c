#include "src/methods/blur/operator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/arena.h"
#include "kernels/base/local_fft.h"
#include "src/base/allocation.h"
#include "src/base/host.h"

/* A batch with a work area of this size fills a GPU. */
#define BATCH_BYTES (512 * SB_MIB)

/* The spectra are made so many bytes at a time. */
#define STAGE_BYTES (16 * SB_MIB)

/* For each point and each level of a tile's transform. */
static const double BUTTERFLY_NANOSECONDS = 0.3;

static int64_t tile_floats(const struct sb_blur_operator *blur)
{
    return 2 * (int64_t)blur->cuttings[0].length * blur->cuttings[1].length;
}

static int64_t node_count(const struct sb_psf *psf)
{
    return (int64_t)psf->down.nodes * psf->across.nodes;
}

static int piece_count(const struct sb_blur_operator *blur)
{
    return blur->cuttings[0].pieces * blur->cuttings[1].pieces;
}

static struct sb_fft_spec stage_of(const struct sb_blur_operator *blur)
{
    int64_t count = STAGE_BYTES / (tile_floats(blur) * (int64_t)sizeof(float));
    return (struct sb_fft_spec){
        SB_SINGLE,
        .dims = 2,
        .length = {blur->cuttings[0].length, blur->cuttings[1].length},
        .count = sb_clamp(count, 1, piece_count(blur) * node_count(&blur->psf)),
        .stride = 1,
    };
}

static void place_tilings(struct sb_blur_operator *blur, struct sb_arena *arena, bool writes)
{
    for (int axis = 0; axis < 2; axis++) {
        const struct sb_cutting *cutting = &blur->cuttings[axis];
        for (int i = 0; i < blur->ways * cutting->pieces; i++)
            blur->tilings[axis][i] =
                sb_tile_axis(cutting, i % cutting->pieces, i >= cutting->pieces, arena, writes);
    }
}

/* Returns the size of the tilings, which come first. */
static int64_t place_tables(struct sb_blur_operator *blur, void *tables)
{
    struct sb_arena arena = {tables};
    place_tilings(blur, &arena, false);
    int64_t tiling_bytes = arena.bytes;
    blur->spectra = sb_take(&arena, piece_count(blur) * node_count(&blur->psf) * tile_floats(blur),
                            sizeof(float));
    blur->table_bytes = arena.bytes;
    return tiling_bytes;
}

void sb_plan_blur(struct sb_blur_operator *blur, const struct sb_device *device, struct sb_psf psf,
                  bool has_adjoint)
{
    *blur = (struct sb_blur_operator){
        device,
        psf,
        {sb_cut_axis(device, psf.down, 1, has_adjoint),
         sb_cut_axis(device, psf.across, 2, has_adjoint)},
        .ways = 1 + has_adjoint,
    };
    for (int axis = 0; axis < 2; axis++)
        blur->tilings[axis] = sb_allocate((int64_t)sizeof(struct sb_blur_tiling) * blur->ways *
                                          blur->cuttings[axis].pieces);
    struct sb_fft_spec stage = stage_of(blur);
    blur->host_bytes = place_tables(blur, NULL) + 2 * stage.count * sb_fft_bytes(&stage) +
                       sb_local_fft_work_bytes(&sb_cpu, &stage);
}

void sb_end_blur(struct sb_blur_operator *blur)
{
    free(blur->tilings[0]);
    free(blur->tilings[1]);
}

static struct sb_blurring blurring_of(const struct sb_blur_operator *blur, bool is_adjoint,
                                      int piece)
{
    int downs = blur->cuttings[0].pieces, acrosses = blur->cuttings[1].pieces;
    return (struct sb_blurring){
        blur->tilings[0][is_adjoint * downs + piece / acrosses],
        blur->tilings[1][is_adjoint * acrosses + piece % acrosses],
        .nodes_across = blur->psf.across.nodes,
        .is_adjoint = is_adjoint,
        .adds = piece > 0,
    };
}

static int64_t work_bytes(const struct sb_blur_operator *blur, int64_t frames)
{
    int64_t most = 1;
    for (int i = 0; i < blur->ways * piece_count(blur); i++) {
        struct sb_blurring blurring = blurring_of(blur, i % blur->ways, i / blur->ways);
        most = sb_max(most, sb_blurring_work_bytes(blur->device, &blurring, frames));
    }
    return most;
}

int64_t sb_size_blur(struct sb_blur_operator *blur, int64_t frames)
{
    int64_t batches = sb_clamp(work_bytes(blur, frames) / BATCH_BYTES, 1, frames);
    blur->batch = sb_ceil_div(frames, batches);
    return work_bytes(blur, blur->batch);
}

double sb_blur_work(const struct sb_blur_operator *blur)
{
    double transforms = 0;
    for (int piece = 0; piece < piece_count(blur); piece++) {
        struct sb_blurring it = blurring_of(blur, false, piece);
        transforms +=
            (double)(it.down.terms + it.down.strips) * (it.across.terms + it.across.strips);
    }
    double points = (double)blur->cuttings[0].length * blur->cuttings[1].length;
    return BUTTERFLY_NANOSECONDS * transforms * points * log2(points);
}

/* With its last tap at 0, so that the results of a tile come first in it. */
static void draw_kernel(const struct sb_blur_operator *blur, int64_t index, float *tile)
{
    const struct sb_cutting *down = &blur->cuttings[0], *across = &blur->cuttings[1];
    int64_t piece = index / node_count(&blur->psf), node = index % node_count(&blur->psf);
    int64_t top = piece / across->pieces * down->piece_taps;
    int64_t left = piece % across->pieces * across->piece_taps;
    const float *kernel = blur->psf.kernels + node * down->axis.taps * across->axis.taps;
    for (int i = 0; i < sb_min(down->piece_taps, down->axis.taps - top); i++) {
        int64_t y = (down->length + i + 1 - down->piece_taps) % down->length;
        for (int j = 0; j < sb_min(across->piece_taps, across->axis.taps - left); j++) {
            int64_t x = (across->length + j + 1 - across->piece_taps) % across->length;
            tile[2 * (y * across->length + x)] = kernel[(top + i) * across->axis.taps + left + j];
        }
    }
}

static void group_columns(const struct sb_fft_spec *stage, const float *from, float *to)
{
    enum { GROUP_FLOATS = 2 * SB_COLUMN_GROUP };
    int64_t rows = stage->length[0], groups = stage->length[1] / SB_COLUMN_GROUP;
    float scale = 1 / (float)(rows * stage->length[1]);
#pragma omp parallel for
    for (int64_t group = 0; group < stage->count * groups; group++) {
        for (int64_t y = 0; y < rows; y++) {
            int64_t at = (group / groups * rows + y) * groups + group % groups;
            for (int i = 0; i < GROUP_FLOATS; i++)
                to[(group * rows + y) * GROUP_FLOATS + i] = scale * from[at * GROUP_FLOATS + i];
        }
    }
}

static void load_spectra(const struct sb_blur_operator *blur)
{
    struct sb_fft_spec stage = stage_of(blur);
    int64_t total = piece_count(blur) * node_count(&blur->psf), bytes = sb_fft_bytes(&stage);
    float *tiles = sb_allocate(stage.count * bytes), *grouped = sb_allocate(stage.count * bytes);
    for (int64_t first = 0; first < total; first += stage.count) {
        stage.count = sb_min(stage.count, total - first);
        memset(tiles, 0, stage.count * bytes);
        for (int64_t i = 0; i < stage.count; i++)
            draw_kernel(blur, first + i, tiles + i * tile_floats(blur));
        sb_cpu_transform(&stage, tiles);
        group_columns(&stage, tiles, grouped);
        sb_copy_now(blur->device, blur->spectra + first * tile_floats(blur), grouped,
                    stage.count * bytes);
    }
    free(tiles);
    free(grouped);
}

void sb_load_blur(struct sb_blur_operator *blur, void *tables)
{
    int64_t tiling_bytes = place_tables(blur, NULL);
    char *tilings = sb_allocate(tiling_bytes);
    place_tilings(blur, &(struct sb_arena){tilings}, true);
    sb_copy_now(blur->device, tables, tilings, tiling_bytes);
    free(tilings);
    place_tables(blur, tables);
    load_spectra(blur);
}

void sb_apply_blur(const struct sb_blur_operator *blur, bool is_adjoint, const float *source,
                   float *result, int64_t frames, void *work)
{
    for (int64_t first = 0; first < frames; first += blur->batch) {
        for (int piece = 0; piece < piece_count(blur); piece++) {
            struct sb_blurring blurring = blurring_of(blur, is_adjoint, piece);
            blurring.spectra = blur->spectra + piece * node_count(&blur->psf) * tile_floats(blur);
            sb_blur(blur->device, &blurring,
                    source + first * blurring.down.sources * blurring.across.sources,
                    result + first * blurring.down.results * blurring.across.results,
                    sb_min(blur->batch, frames - first), work);
        }
    }
}

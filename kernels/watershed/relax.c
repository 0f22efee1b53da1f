/* Relaxing on the CPU. A thread takes a frame, or a band of the layers of one, and keeps a queue of
 * the voxels that have something new to offer. A winding plateau then costs no more than a square
 * one. */
#include <omp.h>
#include <string.h>

#include "kernels/watershed/neighbours.h"
#include "kernels/watershed/queue.h"

enum { MOST_BANDS = 256, THINNEST_BAND = 8 };

/* The work of one thread. The layers of the band are the only own ones of its relief. */
struct flood {
    struct sb_relief relief;
    enum sb_relaxation relaxation;
    int frame;
    struct sb_voxel_queue queue;
    bool has_changed;
};

SB_POINT double level_at(const struct sb_relief *relief, int32_t index)
{
    return sb_value_at((struct sb_values){relief->levels, relief->image.precision}, index);
}

SB_POINT struct sb_voxel_position place_at(const struct flood *flood, int dims, int layer, int row,
                                           int x)
{
    const struct sb_voxels *voxels = &flood->relief.voxels;
    int32_t index = (flood->frame * voxels->layers + layer) * voxels->rows + row;
    return sb_place_in(voxels, dims, (struct sb_voxel_row){index, layer, row}, x);
}

SB_POINT bool lower_level(const struct sb_relief *relief, double offered, int32_t index)
{
    double own = level_at(relief, index);
    if (offered >= own)
        return false;
    double ground = relief->sign * sb_value_at(relief->image, index);
    double level = offered > ground ? offered : ground;
    if (level >= own)
        return false;
    if (relief->image.precision == SB_SINGLE)
        ((float *)relief->levels)[index] = (float)level;
    else
        ((double *)relief->levels)[index] = level;
    return true;
}

/* Whether voxel `to` gets something from its neighbour. */
SB_POINT bool offer(const struct flood *flood, int32_t from, int32_t to)
{
    const struct sb_relief *relief = &flood->relief;
    if (flood->relaxation == SB_LOWER_LEVELS)
        return lower_level(relief, level_at(relief, from), to);
    int32_t distance = sb_distance_of(relief->marks[from]);
    if (distance >= sb_distance_of(relief->marks[to]) - 1 ||
        level_at(relief, from) != level_at(relief, to))
        return false;
    relief->marks[to] = distance + 1;
    return true;
}

static void enqueue(struct flood *flood, int32_t index)
{
    flood->has_changed = true;
    sb_enqueue(&flood->queue, index);
}

SB_POINT void offer_round(struct flood *flood, int dims, struct sb_voxel_position place)
{
    const struct sb_voxels *voxels = &flood->relief.voxels;
    SB_EACH_DIRECTION
    for (int direction = 0; direction < sb_directions(dims); direction++) {
        int32_t other = sb_neighbour(voxels, dims, place, direction);
        if (other >= 0 &&
            sb_is_own_layer(voxels, place.layer + sb_offset_to(dims, direction).layer) &&
            offer(flood, place.index, other))
            enqueue(flood, other);
    }
}

/* Passes levels on to the neighbours ahead, forwards or backwards through the band. Two such sweeps
 * leave little for the queue. */
SB_POINT void sweep(struct flood *flood, int dims, bool forwards)
{
    const struct sb_relief *relief = &flood->relief;
    const struct sb_voxels *voxels = &relief->voxels;
    for (int64_t i = 0, rows = voxels->own.count * voxels->rows; i < rows; i++) {
        int64_t row = voxels->own.first * voxels->rows + (forwards ? i : rows - 1 - i);
        int layer = (int)(row / voxels->rows), y = (int)(row % voxels->rows);
        for (int x = 0; x < voxels->columns; x++) {
            struct sb_voxel_position place =
                place_at(flood, dims, layer, y, forwards ? x : voxels->columns - 1 - x);
            double least = level_at(relief, place.index);
            SB_EACH_DIRECTION
            for (int direction = 0; direction < sb_directions(dims); direction++) {
                if (sb_leads_back(dims, direction) != forwards)
                    continue;
                int32_t other = sb_neighbour(voxels, dims, place, direction);
                double level = level_at(relief, other < 0 ? place.index : other);
                least = level < least ? level : least;
            }
            flood->has_changed |= lower_level(relief, least, place.index);
        }
    }
}

/* Queues a voxel of a plateau if it lies beside a way down, so that the rest is breadth first. */
SB_POINT void seek_way_down(struct flood *flood, int dims, struct sb_voxel_position place)
{
    const struct sb_relief *relief = &flood->relief;
    SB_EACH_DIRECTION
    for (int direction = 0; direction < sb_directions(dims); direction++) {
        int32_t other = sb_neighbour(&relief->voxels, dims, place, direction);
        if (other >= 0 && relief->marks[other] < 0 && offer(flood, other, place.index))
            enqueue(flood, place.index);
    }
}

SB_POINT void start_layer(struct flood *flood, int dims, int layer)
{
    const struct sb_voxels *voxels = &flood->relief.voxels;
    bool offers = !sb_is_own_layer(voxels, layer) || flood->relaxation == SB_LOWER_LEVELS;
    for (int row = 0; row < voxels->rows; row++) {
        for (int x = 0; x < voxels->columns; x++) {
            struct sb_voxel_position place = place_at(flood, dims, layer, row, x);
            if (offers)
                offer_round(flood, dims, place);
            else if (flood->relief.marks[place.index] > 0)
                seek_way_down(flood, dims, place);
        }
    }
}

SB_POINT void relax_in(struct flood *flood, int dims, bool again)
{
    const struct sb_voxels *voxels = &flood->relief.voxels;
    if (!again && flood->relaxation == SB_LOWER_LEVELS) {
        sweep(flood, dims, true);
        sweep(flood, dims, false);
    }
    int first = (int)voxels->own.first, end = first + (int)voxels->own.count;
    for (int layer = first - 1; layer <= end; layer += again ? end - first + 1 : 1) {
        if (layer >= 0 && layer < voxels->layers)
            start_layer(flood, dims, layer);
    }
    /* The list has had its chance when it has given as many voxels as the band has. */
    int64_t patience = voxels->own.count * sb_layer_size(voxels);
    for (int32_t index = 0; (index = sb_dequeue(&flood->queue)) >= 0;) {
        if (--patience == 0 && flood->relaxation == SB_LOWER_LEVELS)
            sb_turn_into_heap(&flood->queue);
        int32_t row = index / voxels->columns, layer = dims == 2 ? row : row / voxels->rows;
        struct sb_voxel_row line = {row, layer - flood->frame * voxels->layers,
                                    row - layer * voxels->rows};
        offer_round(flood, dims, sb_place_in(voxels, dims, line, index % voxels->columns));
    }
}

/* Returns whether anything has changed. */
static bool relax_band(const struct sb_relief *relief, enum sb_relaxation relaxation, int frame,
                       struct sb_range layers, bool again)
{
    const struct sb_voxels *voxels = &relief->voxels;
    int64_t first = ((int64_t)frame * voxels->layers + layers.first) * sb_layer_size(voxels);
    struct sb_voxel_queue queue = {relief->scratch, SB_END_OF_LIST, .heap = relief->marks + first,
                                   .levels = {relief->levels, relief->image.precision}};
    struct flood flood = {*relief, relaxation, frame, queue};
    flood.relief.voxels.own = layers;
    if (!again)
        memset(queue.links + first, 0, layers.count * sb_layer_size(voxels) * sizeof *queue.links);
    if (voxels->dims == 2)
        relax_in(&flood, 2, again);
    else
        relax_in(&flood, 3, again);
    return flood.has_changed;
}

/* The even and the odd bands take turns, so that no thread reads what another is writing. */
static void relax_bands(const struct sb_relief *relief, enum sb_relaxation relaxation, int bands,
                        bool again)
{
    bool has_changed[1 + MOST_BANDS + 1] = {0}, goes_on = true;
    for (int turn = 0; turn < 2 || goes_on; turn++) {
        goes_on = false;
#pragma omp parallel for schedule(dynamic) reduction(|| : goes_on)
        for (int band = turn % 2; band < bands; band += 2) {
            struct sb_range layers = sb_share(relief->voxels.own.count, band, bands);
            layers.first += relief->voxels.own.first;
            bool must_relax = turn < 2 || has_changed[band] || has_changed[band + 2];
            has_changed[band + 1] =
                must_relax && relax_band(relief, relaxation, 0, layers, again || turn >= 2);
            goes_on = goes_on || has_changed[band + 1];
        }
    }
}

void sb_cpu_relax(const struct sb_relief *relief, enum sb_relaxation relaxation, bool again)
{
    const struct sb_voxels *voxels = &relief->voxels;
    int64_t bands = sb_min(sb_min(MOST_BANDS, 2 * (int64_t)omp_get_max_threads()),
                           voxels->own.count / THINNEST_BAND);
    if (voxels->frames == 1 && bands > 2) {
        relax_bands(relief, relaxation, (int)bands, again);
        return;
    }
#pragma omp parallel for schedule(dynamic)
    for (int frame = 0; frame < voxels->frames; frame++)
        relax_band(relief, relaxation, frame, voxels->own, again);
}

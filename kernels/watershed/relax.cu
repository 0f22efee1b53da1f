/* Relaxing on a GPU, in rounds. A block settles a tile in shared memory. If that has changed voxels
 * on the tile's faces, the block lists the tiles beyond them for the next round. Values only ever
 * fall, so it does no harm that a tile may read its neighbour's while they change. */
#include <math.h>

#include "kernels/cuda/runtime.cuh"

extern "C" {
#include "kernels/watershed/watershed.h"
}
#include "kernels/watershed/neighbours.h"
#include "kernels/watershed/tiles.h"

/* A thread has a strand of this many voxels, one in each of as many layers. */
enum { EACH = 8, LONGEST_BATCH = 32, BLOCKS_AN_SM = 16 };

/* In shared memory a tile has a border of one voxel. */
template <int DIMS> struct shape {
    static constexpr int layers = DIMS == 2 ? SB_FLAT_TILE_LAYERS : SB_TILE_LAYERS;
    static constexpr int rows = DIMS == 2 ? 1 : SB_TILE_ROWS, row_border = DIMS - 2;
    static constexpr int threads = layers * rows * SB_TILE_COLUMNS / EACH;
    static constexpr int row_pitch = SB_TILE_COLUMNS + 2;
    static constexpr int layer_pitch = (rows + 2 * row_border) * row_pitch;
    static constexpr int size = (layers + 2) * layer_pitch;
};

/* A rule is a thread's strand. `take` reads one of its voxels, and tells whether that can still
 * fall; `fix` makes it one that cannot. `improve` gets the strand's place in shared memory. */
template <typename Real, int DIMS> struct lower_levels {
    using value = Real;
    static constexpr value beyond = INFINITY;
    value own[EACH];
    Real ground[EACH];

    static __device__ value *values(const sb_relief &relief)
    {
        return (Real *)relief.levels;
    }
    static __device__ value read(const sb_relief &relief, int32_t index)
    {
        return values(relief)[index];
    }
    __device__ void fix(int i)
    {
        own[i] = ground[i] = beyond;
    }
    __device__ bool take(const sb_relief &relief, int i, sb_voxel_position place)
    {
        ground[i] = (Real)relief.sign * ((const Real *)relief.image.data)[place.index];
        return own[i] > ground[i];
    }
    /* What one voxel gains is passed along the strand at once, in both directions. */
    __device__ void improve(const value *strand)
    {
        using tile = shape<DIMS>;
        value least[EACH + 2];
#pragma unroll
        for (int i = 0; i < EACH + 2; i++) {
            least[i] = beyond;
#pragma unroll
            for (int y = -tile::row_border; y <= tile::row_border; y++) {
                const value *row = strand + (i - 1) * tile::layer_pitch + y * tile::row_pitch;
                least[i] = min(min(least[i], row[0]), min(row[-1], row[1]));
            }
        }
#pragma unroll
        for (int i = 0; i < EACH; i++)
            lower(i, min(min(least[i], least[i + 1]), min(least[i + 2], i ? own[i - 1] : beyond)));
#pragma unroll
        for (int i = EACH - 2; i >= 0; i--)
            lower(i, own[i + 1]);
    }
    __device__ void lower(int i, value offered)
    {
        own[i] = min(own[i], max(ground[i], offered));
    }
};

template <typename Real, int DIMS> struct shorten_distances {
    using value = int32_t;
    static constexpr value beyond = SB_NO_WAY;
    value own[EACH];
    unsigned equals[EACH]; /* A bit for each direction in which the level is the same. */

    static __device__ value *values(const sb_relief &relief)
    {
        return relief.marks;
    }
    static __device__ value read(const sb_relief &relief, int32_t index)
    {
        return sb_distance_of(relief.marks[index]);
    }
    __device__ void fix(int i)
    {
        own[i] = beyond;
        equals[i] = 0;
    }
    __device__ bool take(const sb_relief &relief, int i, sb_voxel_position place)
    {
        const Real *levels = (const Real *)relief.levels;
        equals[i] = 0;
        if (own[i] <= 1)
            return false;
        SB_EACH_DIRECTION
        for (int direction = 0; direction < sb_directions(DIMS); direction++) {
            int32_t other = sb_neighbour(&relief.voxels, DIMS, place, direction);
            equals[i] |= (unsigned)(other >= 0 && levels[other] == levels[place.index])
                         << direction;
        }
        return equals[i];
    }
    __device__ void improve(const value *strand)
    {
        using tile = shape<DIMS>;
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            if (!equals[i] || own[i] <= 1)
                continue;
            value least = own[i] - 1;
            SB_EACH_DIRECTION
            for (int direction = 0; direction < sb_directions(DIMS); direction++) {
                struct sb_offset step = sb_offset_to(DIMS, direction);
                if (equals[i] >> direction & 1)
                    least = min(least, strand[(i + step.layer) * tile::layer_pitch +
                                              step.row * tile::row_pitch + step.column]);
            }
            own[i] = least + 1;
        }
    }
};

/* In the scratch. Round r takes the counts[r % 3] tiles of list r % 2, and fills the other list. */
struct calendar {
    sb_tile_counts counts_of;
    int tiles;
    int32_t *counts, *listed_for, *lists;
};

/* Among the tiles, or among the voxels. */
struct position {
    int frame, layer, row, column;
};

template <int DIMS>
static __device__ sb_voxel_position place_of(const sb_voxels &voxels, position at, int layers_on)
{
    int layer = at.layer + layers_on;
    sb_voxel_row row = {(at.frame * voxels.layers + layer) * voxels.rows + at.row, layer, at.row};
    return sb_place_in(&voxels, DIMS, row, at.column);
}

template <typename Rule, int DIMS>
static __device__ void load_tile(const sb_relief &relief, position corner,
                                 typename Rule::value *values)
{
    using tile = shape<DIMS>;
    const sb_voxels &voxels = relief.voxels;
#pragma unroll 7
    for (int i = threadIdx.x; i < tile::size; i += tile::threads) {
        position at = {corner.frame, corner.layer - 1 + i / tile::layer_pitch,
                       corner.row - tile::row_border + i % tile::layer_pitch / tile::row_pitch,
                       corner.column - 1 + i % tile::row_pitch};
        bool is_inside = (unsigned)at.layer < (unsigned)voxels.layers &&
                         (unsigned)at.row < (unsigned)voxels.rows &&
                         (unsigned)at.column < (unsigned)voxels.columns;
        values[i] =
            is_inside ? Rule::read(relief, place_of<DIMS>(voxels, at, 0).index) : Rule::beyond;
    }
}

/* Returns a bit for each voxel of the strand that has fallen. */
template <typename Rule, int DIMS>
static __device__ unsigned settle(Rule &rule, bool can_fall, typename Rule::value *strand)
{
    for (unsigned fallen = 0;;) {
        unsigned falling = 0;
        if (can_fall) {
            Rule before = rule;
            rule.improve(strand);
#pragma unroll
            for (int i = 0; i < EACH; i++)
                falling |= (unsigned)(rule.own[i] < before.own[i]) << i;
        }
        if (!__syncthreads_or(falling))
            return fallen;
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            if (falling >> i & 1)
                strand[i * shape<DIMS>::layer_pitch] = rule.own[i];
        }
        fallen |= falling;
        __syncthreads();
    }
}

/* Returns a bit for each face of the tile on which this thread has changed a voxel. */
template <typename Rule, int DIMS>
static __device__ unsigned relax_tile(const sb_relief &relief, position place)
{
    using tile = shape<DIMS>;
    __shared__ typename Rule::value values[tile::size];
    const sb_voxels &voxels = relief.voxels;
    position corner = {place.frame, (int)voxels.own.first + place.layer * tile::layers,
                       place.row * tile::rows, place.column * SB_TILE_COLUMNS};
    int x = threadIdx.x % SB_TILE_COLUMNS, y = threadIdx.x / SB_TILE_COLUMNS % tile::rows;
    int z = threadIdx.x / SB_TILE_COLUMNS / tile::rows * EACH;
    position first = {corner.frame, corner.layer + z, corner.row + y, corner.column + x};
    int count = first.row < voxels.rows && first.column < voxels.columns
                    ? (int)(voxels.own.first + voxels.own.count) - first.layer
                    : 0;
    Rule rule;
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        if (i < count)
            rule.own[i] = Rule::read(relief, place_of<DIMS>(voxels, first, i).index);
        else
            rule.fix(i);
    }
    bool can_fall = false;
#pragma unroll
    for (int i = 0; i < EACH; i++)
        can_fall |= i < count && rule.take(relief, i, place_of<DIMS>(voxels, first, i));
    if (!__syncthreads_or(can_fall))
        return 0;

    load_tile<Rule, DIMS>(relief, corner, values);
    __syncthreads();
    int centre = (z + 1) * tile::layer_pitch + (y + tile::row_border) * tile::row_pitch + x + 1;
    unsigned fallen = settle<Rule, DIMS>(rule, can_fall, values + centre), faces = 0;
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        if (fallen >> i & 1) {
            Rule::values(relief)[place_of<DIMS>(voxels, first, i).index] = rule.own[i];
            faces |= sb_faces_at(0, z + i, 0, tile::layers - 1) |
                     sb_faces_at(1, y, 0, tile::rows - 1) |
                     sb_faces_at(2, x, 0, SB_TILE_COLUMNS - 1);
        }
    }
    return faces;
}

static __device__ void list_neighbour(const calendar &plan, int tile, position place,
                                      struct sb_offset step, int round)
{
    sb_tile_counts counts = plan.counts_of;
    if ((unsigned)(place.layer + step.layer) >= (unsigned)counts.layers ||
        (unsigned)(place.row + step.row) >= (unsigned)counts.rows ||
        (unsigned)(place.column + step.column) >= (unsigned)counts.columns)
        return;
    tile += (step.layer * counts.rows + step.row) * counts.columns + step.column;
    if (atomicExch(&plan.listed_for[tile], round) != round)
        plan.lists[(int64_t)(round % 2) * plan.tiles + atomicAdd(&plan.counts[round % 3], 1)] =
            tile;
}

/* Round 0 is for all tiles, or with `again` for those beside the halos. */
template <typename Rule, int DIMS>
static __global__ void __launch_bounds__(shape<DIMS>::threads)
    relax(const sb_relief relief, const calendar plan, int round, bool again)
{
    __shared__ unsigned changed_faces;
    sb_tile_counts counts = plan.counts_of;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        plan.counts[(round + 2) % 3] = 0;
    unsigned due = round ? plan.counts[round % 3] : plan.tiles;
    for (unsigned i = blockIdx.x; i < due; i += gridDim.x) {
        int tile = round ? plan.lists[(int64_t)(round % 2) * plan.tiles + i] : i;
        int line = tile / counts.columns, layer = line / counts.rows;
        position place = {layer / counts.layers, layer % counts.layers, line % counts.rows,
                          tile % counts.columns};
        if (round == 0 && again && place.layer > 0 && place.layer < counts.layers - 1)
            continue;
        if (threadIdx.x == 0)
            changed_faces = 0;
        unsigned faces = relax_tile<Rule, DIMS>(relief, place);
        if (faces)
            atomicOr(&changed_faces, faces);
        __syncthreads();
        if (threadIdx.x < sb_directions(DIMS)) {
            struct sb_offset step = sb_offset_to(DIMS, threadIdx.x);
            if ((sb_faces_ahead(step) & ~changed_faces) == 0)
                list_neighbour(plan, tile, place, step, round + 1);
        }
        __syncthreads();
    }
}

template <typename Rule, int DIMS>
static void run_rounds(const sb_device *device, const sb_relief &relief, bool again)
{
    int32_t *scratch = (int32_t *)relief.scratch;
    int tiles = (int)sb_all_tiles(&relief.voxels);
    calendar plan = {sb_count_tiles(&relief.voxels), tiles, scratch, scratch + 3,
                     scratch + 3 + tiles};
    sb_device_clear(device, SB_COMPUTE, scratch, (3 + (int64_t)tiles) * sizeof *scratch);
    unsigned later_blocks =
        sb_min(tiles, BLOCKS_AN_SM * sb_card_of(device)->properties.multiProcessorCount);

    /* Asking whether to go on takes longer than a round with little to do. */
    for (int round = 0, due = tiles; due > 0;) {
        for (int64_t batch = sb_clamp(round, 1, LONGEST_BATCH); batch > 0; batch--, round++)
            relax<Rule, DIMS><<<round ? later_blocks : tiles, shape<DIMS>::threads, 0,
                                sb_cuda_stream(device, SB_COMPUTE)>>>(relief, plan, round, again);
        if (!sb_cuda_check(device, cudaGetLastError(), "relaxing"))
            return;
        sb_copy_now(device, &due, plan.counts + round % 3, sizeof due);
    }
}

template <typename Real, int DIMS>
static void relax_in(const sb_device *device, const sb_relief &relief, sb_relaxation relaxation,
                     bool again)
{
    if (relaxation == SB_LOWER_LEVELS)
        run_rounds<lower_levels<Real, DIMS>, DIMS>(device, relief, again);
    else
        run_rounds<shorten_distances<Real, DIMS>, DIMS>(device, relief, again);
}

void sb_cuda_relax(const sb_device *device, const sb_relief *relief, sb_relaxation relaxation,
                   bool again)
{
    bool is_single = relief->image.precision == SB_SINGLE;
    auto flat = is_single ? relax_in<float, 2> : relax_in<double, 2>;
    auto deep = is_single ? relax_in<float, 3> : relax_in<double, 3>;
    (relief->voxels.dims == 2 ? flat : deep)(device, *relief, relaxation, again);
}

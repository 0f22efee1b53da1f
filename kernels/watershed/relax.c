/* Relaxing on the CPU: a thread takes a frame, and keeps a queue of the pixels that have something
 * new to offer. A winding plateau then costs no more than a square one. */
#include <string.h>

#include "kernels/watershed/neighbours.h"

struct flood {
    struct sb_relief relief; /* Of one frame. */
    enum sb_relaxation relaxation;
    int32_t *queue; /* A ring with room for every pixel. */
    bool *queued;
    int64_t size, head, length;
};

static inline double real_at(const struct sb_relief *relief, const void *reals, int32_t index)
{
    return relief->precision == SB_SINGLE ? ((const float *)reals)[index]
                                          : ((const double *)reals)[index];
}

static inline bool lower_level(const struct sb_relief *relief, double offered, int32_t index)
{
    double ground = relief->sign * real_at(relief, relief->image, index);
    double level = offered > ground ? offered : ground;
    if (level >= real_at(relief, relief->levels, index))
        return false;
    if (relief->precision == SB_SINGLE)
        ((float *)relief->levels)[index] = (float)level;
    else
        ((double *)relief->levels)[index] = level;
    return true;
}

/* Whether pixel `to` gets something from its neighbour. */
static inline bool offer(const struct flood *flood, int32_t from, int32_t to)
{
    const struct sb_relief *relief = &flood->relief;
    double level = real_at(relief, relief->levels, from);
    if (flood->relaxation == SB_LOWER_LEVELS)
        return lower_level(relief, level, to);
    if (relief->marks[from] >= relief->marks[to] - 1 ||
        level != real_at(relief, relief->levels, to))
        return false;
    relief->marks[to] = relief->marks[from] + 1;
    return true;
}

static inline void enqueue(struct flood *flood, int32_t index)
{
    if (flood->queued[index])
        return;
    flood->queued[index] = true;
    int64_t tail = flood->head + flood->length++;
    flood->queue[tail < flood->size ? tail : tail - flood->size] = index;
}

static inline void offer_round(struct flood *flood, struct sb_place place)
{
    const struct sb_relief *relief = &flood->relief;
#pragma GCC unroll 8
    for (int direction = 0; direction < SB_NEIGHBOURS; direction++) {
        int32_t other = sb_neighbour(relief, place, direction);
        if (other >= 0 && sb_is_own_row(relief, place.y + sb_step_down(direction)) &&
            offer(flood, place.index, other))
            enqueue(flood, other);
    }
}

/* Passes levels on to the four neighbours ahead, down or up the frame. Two such sweeps leave little
 * for the queue. */
static void sweep(const struct flood *flood, bool downward)
{
    const struct sb_relief *relief = &flood->relief;
    for (int64_t row = 0; row < relief->own.count; row++) {
        int y = (int)(relief->own.first + (downward ? row : relief->own.count - 1 - row));
        for (int column = 0; column < relief->columns; column++) {
            struct sb_place place =
                sb_place_of(relief, 0, y, downward ? column : relief->columns - 1 - column);
            double least = real_at(relief, relief->levels, place.index);
#pragma GCC unroll 4
            for (int i = 0; i < SB_NEIGHBOURS / 2; i++) {
                int32_t other = downward ? sb_neighbour(relief, place, (SB_W + i) % SB_NEIGHBOURS)
                                         : sb_neighbour(relief, place, SB_E + i);
                double level = real_at(relief, relief->levels, other < 0 ? place.index : other);
                least = level < least ? level : least;
            }
            lower_level(relief, least, place.index);
        }
    }
}

/* Queues a pixel of a plateau if it lies beside a way down, so that the rest is breadth first. */
static void seek_way_down(struct flood *flood, struct sb_place place)
{
    const struct sb_relief *relief = &flood->relief;
    for (int direction = 0; direction < SB_NEIGHBOURS; direction++) {
        int32_t other = sb_neighbour(relief, place, direction);
        if (other >= 0 && relief->marks[other] == 0 && offer(flood, other, place.index))
            enqueue(flood, place.index);
    }
}

static void start_queue(struct flood *flood, bool again)
{
    const struct sb_relief *relief = &flood->relief;
    for (int y = 0; y < relief->rows; y++) {
        bool is_halo = !sb_is_own_row(relief, y);
        for (int x = 0; x < relief->columns && (is_halo || !again); x++) {
            struct sb_place place = sb_place_of(relief, 0, y, x);
            if (is_halo || flood->relaxation == SB_LOWER_LEVELS)
                offer_round(flood, place);
            else if (relief->marks[place.index] > 0)
                seek_way_down(flood, place);
        }
    }
}

static void relax_frame(struct flood flood, bool again)
{
    if (!again)
        memset(flood.queued, 0, flood.size);
    if (!again && flood.relaxation == SB_LOWER_LEVELS) {
        sweep(&flood, true);
        sweep(&flood, false);
    }
    for (start_queue(&flood, again); flood.length > 0;) {
        int32_t index = flood.queue[flood.head];
        flood.head = flood.head + 1 == flood.size ? 0 : flood.head + 1;
        flood.length--;
        flood.queued[index] = false;
        int columns = flood.relief.columns;
        offer_round(&flood, (struct sb_place){index, index / columns, index % columns});
    }
}

void sb_cpu_relax(const struct sb_relief *relief, enum sb_relaxation relaxation, bool again)
{
    int64_t size = (int64_t)relief->rows * relief->columns;
    int32_t *queues = relief->work;
    bool *flags = (bool *)(queues + relief->frames * size);
#pragma omp parallel for schedule(dynamic)
    for (int frame = 0; frame < relief->frames; frame++) {
        int64_t first = frame * size, offset = first * sb_real_bytes(relief->precision);
        struct flood flood = {*relief, relaxation, queues + first, flags + first, size};
        flood.relief.image = (const char *)relief->image + offset;
        flood.relief.levels = (char *)relief->levels + offset;
        flood.relief.marks += first;
        relax_frame(flood, again);
    }
}

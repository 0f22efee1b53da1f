/* The queue of one CPU thread in sb_relax(). It holds the voxels whose values have fallen, and
 * whose neighbours must therefore be checked.
 *
 * The queue starts as a first-in, first-out list. That is fastest as long as few voxels fall more
 * than once. But a flood that spreads far keeps finding lower passes between basins, and each pass
 * makes all the voxels behind it fall again. So the list can be turned into a heap, which gives the
 * lowest voxel first. */
#ifndef SB_WATERSHED_QUEUE_H
#define SB_WATERSHED_QUEUE_H

#include "kernels/regions/voxels.h"

enum { SB_END_OF_LIST = -1 };

struct sb_voxel_queue {
    /* A voxel's link is 0 unless the voxel is queued, so all links are 0 in the end. In the list, a
     * link is 1 plus the index of the next voxel. In the heap, it is 1 plus the voxel's own
     * position. */
    int32_t *links;
    int32_t head, tail; /* The ends of the list, each as 1 plus an index. */

    bool is_heap;
    int32_t *heap; /* It has room for every voxel that may be queued. */
    int64_t size;
    struct sb_values levels;
};

SB_POINT double sb_level_in_heap(const struct sb_voxel_queue *queue, int64_t place)
{
    return sb_value_at(queue->levels, queue->heap[place]);
}

SB_POINT void sb_put_in_heap(struct sb_voxel_queue *queue, int64_t place, int32_t index)
{
    queue->heap[place] = index;
    queue->links[index] = (int32_t)place + 1;
}

static inline void sb_rise_in_heap(struct sb_voxel_queue *queue, int32_t index)
{
    double level = sb_value_at(queue->levels, index);
    int64_t place = queue->links[index] ? queue->links[index] - 1 : queue->size++;
    for (; place > 0 && level < sb_level_in_heap(queue, (place - 1) / 2); place = (place - 1) / 2)
        sb_put_in_heap(queue, place, queue->heap[(place - 1) / 2]);
    sb_put_in_heap(queue, place, index);
}

static inline int32_t sb_take_lowest(struct sb_voxel_queue *queue)
{
    int32_t lowest = queue->heap[0], last = queue->heap[--queue->size];
    double level = sb_value_at(queue->levels, last);
    int64_t place = 0;
    for (int64_t child = 1; child < queue->size; place = child, child = 2 * child + 1) {
        child += child + 1 < queue->size &&
                 sb_level_in_heap(queue, child + 1) < sb_level_in_heap(queue, child);
        if (level <= sb_level_in_heap(queue, child))
            break;
        sb_put_in_heap(queue, place, queue->heap[child]);
    }
    sb_put_in_heap(queue, place, last);
    queue->links[lowest] = 0;
    return lowest;
}

/* Queues a voxel whose value has just fallen. The voxel may be in the queue already. */
static inline void sb_enqueue(struct sb_voxel_queue *queue, int32_t index)
{
    if (queue->is_heap) {
        sb_rise_in_heap(queue, index);
    } else if (!queue->links[index]) {
        *(queue->head == SB_END_OF_LIST ? &queue->head : &queue->links[queue->tail - 1]) =
            index + 1;
        queue->tail = index + 1;
        queue->links[index] = SB_END_OF_LIST;
    }
}

/* Removes the next voxel and returns its index, or returns -1 if the queue is empty. */
SB_POINT int32_t sb_dequeue(struct sb_voxel_queue *queue)
{
    if (queue->is_heap)
        return queue->size > 0 ? sb_take_lowest(queue) : -1;
    if (queue->head == SB_END_OF_LIST)
        return -1;
    int32_t index = queue->head - 1;
    queue->head = queue->links[index];
    queue->links[index] = 0;
    return index;
}

static inline void sb_turn_into_heap(struct sb_voxel_queue *queue)
{
    for (int32_t index = 0; (index = sb_dequeue(queue)) >= 0;)
        sb_rise_in_heap(queue, index);
    queue->is_heap = true;
}

#endif

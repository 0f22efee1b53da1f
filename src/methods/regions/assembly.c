/* The voxels that a set of trees has in one slab are a part, and are measured together. The sums of
 * each part are sent to the part that has the head of its region. The reply is the region's
 * label. */
#include "src/methods/regions/assembly.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/methods/regions/table.h"

/* The parts of a rank. Their sums are in the segmentation's list. */
struct parts {
    int64_t count;
    int64_t *of_tree;
    int64_t *keys; /* Of their regions, or HEAD. */
};

enum { HEAD = -1 };

struct sent_sums {
    int64_t tree; /* The head, on the rank that the sums go to. */
    struct sb_sums sums;
};

/* `latest` has, for each set, 1 more than its latest part. The parts with heads come first, so that
 * they are in the order of the heads. */
static void divide_slab(struct parts *parts, struct sb_tree_sets *sets, struct sb_range trees,
                        int64_t *latest)
{
    int64_t first = parts->count;
    for (int takes_all = 0; takes_all < 2; takes_all++) {
        for (int64_t tree = trees.first; tree < trees.first + trees.count; tree++) {
            int64_t set = sb_set_of(sets, tree);
            if (latest[set] <= first && (takes_all || sb_is_head(sets, tree))) {
                parts->keys = sb_grow(parts->keys, parts->count, sizeof *parts->keys);
                parts->keys[parts->count++] = takes_all ? sets->keys[set] : HEAD;
                latest[set] = parts->count;
            }
            parts->of_tree[tree] = latest[set] - 1;
        }
    }
}

static void measure_parts(const struct sb_slabs *slabs, struct sb_tree_sets *sets,
                          struct parts *parts)
{
    int64_t *latest = sb_allocate(sets->count * (int64_t)sizeof *latest);
    for (const struct sb_slab *slab = slabs->list; slab < slabs->list + slabs->count; slab++) {
        int64_t first = parts->count;
        divide_slab(parts, sets, slab->trees, latest);
        sb_require_list_room(slabs->segmentation, sets->count, parts->count);
        int32_t *slots = sb_allocate(slab->trees.count * (int64_t)sizeof *slots);
        for (int64_t i = 0; i < slab->trees.count; i++)
            slots[i] = (int32_t)(parts->of_tree[slab->trees.first + i] - first);
        struct sb_subvolume subvolume = sb_visit_slab(
            slabs, slab,
            SB_ARRAY_BIT(SB_NUMBERS) | SB_ARRAY_BIT(SB_INTENSITY) | SB_ARRAY_BIT(SB_MARKERS));
        sb_measure_subvolume(slabs->segmentation, &subvolume, slots, slab->trees.count,
                             (struct sb_range){0, parts->count - first}, first);
        free(slots);
    }
    free(latest);
    sb_agree();
}

/* Moves the sums of the heads to the front of the list, and sends the others off. A part's key is
 * replaced by its place: among the heads, or after those among the sent sums. A part that has no
 * own voxels gets the place after all of them. */
static struct sb_all_to_all send_parts(struct parts *parts, struct sb_sums *sums, int64_t *heads)
{
    int64_t count = 0;
    *heads = 0;
    for (int64_t i = 0; i < parts->count; i++) {
        *heads += parts->keys[i] == HEAD;
        count += parts->keys[i] != HEAD && sums[i].area > 0;
    }
    struct sent_sums *outgoing = sb_allocate(count * (int64_t)sizeof *outgoing);
    int *ranks = sb_allocate(count * (int64_t)sizeof *ranks);
    for (int64_t i = 0, kept = 0, sent = 0; i < parts->count; i++) {
        int64_t key = parts->keys[i];
        if (key == HEAD) {
            sums[kept] = sums[i];
            parts->keys[i] = kept++;
        } else if (sums[i].area > 0) {
            outgoing[sent] = (struct sent_sums){sb_tree_of_key(key), sums[i]};
            ranks[sent] = sb_rank_of_key(key);
            parts->keys[i] = *heads + sent++;
        } else {
            parts->keys[i] = *heads + count;
        }
    }
    struct sb_all_to_all lists = sb_all_to_all(outgoing, ranks, count, sizeof *outgoing);
    free(ranks);
    free(outgoing);
    return lists;
}

static int64_t place_of(const struct parts *parts, int64_t tree)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every tree lies in a part
    return parts->keys[parts->of_tree[tree]];
}

static int64_t sum_of_all(int64_t value)
{
    sb_sum_over_all(&value, 1);
    return value;
}

/* The ranks' rows of a frame follow each other in the table. */
static void list_regions(const struct sb_slabs *slabs, const struct sb_sums *regions, int64_t count,
                         int64_t label)
{
    sb_list_regions(slabs->segmentation, slabs->frame * slabs->layout.ranks + slabs->layout.rank,
                    slabs->frame, regions, count, label);
}

/* Markers with one label may lie anywhere. So each rank collects a range of the labels. */
static int64_t list_by_marker(const struct sb_slabs *slabs, struct sb_sums *regions, int64_t count)
{
    count = sb_merge_by_marker(regions, count);
    int64_t end = 1 - sb_least_of_all(count ? -(int64_t)regions[count - 1].marker : 0);
    int *ranks = sb_allocate(count * (int64_t)sizeof *ranks);
    for (int64_t i = 0; i < count; i++)
        ranks[i] = (int)((int64_t)regions[i].marker * slabs->layout.ranks / end);
    struct sb_all_to_all lists = sb_all_to_all(regions, ranks, count, sizeof *regions);
    count = sb_merge_by_marker(lists.received, lists.count);
    list_regions(slabs, lists.received, count, 0);
    sb_free_all_to_all(&lists);
    free(ranks);
    return sum_of_all(count);
}

/* Labels the heads, lists their regions, and returns how many all ranks have. */
static int64_t label_heads(const struct sb_slabs *slabs, int64_t heads, int64_t *labels)
{
    const struct sb_segmentation *segmentation = slabs->segmentation;
    struct sb_sums *regions = segmentation->list->sums;
    int64_t kept = sb_count_kept(segmentation, regions, heads);
    int64_t first_label = sb_sum_over_lower(kept) + 1;
    sb_label_regions(segmentation, regions, heads, first_label, labels);
    if (segmentation->inputs[SB_MARKERS])
        return list_by_marker(slabs, regions, heads);

    int64_t total = sum_of_all(kept);
    if (total > INT32_MAX && segmentation->label_element == SB_INT32)
        sb_refuse("the image has %" PRId64 " %ss, and int32 labels end at 2^31 - 1; %s", total,
                  segmentation->noun, segmentation->cure);
    list_regions(slabs, regions, heads, first_label);
    return total;
}

int64_t sb_assemble_regions(const struct sb_slabs *slabs, struct sb_tree_sets *sets,
                            int64_t *tree_labels)
{
    struct parts parts = {.of_tree = tree_labels};
    measure_parts(slabs, sets, &parts);
    struct sb_sums *regions = slabs->segmentation->list->sums;
    int64_t heads = 0;
    struct sb_all_to_all lists = send_parts(&parts, regions, &heads);
    const struct sent_sums *received = lists.received;
    for (int64_t i = 0; i < lists.count; i++)
        sb_add_sums(&regions[place_of(&parts, received[i].tree)], &received[i].sums);

    int64_t *labels = sb_allocate((parts.count + 1) * (int64_t)sizeof *labels);
    int64_t *answers = sb_allocate(lists.count * (int64_t)sizeof *answers);
    int64_t total = label_heads(slabs, heads, labels);
    for (int64_t i = 0; i < lists.count; i++)
        answers[i] = labels[place_of(&parts, received[i].tree)];
    sb_reply_to_all(&lists, answers, labels + heads);
    for (int64_t tree = 0; tree < sets->count; tree++)
        tree_labels[tree] = labels[place_of(&parts, tree)];
    free(answers);
    free(labels);
    free(parts.keys);
    sb_free_all_to_all(&lists);
    return total;
}

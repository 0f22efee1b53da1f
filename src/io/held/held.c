#include "src/io/held/held.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/io/base/paths.h"

struct sb_guesses sb_guesses;

/* The newest comes first. */
static struct sb_held *all;

struct sb_held *sb_new_held(const char *path, bool is_placeholder)
{
    struct sb_held *held = sb_allocate(sizeof *held);
    *held = (struct sb_held){sb_format("%s", path), all ? all->number + 1 : 0, is_placeholder,
                             .next = all};
    held->storage.path = held->path;
    return all = held;
}

void sb_release_held(struct sb_held *held)
{
    if (!held)
        return;
    struct sb_held **link = &all;
    while (*link != held)
        link = &(*link)->next;
    *link = held->next;
    sb_empty_storage(&held->storage);
    for (int i = 0; i < held->count; i++) {
        free((char *)held->datasets[i].dataset.name);
        free(held->datasets[i].pieces);
    }
    for (int i = 0; i < held->attribute_count; i++) {
        free(held->attributes[i].object);
        free(held->attributes[i].name);
        free(held->attributes[i].text);
    }
    free(held->datasets);
    free(held->attributes);
    free(held->path);
    free(held);
}

void sb_release_all_held(void)
{
    while (all)
        sb_release_held(all);
}

struct sb_held *sb_find_held(const char *path)
{
    struct sb_held *held = all;
    while (held && !(held->is_complete &&
                     (strcmp(held->path, path) == 0 || sb_reads_output(path, held->path))))
        held = held->next;
    return held;
}

struct sb_held *sb_numbered_held(int number)
{
    struct sb_held *held = all;
    while (held && held->number != number)
        held = held->next;
    return held;
}

bool sb_is_wanted(const struct sb_held *held, const char *name)
{
    char *const *wanted = held->wanted;
    while (wanted && *wanted && strcmp(*wanted, name) != 0)
        wanted++;
    return !wanted || *wanted;
}

struct sb_held_dataset *sb_add_held_dataset(struct sb_held *held, const struct sb_dataset *dataset)
{
    held->datasets = sb_grow(held->datasets, held->count, sizeof *held->datasets);
    struct sb_held_dataset *added = &held->datasets[held->count++];
    *added = (struct sb_held_dataset){*dataset, .is_kept = !held->is_placeholder &&
                                                           sb_is_wanted(held, dataset->name)};
    added->dataset.name = sb_format("%s", dataset->name);
    added->dataset.units = NULL;
    return added;
}

void sb_set_held_attribute(struct sb_held *held, const char *object, const char *name, char *text)
{
    held->attributes = sb_grow(held->attributes, held->attribute_count, sizeof *held->attributes);
    held->attributes[held->attribute_count++] =
        (struct sb_held_attribute){sb_format("%s", object), sb_format("%s", name), text};
}

/* The last value counts. */
const char *sb_held_attribute(const struct sb_held *held, const char *object, const char *name)
{
    for (int i = held->attribute_count - 1; i >= 0; i--) {
        const struct sb_held_attribute *attribute = &held->attributes[i];
        if (strcmp(attribute->object, object) == 0 && strcmp(attribute->name, name) == 0)
            return attribute->text;
    }
    return NULL;
}

static struct sb_tier_bytes add_up(bool with_placeholders)
{
    struct sb_tier_bytes sum = {0};
    for (const struct sb_held *held = all; held; held = held->next) {
        for (enum sb_tier tier = 0; (with_placeholders || !held->is_placeholder) && tier < SB_TIERS;
             tier++)
            sum.bytes[tier] += held->storage.taken.bytes[tier];
    }
    return sum;
}

struct sb_tier_bytes sb_held_bytes(void)
{
    return add_up(false);
}

struct sb_tier_bytes sb_predicted_bytes(void)
{
    return add_up(true);
}

bool sb_holds_any_output(void)
{
    const struct sb_held *held = all;
    while (held && !held->is_complete)
        held = held->next;
    return held;
}

static int64_t fit_tier(enum sb_tier tier, struct sb_tier_bytes room)
{
    int64_t moved = 0;
    for (struct sb_held *held = all; held; held = held->next) {
        for (int i = held->storage.count - 1; i >= 0; i--) {
            struct sb_stored_block block = held->storage.blocks[i];
            struct sb_tier_bytes taken = sb_held_bytes();
            if (block.tier != tier || taken.bytes[tier] <= room.bytes[tier])
                continue;
            bool suits_host = tier == SB_GPU_MEMORY && taken.bytes[SB_HOST_MEMORY] + block.bytes <=
                                                           room.bytes[SB_HOST_MEMORY];
            sb_demote_block(&held->storage, i, suits_host ? SB_HOST_MEMORY : SB_SCRATCH_FILE);
            moved += block.bytes;
        }
    }
    return moved;
}

int64_t sb_fit_held(struct sb_tier_bytes room)
{
    int64_t moved = fit_tier(SB_HOST_MEMORY, room);
    return moved + fit_tier(SB_GPU_MEMORY, room);
}

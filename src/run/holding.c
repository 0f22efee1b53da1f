#include "src/run/holding.h"

#include "src/base/node.h"
#include "src/base/world.h"
#include "src/io/base/paths.h"
#include "src/run/array/transfer.h"

/* A limit that the user has given may exceed what other programs leave. */
struct sb_tier_bytes sb_spare_room(const struct sb_job *job)
{
    const struct sb_resources *resources = &job->resources;
    struct sb_tier_bytes held = sb_held_bytes();
    int64_t on_gpu = resources->device_bytes, on_host = resources->host_bytes;
    bool is_here = !job->step->common.ranks, uses_gpu = !resources->device->is_host;
    if (is_here)
        on_host = sb_min(on_host, sb_share_available_memory(held.bytes[SB_HOST_MEMORY]));
    if (is_here && uses_gpu && !resources->device->is_estimated)
        on_gpu = sb_min(on_gpu, sb_share_gpu(held.bytes[SB_GPU_MEMORY]).bytes);
    /* A transfer that stays on the GPU has two blocks there, which no plan counts. */
    int64_t blocks = 2 * sb_min(SB_DEVICE_BLOCK_BYTES, job->report.device_bytes);
    return (struct sb_tier_bytes){{
        uses_gpu ? sb_least_of_all(on_gpu - job->report.device_bytes - blocks) : INT64_MAX,
        sb_least_of_all(on_host - job->report.host_bytes),
    }};
}

static int64_t share_of(const struct sb_job *job, const struct sb_dataset *datasets, int count)
{
    int64_t bytes = 0;
    for (const struct sb_dataset *dataset = datasets; dataset < datasets + count; dataset++) {
        if (sb_is_wanted(job->held, dataset->name))
            bytes += sb_ceil_div(sb_dataset_bytes(dataset), job->resources.ranks);
    }
    return bytes;
}

/* The output waits in the fastest tier that has room for an even share of it. A rank that gets more
 * than that room puts the rest in the next tier. */
static void choose_tier(struct sb_job *job, struct sb_tier_bytes spare, int64_t share)
{
    struct sb_tiered_storage *storage = &job->held->storage;
    struct sb_tier_bytes taken = sb_predicted_bytes();
    enum sb_tier chosen = SB_SCRATCH_FILE;
    for (enum sb_tier tier = 0; tier < SB_SCRATCH_FILE; tier++) {
        int64_t room = sb_least_of_all(
            sb_min(spare.bytes[tier] - taken.bytes[tier], job->later_room.bytes[tier]));
        bool can_use = tier != SB_GPU_MEMORY || !job->resources.device->is_host;
        if (can_use && room >= share && chosen == SB_SCRATCH_FILE)
            chosen = tier;
        storage->room.bytes[tier] = tier >= chosen ? room : 0;
    }
    if (job->held->is_placeholder)
        storage->taken.bytes[chosen] = share;
    else if (chosen == SB_GPU_MEMORY)
        sb_second_queues();
    if (chosen == SB_SCRATCH_FILE && sb_world()->rank == 0)
        sb_check_disk_space(job->held->path, share * job->resources.ranks);
    sb_agree();
}

static struct sb_tier_bytes most_of_all(struct sb_tier_bytes room)
{
    for (enum sb_tier tier = 0; tier < SB_TIERS; tier++)
        room.bytes[tier] = -sb_least_of_all(-room.bytes[tier]);
    return room;
}

/* Such as "per rank 4.00 GiB on the GPU". It is empty if nothing is taken. */
static struct sb_text room_text(struct sb_tier_bytes taken)
{
    static const char *const places[SB_TIERS] = {"on the GPU", "in host memory",
                                                 "in a scratch file"};
    struct sb_text text = {""};
    for (enum sb_tier tier = 0; tier < SB_TIERS; tier++) {
        if (taken.bytes[tier] > 0)
            sb_append(&text, "%s %s %s", *text.text ? "," : "per rank",
                      sb_bytes_text(taken.bytes[tier]).text, places[tier]);
    }
    return text;
}

void sb_arrange_holding(struct sb_job *job, const struct sb_dataset *datasets, int count)
{
    bool is_temporary = job->step->common.temporary;
    if (job->step->is_sizing_pass || !(is_temporary || sb_holds_any_output()))
        return;
    struct sb_tier_bytes spare = sb_spare_room(job);
    bool has_moved = !sb_true_on_all(sb_fit_held(spare) == 0);
    struct sb_text earlier = room_text(most_of_all(sb_predicted_bytes()));
    if (*earlier.text)
        sb_append(&job->report.holding, "from earlier steps%s: %s",
                  has_moved ? ", after a move to make room" : "", earlier.text);
    if (is_temporary)
        choose_tier(job, spare, share_of(job, datasets, count));
}

struct sb_tier_bytes sb_room_taken(const struct sb_held *held)
{
    return most_of_all(held->storage.taken);
}

void sb_describe_holding(struct sb_job *job)
{
    const struct sb_held *held = job->held;
    struct sb_text *text = &job->report.holding, taken = room_text(sb_room_taken(held));
    sb_append(text, "%s%s is temporary; %s", *text->text ? "\n" : "", held->path,
              *taken.text ? taken.text : "it takes no room");
    const char *joint = "\nno later step reads";
    for (int i = 0; i < held->count; i++) {
        if (sb_is_wanted(held, held->datasets[i].dataset.name))
            continue;
        sb_append(text, "%s /%s", joint, held->datasets[i].dataset.name);
        joint = ",";
    }
}

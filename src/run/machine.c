#include "src/run/machine.h"

#include <stdlib.h>

#include "kernels/cuda/estimated_device.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/base/node.h"
#include "src/base/world.h"
#include "src/io/held/held.h"

/* Of a machine that is not this one. */
#define UNKNOWN_BYTES (INT64_C(1) << 58)

static bool slurm_granted_gpus(void)
{
    static const char *const id_lists[] = {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"};
    const char *count = getenv("SLURM_GPUS_ON_NODE");
    bool granted = count && strtol(count, NULL, 10) > 0;
    for (int i = 0; i < SB_LENGTH(id_lists); i++) {
        const char *ids = getenv(id_lists[i]);
        granted |= ids && *ids;
    }
    return granted;
}

/* A share with no device means the CPU. */
static struct sb_gpu_share find_gpu(const struct sb_common_options *options)
{
    if (options->device == SB_CPU_ONLY)
        return (struct sb_gpu_share){0};
    struct sb_gpu_share gpu = sb_share_gpu(sb_held_bytes().bytes[SB_GPU_MEMORY]);
    if (gpu.device)
        return gpu;
    if (options->dry_run && options->memory)
        return (struct sb_gpu_share){.device = &sb_estimated_device,
                                     .most_bytes = sb_usable_bytes(options->memory)};

    bool granted = !sb_true_on_all(!slurm_granted_gpus());
    if (gpu.problem && options->device == SB_GPU_ONLY)
        sb_give_up("--device gpu: no GPU can be used: %s%s", gpu.problem,
                   options->dry_run ? "; to size the job here, give the card's size as --memory"
                                    : "");
    if (gpu.problem && granted)
        sb_give_up("--device auto: Slurm granted GPUs, but none can be used: %s; give --device cpu "
                   "to run without",
                   gpu.problem);
    sb_agree();
    return gpu;
}

struct sb_resources sb_find_resources(const struct sb_common_options *options, struct sb_text *note)
{
    const struct sb_world *world = sb_world();
    bool elsewhere = options->ranks > 0;
    struct sb_gpu_share gpu = find_gpu(options);
    struct sb_resources resources = {
        .device = gpu.device ? gpu.device : &sb_cpu,
        .rank = options->dry_run ? 0 : world->rank,
        .ranks = elsewhere ? (int)options->ranks : world->ranks,
        .host_bytes = options->host_memory,
    };
    if (!options->host_memory)
        resources.host_bytes = elsewhere ? UNKNOWN_BYTES : sb_share_host_memory();

    if (gpu.passed_over)
        sb_append(note, "no GPU is used: %s", gpu.problem ? gpu.problem : "some ranks have none");

    struct sb_text cards = options->dry_run && !elsewhere ? sb_cards_text() : (struct sb_text){""};
    if (*cards.text && world->ranks > 1)
        sb_append(note, "%sthe ranks take these of their nodes' visible cards: %s",
                  *note->text ? "\n" : "", cards.text);

    bool other_card = elsewhere && options->memory && !resources.device->is_estimated;
    /* --memory may exceed what is free. On a GH200 the page cache takes the GPU's memory, and gives
     * it back on demand. */
    int64_t card_bytes = options->memory ? gpu.most_bytes : gpu.bytes;
    resources.device_bytes = gpu.device && !other_card ? card_bytes : UNKNOWN_BYTES;
    if (options->memory)
        resources.device_bytes = sb_min(resources.device_bytes, options->memory);
    return resources;
}

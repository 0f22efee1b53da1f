#include "src/commands/switchtime/results.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "src/base/host.h"
#include "src/base/world.h"
#include "src/commands/switchtime/warnings.h"
#include "src/methods/switching/map.h"
#include "src/run/attributes.h"
#include "src/run/resources.h"
#include "src/run/stream/table_output.h"
#include "src/run/writing.h"

void sb_claim_noise_memory(struct sb_job *job, const struct sb_stack *stack)
{
    int64_t threshold_bytes = stack->rows * stack->columns * (int64_t)sizeof(float);
    sb_claim_host_memory(&job->resources, sb_noise_bytes(stack) + threshold_bytes,
                         "the noise of each pixel");
}

void sb_drop_noise(struct sb_job *job, struct sb_switching *switching)
{
    struct sb_switch_map *map = &switching->map;
    int64_t pixels = job->world->rank == 0 ? map->rows * map->columns : 0;
    float *thresholds = sb_own_memory(&job->owner, &sb_cpu, pixels * (int64_t)sizeof *thresholds);
    if (job->world->rank == 0) {
        struct sb_noise noise = sb_measure_noise(&job->owner, switching);
        struct sb_threshold_scales scales = sb_find_thresholds(switching, &noise, thresholds);
        sb_warn_of_thresholds(&job->report, &noise, thresholds, scales);
    }
    sb_agree();

    float least = INFINITY, most = FLT_MIN;
    for (int64_t i = 0; i < pixels; i++) {
        if (fabsf((float)map->heights[i]) < thresholds[i])
            map->frames[i] = -1;
        least = fminf(least, thresholds[i]);
        most = fmaxf(most, thresholds[i]);
    }
    sb_write_whole(job->output, SB_THRESHOLD_DATASET, thresholds);
    sb_record_real(job, "min_height", sb_most_of_all(fminf(least, most)));
    if (most == FLT_MIN)
        sb_append(&job->report.note, "the stack has no noise, so every step counts");
    else if (least < most)
        sb_append(&job->report.note,
                  "steps lower than %g to %g, by the pixel's noise, count as none", least, most);
    else
        sb_append(&job->report.note, "steps lower than %g count as none", least);
}

void sb_apply_least_height(struct sb_job *job, struct sb_switch_map *map, double least,
                           bool by_otsu)
{
    if (job->world->rank == 0) {
        least = by_otsu ? sb_otsu_height(map) : least;
        sb_drop_low_steps(map, least);
    }
    least = sb_most_of_all(least);
    sb_record_real(job, "min_height", least);
    sb_append(&job->report.note, "steps lower than %g count as none", least);
}

void sb_write_switch_map(struct sb_job *job, const struct sb_switch_map *map, int64_t frames)
{
    if (job->world->rank != 0)
        return;
    int64_t pixels = map->rows * map->columns;
    float *heights = sb_own_memory(&job->owner, &sb_cpu, pixels * (int64_t)sizeof *heights);
    int64_t *areas = sb_own_memory(&job->owner, &sb_cpu, frames * (int64_t)sizeof *areas);
    sb_cast(SB_FLOAT64, map->heights, SB_FLOAT32, heights, pixels);
    sb_device_clear(&sb_cpu, SB_COMPUTE, areas, frames * (int64_t)sizeof *areas);
    sb_append(&job->report.result, "%" PRId64 " of %s switch", sb_count_switches(map, areas),
              sb_count_text(pixels, "pixel").text);
    sb_write_whole(job->output, SB_SWITCH_DATASET, map->frames);
    sb_write_whole(job->output, SB_HEIGHT_DATASET, heights);
    sb_write_whole(job->output, SB_AREA_DATASET, areas);
}

static const struct sb_column avalanche_columns[] = {
    {"avalanches/frame", SB_INT64, offsetof(struct sb_avalanche, frame)},
    {"avalanches/area", SB_INT64, offsetof(struct sb_avalanche, area), "px^2"},
    {"avalanches/y", SB_FLOAT64, offsetof(struct sb_avalanche, y), "px"},
    {"avalanches/x", SB_FLOAT64, offsetof(struct sb_avalanche, x), "px"},
    {"avalanches/touches_edge", SB_UINT8, offsetof(struct sb_avalanche, touches_edge)},
    {0},
};

void sb_estimate_avalanches(struct sb_job *job)
{
    sb_declare_table(job, avalanche_columns);
}

void sb_write_avalanches(struct sb_job *job, const struct sb_switch_map *map)
{
    struct sb_growing_table *table =
        sb_open_growing_table(job, avalanche_columns, sizeof(struct sb_avalanche));
    if (job->world->rank == 0)
        sb_list_avalanches(map, table);
    sb_append(&job->report.result, ", in %s",
              sb_count_text(sb_write_growing_table(job, table), "avalanche").text);
}

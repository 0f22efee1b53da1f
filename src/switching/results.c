#include "src/switching/results.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "kernels/cpu/cpu.h"
#include "mpi/world.h"
#include "src/switching/map.h"
#include "src/switching/threshold.h"

/* Above this, what counts as slow noise may well be further steps. */
static const double SUSPECT_SLOW_FACTOR = 2;

/* Doubt about the noise gets a warning if it raises the thresholds by more than this factor, and if
 * more than this share of the pixels lose a step by that. */
static const double SUSPECT_CAUTION = 1.2, MOST_DOUBTFUL_SHARE = 0.005;

void sb_claim_noise_memory(struct sb_job *job, const struct sb_stack *stack)
{
    int64_t threshold_bytes = stack->rows * stack->columns * (int64_t)sizeof(float);
    sb_claim_host_memory(job, sb_noise_bytes(stack) + threshold_bytes, "the noise of each pixel");
}

/* These are the steps that would pass if the thresholds had not been raised by `caution`. */
static void warn_of_doubtful_steps(struct sb_job *job, const struct sb_switching *switching,
                                   const float *thresholds, double caution)
{
    const struct sb_switch_map *map = &switching->map;
    int64_t pixels = map->rows * map->columns, doubtful = 0;
    for (int64_t i = 0; i < pixels; i++) {
        double height = fabs(map->heights[i]);
        doubtful += height < thresholds[i] && height * caution >= thresholds[i];
    }
    if (caution > SUSPECT_CAUTION && (double)doubtful > MOST_DOUBTFUL_SHARE * (double)pixels)
        sb_warn(job,
                "--min-height auto: %" PRId64 " frames show the noise of each pixel only roughly, "
                "so the thresholds are raised %.2g times, which drops %s that may be real; give "
                "more frames or a number",
                switching->stack.frames, caution, sb_count_text(doubtful, "step").text);
}

void sb_drop_noise(struct sb_job *job, struct sb_switching *switching)
{
    struct sb_switch_map *map = &switching->map;
    int64_t pixels = sb_world()->rank == 0 ? map->rows * map->columns : 0;
    float *thresholds = sb_job_allocate(job, &sb_cpu, pixels * (int64_t)sizeof *thresholds);
    if (sb_world()->rank == 0) {
        struct sb_noise noise = sb_measure_noise(job, switching);
        double caution = sb_find_thresholds(switching, &noise, thresholds);
        warn_of_doubtful_steps(job, switching, thresholds, caution);
        if (noise.slow_factor > SUSPECT_SLOW_FACTOR)
            sb_warn(job,
                    "--min-height auto: the pixels wander %.2g times as far as their noise from "
                    "frame to frame explains, and the thresholds are raised to match; if they "
                    "switch back and forth, give a smaller --half-width or a number",
                    noise.slow_factor);
    }
    sb_agree();

    float least = INFINITY, most = FLT_MIN;
    for (int64_t i = 0; i < pixels; i++) {
        if (fabsf((float)map->heights[i]) < thresholds[i])
            map->frames[i] = -1;
        least = fminf(least, thresholds[i]);
        most = fmaxf(most, thresholds[i]);
    }
    sb_write_whole(job, SB_THRESHOLD_DATASET, thresholds);
    sb_record_real(job, "min_height", sb_most_of_all(fminf(least, most)));
    if (most == FLT_MIN)
        sb_append(&job->note, "the stack has no noise, so every step counts");
    else if (least < most)
        sb_append(&job->note, "steps lower than %g to %g, by the pixel's noise, count as none",
                  least, most);
    else
        sb_append(&job->note, "steps lower than %g count as none", least);
}

void sb_apply_least_height(struct sb_job *job, struct sb_switch_map *map, double least,
                           bool by_otsu)
{
    if (sb_world()->rank == 0) {
        least = by_otsu ? sb_otsu_height(map) : least;
        sb_drop_low_steps(map, least);
    }
    least = sb_most_of_all(least);
    sb_record_real(job, "min_height", least);
    sb_append(&job->note, "steps lower than %g count as none", least);
}

void sb_write_switch_map(struct sb_job *job, const struct sb_switch_map *map, int64_t frames)
{
    if (sb_world()->rank != 0)
        return;
    int64_t pixels = map->rows * map->columns;
    float *heights = sb_job_allocate(job, &sb_cpu, pixels * (int64_t)sizeof *heights);
    int64_t *areas = sb_job_allocate(job, &sb_cpu, frames * (int64_t)sizeof *areas);
    sb_cast(SB_FLOAT64, map->heights, SB_FLOAT32, heights, pixels);
    sb_cpu.clear(SB_COMPUTE, areas, frames * (int64_t)sizeof *areas);
    sb_append(&job->result, "%" PRId64 " of %s switch", sb_count_switches(map, areas),
              sb_count_text(pixels, "pixel").text);
    sb_write_whole(job, SB_SWITCH_DATASET, map->frames);
    sb_write_whole(job, SB_HEIGHT_DATASET, heights);
    sb_write_whole(job, SB_AREA_DATASET, areas);
}

void sb_write_avalanches(struct sb_job *job, const struct sb_switch_map *map)
{
    struct sb_spool *table = sb_open_avalanches(job);
    if (sb_world()->rank == 0)
        sb_list_avalanches(map, table);
    sb_append(&job->result, ", in %s", sb_count_text(sb_write_spool(job, table), "avalanche").text);
}

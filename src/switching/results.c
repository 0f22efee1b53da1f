#include "src/switching/results.h"

#include <inttypes.h>

#include "kernels/cpu/cpu.h"
#include "mpi/world.h"
#include "src/switching/map.h"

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

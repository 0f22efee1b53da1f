/* What switchtime writes and reports of rank 0's map. Every function is collective. */
#ifndef SB_COMMANDS_SWITCHTIME_RESULTS_H
#define SB_COMMANDS_SWITCHTIME_RESULTS_H

#include "src/methods/switching/search.h"
#include "src/run/job.h"

enum { SB_SWITCH_DATASET, SB_HEIGHT_DATASET, SB_AREA_DATASET, SB_THRESHOLD_DATASET };

/* Counts the host memory of sb_drop_noise(), or refuses. */
void sb_claim_noise_memory(struct sb_job *job, const struct sb_stack *stack);

/* Drops the steps that do not stand out from their pixel's noise, and writes the thresholds. */
void sb_drop_noise(struct sb_job *job, struct sb_switching *switching);

/* Drops the steps that are lower than `least`, or than Otsu's threshold, and records that height.
 */
void sb_apply_least_height(struct sb_job *job, struct sb_switch_map *map, double least,
                           bool by_otsu);

void sb_write_switch_map(struct sb_job *job, const struct sb_switch_map *map, int64_t frames);
void sb_write_avalanches(struct sb_job *job, const struct sb_switch_map *map);

/* In place of that, for a dry run. */
void sb_declare_avalanches(struct sb_job *job);

#endif

/* The search leaves a map on rank 0, with the frame and the height of each pixel's step. These
 * functions drop the low steps from that map, and write the results. Every function is collective.
 */
#ifndef SB_COMMANDS_SWITCHTIME_RESULTS_H
#define SB_COMMANDS_SWITCHTIME_RESULTS_H

#include "src/methods/switching/search.h"
#include "src/run/job.h"

enum { SB_SWITCH_DATASET, SB_HEIGHT_DATASET, SB_AREA_DATASET, SB_THRESHOLD_DATASET };

/* Counts the host memory that sb_drop_noise() needs, and refuses if there is too little. */
void sb_claim_noise_memory(struct sb_job *job, const struct sb_stack *stack);

/* Drops the steps that do not stand out from their pixel's noise, and writes the thresholds. */
void sb_drop_noise(struct sb_job *job, struct sb_switching *switching);

/* Drops the steps that are lower than a threshold, and records the threshold. That is Otsu's
 * threshold if `by_otsu` is set, and otherwise `least`. */
void sb_apply_least_height(struct sb_job *job, struct sb_switch_map *map, double least,
                           bool by_otsu);

/* Writes each pixel's frame and height, and the area that switches in each frame. */
void sb_write_switch_map(struct sb_job *job, const struct sb_switch_map *map, int64_t frames);
/* Writes the table of avalanches, which are connected areas that switch in the same frame. */
void sb_write_avalanches(struct sb_job *job, const struct sb_switch_map *map);

/* A dry run calls this in place of sb_write_avalanches(), to declare the table's columns. */
void sb_estimate_avalanches(struct sb_job *job);

#endif

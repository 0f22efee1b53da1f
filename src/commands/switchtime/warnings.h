/* Checks the thresholds that --min-height auto has chosen. */
#ifndef SB_COMMANDS_SWITCHTIME_WARNINGS_H
#define SB_COMMANDS_SWITCHTIME_WARNINGS_H

#include "src/methods/switching/threshold.h"
#include "src/run/report.h"

/* Warns if the thresholds may drop real steps, or keep false ones. Call this on the rank that holds
 * the map of steps, before any step is dropped. */
void sb_warn_of_thresholds(struct sb_report *report, const struct sb_noise *noise,
                           const float *thresholds, struct sb_threshold_scales scales);

#endif

/* The warnings of --min-height auto. */
#ifndef SB_COMMANDS_SWITCHTIME_WARNINGS_H
#define SB_COMMANDS_SWITCHTIME_WARNINGS_H

#include "src/methods/switching/threshold.h"
#include "src/run/report.h"

/* Warns where the thresholds may drop real steps, or keep false ones. For the rank that has the
 * map, before any step is dropped. */
void sb_warn_of_thresholds(struct sb_report *report, const struct sb_noise *noise,
                           const float *thresholds, struct sb_threshold_scales scales);

#endif

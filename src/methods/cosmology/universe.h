/* The attributes by which one cosmological command hands its universe to the next. Collective. */
#ifndef SB_UNIVERSE_H
#define SB_UNIVERSE_H

#include "src/methods/cosmology/background.h"
#include "src/run/job.h"

/* The box's length, and the densities and expansion rate. */
void sb_record_universe(struct sb_job *job, double box_len, const struct sb_cosmology *cosmology);

/* Refuses an input that names another unit of length. */
void sb_require_mpc(const struct sb_input *input, const char *cure);

/* Refuses an input that lacks them. */
void sb_recall_universe(const struct sb_input *input, double *box_len,
                        struct sb_cosmology *cosmology);

#endif

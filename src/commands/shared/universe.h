/* The datasets and attributes by which one cosmological command hands its universe to the next.
 * Every function is collective. */
#ifndef SB_UNIVERSE_H
#define SB_UNIVERSE_H

#include "src/io/input.h"
#include "src/methods/cosmology/background.h"
#include "src/run/job.h"

/* These are the datasets of each enum sb_ics_field. After them come "lowres" and "hires", which
 * stand for all of that resolution, and NULL. */
extern const char *const sb_ics_field_names[];

/* These are the units of the columns of an /input_power. */
#define SB_SPECTRUM_UNITS "1/Mpc, Mpc^3"

/* Records the box's length, the densities and the expansion rate. */
void sb_record_universe(struct sb_job *job, double box_len, const struct sb_cosmology *cosmology);

/* Refuses an input that names another unit of length. */
void sb_require_mpc(const struct sb_input *input, const char *cure);

/* Reads what sb_record_universe() has recorded, or refuses an input that lacks it. */
void sb_read_universe(const struct sb_input *input, double *box_len,
                      struct sb_cosmology *cosmology);

#endif

/* A struct sb_ics_recipe says which fields `ics` makes, and on which grids. These functions set and
 * check the sizes of the grids. Nothing here is collective. */
#ifndef SB_COMMANDS_ICS_RECIPE_H
#define SB_COMMANDS_ICS_RECIPE_H

#include "src/methods/cosmology/ics.h"

/* Sets the sizes of both grids. `hires` is the shape of the high-resolution grid, which messages
 * call `name`. `along_x` is the number of low-resolution cells along x, or 0 for the default. It
 * also expands `recipe->fields` into single fields, and chooses the default fields if there are
 * none. */
void sb_size_recipe(struct sb_ics_recipe *recipe, const struct sb_shape *hires, const char *name,
                    int64_t along_x, int64_t lpt);

/* Refuses a --hires-dim, of one length or of three, that differs from the shape of --density. */
void sb_match_density(const struct sb_ics_recipe *recipe, const struct sb_shape *hires);

/* Returns the default number of low-resolution cells along x. */
int64_t sb_default_lowres(int64_t hires);

#endif

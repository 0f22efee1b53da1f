/* What test_plan.c and trimmed_plans.c share. */
#ifndef SB_TEST_PLAN_H
#define SB_TEST_PLAN_H

#include <complex.h>

#include "mpi/fft/layout.h"

/* All ranks draw the same numbers. */
int draw(int64_t count);
struct sb_context lazy_world(void);
struct sb_fft_request random_request(void);
double complex factor(int axis, int64_t index);

void random_bands(void **state);
void only_the_band_is_transformed_and_sent(void **state);

#endif

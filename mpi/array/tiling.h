#ifndef SB_ARRAY_TILING_H
#define SB_ARRAY_TILING_H

#include "mpi/array/array.h"
#include "mpi/context/context.h"

/* Collective. Fails on all ranks unless their regions cover each element of the array exactly once,
 * and give each its own place in memory. `name` is what the messages call the array. */
enum sb_status sb_check_tiling(const struct sb_context *context, const struct sb_array *array,
                               const char *name);

#endif

/* Includes the file that SB_POINTS names once for each precision. See launch.h. */
#include "kernels/pointwise/launch.h"

#define sb_real float
#define SB_SUFFIX _single
#include SB_POINTS
#undef sb_real
#undef SB_SUFFIX

#define sb_real double
#define SB_SUFFIX _double
#include SB_POINTS
#undef sb_real
#undef SB_SUFFIX

#undef SB_POINTS

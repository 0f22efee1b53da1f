#define SB_POINTS "kernels/fourier/filter_points.h"
#include "kernels/pointwise/both_precisions.h"

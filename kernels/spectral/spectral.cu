#define SB_POINTS "kernels/spectral/points.h"
#include "kernels/pointwise/both_precisions.h"

#define SB_POINTS "kernels/spectral/points.h"
#include "kernels/both_precisions.h"

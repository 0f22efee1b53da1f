#define SB_POINTS "kernels/filter/points.h"
#include "kernels/both_precisions.h"

#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/fourier/shells.h"
}

#define SB_POINTS "kernels/fourier/shells_points.h"
#include "kernels/pointwise/both_precisions.h"

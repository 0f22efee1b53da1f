#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/dic/subsets.h"
}
#include "kernels/dic/strain_points.h"

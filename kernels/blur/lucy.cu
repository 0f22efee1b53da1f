#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/blur/lucy.h"
}
#include "kernels/blur/lucy_points.h"

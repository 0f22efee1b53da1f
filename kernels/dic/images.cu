#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/dic/correlation.h"
}
#include "kernels/dic/image_points.h"

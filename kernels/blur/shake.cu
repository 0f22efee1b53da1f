#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/blur/shake.h"
}
#include "kernels/blur/shake_points.h"

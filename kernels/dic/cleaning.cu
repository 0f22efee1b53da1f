#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/dic/cleaning.h"
}
#include "kernels/dic/cleaning_points.h"

#define SB_SUFFIX
#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/cosmology/fields.h"
}
#include "kernels/cosmology/fields_points.h"

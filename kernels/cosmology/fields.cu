#define SB_SUFFIX
#include "kernels/launch.h"

extern "C" {
#include "kernels/cosmology/fields.h"
}
#include "kernels/cosmology/fields_points.h"

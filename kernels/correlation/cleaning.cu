#include "kernels/launch.h"

extern "C" {
#include "kernels/correlation/cleaning.h"
}
#include "kernels/correlation/cleaning_points.h"

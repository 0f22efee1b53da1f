#include "kernels/launch.h"

extern "C" {
#include "kernels/shells/shells.h"
}

#define SB_POINTS "kernels/shells/points.h"
#include "kernels/both_precisions.h"

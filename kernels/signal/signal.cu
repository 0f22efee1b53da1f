#include "kernels/pointwise/launch.h"

extern "C" {
#include "kernels/signal/signal.h"
}
#include "kernels/signal/points.h"

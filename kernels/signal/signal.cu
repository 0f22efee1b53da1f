#include "kernels/launch.h"

extern "C" {
#include "kernels/signal/signal.h"
}
#include "kernels/signal/points.h"

#ifndef SB_ESTIMATED_DEVICE_H
#define SB_ESTIMATED_DEVICE_H

#include "kernels/base/device.h"

/* A device that stands in for a GPU, so that a job can be sized on a node that has none. */
extern const struct sb_device sb_estimated_device;

#endif

#ifndef SB_ESTIMATED_DEVICE_H
#define SB_ESTIMATED_DEVICE_H

#include "kernels/base/device.h"

/* Stands for a card when a job is sized on a node that has none. */
extern const struct sb_device sb_estimated_device;

#endif

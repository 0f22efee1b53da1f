#ifndef SB_IMAGINED_GPU_H
#define SB_IMAGINED_GPU_H

#include "kernels/device.h"

/* Stands for a card when a job is sized on a node that has none. */
extern const struct sb_device sb_imagined_gpu;

#endif

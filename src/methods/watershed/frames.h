/* The watershed of a stack whose frames are dealt out whole. */
#ifndef SB_WATERSHED_FRAMES_H
#define SB_WATERSHED_FRAMES_H

#include "src/methods/watershed/flood.h"
#include "src/run/budget.h"

enum { SB_IMAGE_LANE, SB_LABELS_LANE, SB_COUNT_LANE };

struct sb_stream sb_watershed_stream(struct sb_watershed *watershed);

/* Collective. Whether there is a frame for each rank, and it fits. */
bool sb_suits_a_stream(const struct sb_resources *resources, struct sb_stream *stream);

#endif

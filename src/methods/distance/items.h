/* The distance transform of many frames or volumes, each of which one rank does whole. */
#ifndef SB_DISTANCE_ITEMS_H
#define SB_DISTANCE_ITEMS_H

#include "src/methods/distance/transform.h"

/* Its operands are SB_SOURCE_OPERAND and SB_RESULT_OPERAND. Not collective. */
struct sb_stream sb_distance_stream(struct sb_distance *distance);

/* Collective. Whether that stream keeps all ranks busy, and fits in their memory. */
bool sb_should_stream_distance(const struct sb_resources *resources, struct sb_stream *stream);

#endif

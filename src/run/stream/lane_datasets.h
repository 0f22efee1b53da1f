/* The datasets of a stream that writes only some of its lanes. */
#ifndef SB_STREAM_LANE_DATASETS_H
#define SB_STREAM_LANE_DATASETS_H

#include "src/io/base/writer.h"
#include "src/run/stream/stream.h"

/* `of_lanes` has the dataset of each lane, but for its element. Lists those of the lanes that are
 * written, tells each such lane its index, and returns how many there are. */
int sb_list_lane_datasets(struct sb_stream *stream, const struct sb_dataset of_lanes[SB_MOST_LANES],
                          struct sb_dataset *datasets);

#endif

#include "src/run/stream/lane_datasets.h"

#include "src/io/base/writer.h"

int sb_list_lane_datasets(struct sb_stream *stream, const struct sb_dataset of_lanes[SB_MOST_LANES],
                          struct sb_dataset *datasets)
{
    int count = 0;
    for (int i = 0; i < SB_MOST_LANES; i++) {
        struct sb_lane *lane = &stream->lanes[i];
        if (!lane->is_written)
            continue;
        lane->dataset = count;
        datasets[count] = of_lanes[i];
        datasets[count++].element = lane->element;
    }
    return count;
}

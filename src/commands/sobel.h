/* The parts of the command `sobel` that its benchmark also uses. */
#ifndef SB_COMMANDS_SOBEL_H
#define SB_COMMANDS_SOBEL_H

#include "src/methods/stacks/volume_filter.h"

enum sb_sobel_magnitude { SB_L1_MAGNITUDE, SB_L2_MAGNITUDE };
enum sb_sobel_dtype { SB_FLOAT32_EDGES, SB_UINT8_EDGES };

struct sb_sobel_options {
    enum sb_sobel_magnitude magnitude;
    double scale;
    enum sb_sobel_dtype dtype;
    int64_t dims;
};

struct sb_edges {
    struct sb_stack stack;
    struct sb_sobel sobel;
    struct sb_volume_filter volumes; /* sb_edges_stream() sets it. */
};

/* Describes the edge filter that the options ask for. */
struct sb_edges sb_describe_edges(const struct sb_sobel_options *opt, struct sb_stack stack);

/* Describes the stream that runs the filter. The stream points to `edges`, which must outlast it.
 */
struct sb_stream sb_edges_stream(struct sb_edges *edges);

#endif

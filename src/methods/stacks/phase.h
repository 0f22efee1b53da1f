/* Complex numbers from a magnitude and a phase in a scanner's units. */
#ifndef SB_STACKS_PHASE_H
#define SB_STACKS_PHASE_H

#include "src/io/input.h"
#include "src/run/stream/stream.h"

struct sb_phase {
    struct sb_input *input;
    double zero, radians_per_unit;
    enum sb_element result;
};

/* Turns a stream whose only operand is read and written into one that reads the magnitude there. */
void sb_add_phase(struct sb_stream *stream, struct sb_phase *phase);

struct sb_span {
    double least, most;
};

/* Describes a stream that only reads an input. It leaves the least and the greatest of this rank's
 * finite values in `span`. */
struct sb_stream sb_span_survey(struct sb_input *input, struct sb_span *span);

#endif

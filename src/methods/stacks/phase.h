/* Complex numbers from a magnitude and a phase in a scanner's units. */
#ifndef SB_PHASE_H
#define SB_PHASE_H

#include "src/run/stream/stream.h"

struct sb_phase {
    struct sb_input *input;
    double zero, radians_per_unit;
    enum sb_element result;
};

/* Turns a stream whose only lane is read and written into one that reads the magnitude there. */
void sb_add_phase(struct sb_stream *stream, struct sb_phase *phase);

/* Collective. Sets the scale from the user's --phase-range. Unless that is two numbers, all of
 * `location` is read for its least and greatest value, whatever part of it is selected. */
void sb_scale_phase(struct sb_job *job, struct sb_phase *phase, const char *location,
                    const struct sb_reals *range);

#endif

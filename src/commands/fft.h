/* The parts of the command `fft` that its benchmark also uses. */
#ifndef SB_COMMANDS_FFT_H
#define SB_COMMANDS_FFT_H

#include "src/run/array/boxes.h"

/* This names the direction that is divided by the number of cells, as in NumPy. */
enum sb_norm { SB_BACKWARD_NORM, SB_ORTHO_NORM, SB_FORWARD_NORM };

struct sb_fft_options {
    bool inverse, real;
    int64_t dims, length;
    enum sb_norm norm;
    enum sb_precision precision;
    struct sb_distribution distribution;
};

/* Describes the transform of a field, and chooses --dims if the user has not. Messages call the
 * field `name`. */
struct sb_problem sb_describe_fft(struct sb_fft_options *opt, const struct sb_shape *field,
                                  const char *name);

#endif

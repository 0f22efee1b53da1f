/* The parts of the command `filter` that its benchmark also uses. */
#ifndef SB_COMMANDS_FILTER_H
#define SB_COMMANDS_FILTER_H

#include "kernels/fourier/filter.h"
#include "src/cli/step.h"
#include "src/run/array/boxes.h"

struct sb_filter_options {
    double gaussian, lowpass, highpass;
    double tophat, derivative;
    bool inverse_laplacian;
    const char *convolve;
    int64_t dims;
    enum sb_precision precision;
    struct sb_distribution distribution;
};

/* Describes the filters that the step asks for. It leaves out --convolve, and the fields that
 * sb_describe_filtering() sets. */
struct sb_filter sb_describe_filter(const struct sb_step *step);

/* Describes the transforms that filter an array, and chooses --dims if the user has not. It also
 * sets the dimensions of `filter` and the axis of its derivative. Messages call the array `name`.
 */
struct sb_problem sb_describe_filtering(struct sb_filter_options *opt, const struct sb_shape *shape,
                                        const char *name, struct sb_filter *filter);

#endif

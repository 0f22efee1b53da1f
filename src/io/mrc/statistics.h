/* Computes the minimum, maximum, mean and deviation of an output, which an MRC header records. */
#ifndef SB_MRC_STATISTICS_H
#define SB_MRC_STATISTICS_H

#include "src/io/base/writer.h"

/* If any element is not finite, then neither is the mean. */
struct sb_statistics {
    double count, least, most, mean;
    double squares; /* The sum of the squared distances from the mean. */
};

/* Collective. The output must be complete, flat (see flat_output.h) and real. Its elements are read
 * back from the file, since an earlier run may have written some of them. The result does not
 * depend on the number of ranks. */
struct sb_statistics sb_output_statistics(struct sb_output *output);

#endif

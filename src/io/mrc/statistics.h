/* The range, the mean and the deviation of a flat output, which an MRC header records. */
#ifndef SB_MRC_STATISTICS_H
#define SB_MRC_STATISTICS_H

#include "src/io/base/writer.h"

/* The mean is not finite if any element is not. */
struct sb_statistics {
    double count, least, most, mean;
    double squares; /* The sum of the squared distances from the mean. */
};

/* Collective. Reads back the real elements of a complete output, since an earlier run may have
 * written some of them. The result does not depend on the ranks. */
struct sb_statistics sb_output_statistics(struct sb_output *output);

#endif

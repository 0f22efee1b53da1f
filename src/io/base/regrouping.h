/* An array whose first axis holds times and slices together, seen with an axis for each. */
#ifndef SB_REGROUPING_H
#define SB_REGROUPING_H

#include "src/io/base/reader.h"

/* `flat` is in C order, has slices or times in its geometry, and is closed with the result. The two
 * new axes are in the order of the file. */
struct sb_array_file *sb_regroup_file(struct sb_array_file *flat);

#endif

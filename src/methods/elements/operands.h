/* The matrix and the scales of an operator, from their files. Both functions are collective. */
#ifndef SB_ELEMENTS_OPERANDS_H
#define SB_ELEMENTS_OPERANDS_H

#include "src/methods/elements/operator.h"

/* The longest side of a matrix. */
enum { SB_MOST_ELEMENT_NODES = 4096 };

/* The matrix at `location`, which must suit the field. */
struct sb_operator sb_read_operator(struct sb_job *job, struct sb_input *field,
                                    const char *location);

/* One for each element of a field, or of all fields. */
void sb_open_scales(struct sb_job *job, const char *location, struct sb_operator *op);

#endif

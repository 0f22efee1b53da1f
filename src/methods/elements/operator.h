/* The stream that applies one matrix to every element of a field. The field's shape is [...,
 * elements, nodes]. */
#ifndef SB_OPERATOR_H
#define SB_OPERATOR_H

#include "src/io/input.h"
#include "src/run/stream/stream.h"

/* The longest side of a matrix. */
enum { SB_MOST_ELEMENT_NODES = 4096 };

struct sb_operator {
    struct sb_number number;
    int64_t fields, elements, inputs, outputs;
    const double *matrix; /* [outputs][inputs] */
    struct sb_input *field;

    bool is_scaled, scales_repeat; /* `scales_repeat` says that every field has the same scales. */
    struct sb_input *scales;
};

enum { SB_FIELD_OPERAND, SB_PRODUCT_OPERAND, SB_SCALES_OPERAND };

/* Returns an operator whose sizes have been set from the field's shape. */
struct sb_operator sb_operator_for(const struct sb_shape *field, int64_t outputs,
                                   enum sb_precision precision);

struct sb_stream sb_operator_stream(struct sb_operator *op);

#endif

/* Applies one small matrix to many short vectors, in the full precision of their type. Each vector
 * holds the values at the nodes of one finite element. */
#ifndef SB_ELEMENTS_H
#define SB_ELEMENTS_H

#include "kernels/base/device.h"

/* A stored row of the matrix is padded with zeros up to a multiple of this length. */
enum { SB_MATRIX_PADDING = 48 };

/* result[e][i] is scales[e % period] times the sum over j of transposed[j][i] field[e][j]. */
struct sb_element_operator {
    enum sb_precision precision;
    int inputs, outputs, pitch;
    const void *transposed; /* [inputs][pitch] */

    int64_t elements, period;
    const void *field;
    const void *scales; /* May be NULL. */
    void *result;
};

/* Runs in SB_COMPUTE. */
void sb_apply_to_elements(const struct sb_device *device, const struct sb_element_operator *op);
void sb_cuda_apply_to_elements(const struct sb_device *device,
                               const struct sb_element_operator *op);

#endif

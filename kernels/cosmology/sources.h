/* The source terms of Lagrangian perturbation theory, which are products of tidal tensors.
 *
 * A tidal tensor holds the second derivatives of a potential: xx, yy, zz, xy, xz and yz. The second
 * order takes the tensor of the first potential, and gives the Laplacian of the second potential.
 * The third order takes the tensors of both potentials. It gives the Laplacians of the third
 * potential and of the three components of the vector potential. */
#ifndef SB_SOURCES_H
#define SB_SOURCES_H

#include "kernels/base/device.h"

enum { SB_TENSOR_PARTS = 6 };

#define SB_TENSOR_FIELDS(order) (SB_TENSOR_PARTS * ((order)-1))
#define SB_SOURCE_FIELDS(order) ((order) == 2 ? 1 : 4)

/* The rows of all the tensors' fields, one field after the other. The sources replace the first of
 * the fields. */
struct sb_tensor_rows {
    int order;
    void *data;
    int rows;  /* The number of rows in one field. */
    int pitch; /* In complex numbers. */
};

/* Returns the step that forms the sources. It keeps a pointer to `rows`. When the step is applied
 * alone, the rows hold cells. When it is fused with a transform, the rows hold only their first
 * `pitch` modes, which must be more than half of the modes. */
struct sb_cell_step sb_source_step(const struct sb_tensor_rows *rows);

#endif

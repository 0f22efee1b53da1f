#include "kernels/elements/elements.h"

#include <string.h>

enum { TILE = 8, VECTOR_BYTES = 32 };

#define SB_POINTS "kernels/elements/tiles.h"
#include "kernels/pointwise/both_precisions.h"

void sb_apply_to_elements(const struct sb_device *device, const struct sb_element_operator *op)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_apply_to_elements(device, op));
        return;
    }
#pragma omp parallel for
    for (int64_t first = 0; first < op->elements; first += TILE)
        (op->precision == SB_SINGLE ? apply_to_tile_single : apply_to_tile_double)(*op, first);
}

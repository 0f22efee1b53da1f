#include "src/bench/projection.h"

#include <math.h>

#include "src/base/world.h"
#include "src/run/array/boxes.h"

struct sb_projection sb_project(struct sb_box *box, const int64_t cells[3],
                                double complex *const weights[3])
{
    double re = 0, im = 0, squares = 0;
    struct sb_transfer store =
        sb_begin_box_store(box, (struct sb_number){SB_SINGLE, false}, cells[2]);
    for (struct sb_block block; sb_transfer_next(&store, &block);) {
        int64_t first = block.elements.first, end = first + block.elements.count;
#pragma omp parallel for reduction(+ : re, im, squares)
        for (int64_t row = first / cells[2]; row < sb_ceil_div(end, cells[2]); row++) {
            double complex sum = 0;
            for (int64_t i = sb_max(first, row * cells[2]); i < sb_min(end, (row + 1) * cells[2]);
                 i++) {
                double value = ((const float *)block.data)[i - first];
                sum += value * weights[2][i - row * cells[2]];
                squares += value * value;
            }
            sum *= weights[0][row / cells[1]] * weights[1][row % cells[1]];
            re += creal(sum);
            im += cimag(sum);
        }
    }
    double sums[3] = {re, im, squares};
    sb_sum_reals_over_all(sums, 3);
    return (struct sb_projection){sums[0] + I * sums[1],
                                  sqrt(sums[2] / (double)sb_product(cells, 3))};
}

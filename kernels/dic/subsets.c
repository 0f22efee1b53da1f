#include "kernels/dic/subsets.h"

#include <string.h>

#include "kernels/dic/products.h"
#include "kernels/dic/subset_points.h"

SB_WIDE_LOOP static void sum_rows(const struct sb_level level, const struct square square,
                                  const struct sb_subset fit, float *gram)
{
    _Alignas(32) float columns[AFFINE_COLUMNS][SB_PRODUCT_PIXELS];
    int filled = 0;
    for (int down = -square.reach; down <= square.reach; down++) {
        for (int right = -square.reach, count; right <= square.reach; right += count) {
            count = (int)sb_min(square.reach + 1 - right, SB_PRODUCT_PIXELS);
            if (filled + count > SB_PRODUCT_PIXELS) {
                sb_add_products(columns, AFFINE, filled, gram);
                filled = 0;
            }
            SB_INDEPENDENT
            for (int i = 0; i < count; i++)
                fill_subset_columns(&level, &square, &fit, right + i, down,
                                    (float *)columns + filled + i, SB_PRODUCT_PIXELS);
            filled += count;
        }
    }
    sb_add_products(columns, AFFINE, filled, gram);
}

SB_DEVICE_POINT void sum_subset(const struct sb_level *level, const struct square *square,
                                const struct sb_subset *fit, float *gram)
{
    memset(gram, 0, AFFINE_GRAM * sizeof *gram);
    sum_rows(*level, *square, *fit, gram);
}

void sb_fit_subsets(const struct sb_device *device, const struct sb_subset_pass *pass)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_fit_subsets(device, pass));
        return;
    }
    int64_t new_fits = 0, failures = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : new_fits, failures)
    for (int64_t i = 0; i < pass->frames * pass->lattice.rows * pass->lattice.columns; i++) {
        pass->after[i] = visit_subset(pass, i);
        new_fits += pass->after[i].is_new;
        failures += isnan(pass->after[i].zncc) != 0;
    }
    *pass->tally = (struct sb_subset_tally){new_fits, failures};
}

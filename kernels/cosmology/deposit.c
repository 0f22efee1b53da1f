#include "kernels/cosmology/deposit.h"

#include "kernels/pointwise/launch.h"

#include "kernels/cosmology/deposit_points.h"

void sb_cuda_sb_deposit(const struct sb_device *device, const struct sb_deposit *deposit);

SB_WIDE_LOOP static void deposit_row(const struct sb_deposit a, int x, int y)
{
    for (int z = 0; z < a.grid.count[2]; z++) {
        const int held[3] = {x, y, z};
        struct moved_span spans[3] = {moved_span_along(&a, 0, held), moved_span_along(&a, 1, held)};
        if (is_left_out(&a, spans))
            continue;
        spans[2] = moved_span_along(&a, 2, held);
        int64_t masses[CUBE];
        sum_cell(&a, spans, masses);
        for (int i = 0; i < CUBE; i++)
            add_mass(&a, spans[0].target + i / SQUARE, spans[1].target + i / REACH % REACH,
                     spans[2].target + i % REACH, masses[i]);
    }
}

void sb_deposit_particles(const struct sb_device *device, const struct sb_deposit *deposit)
{
    const struct sb_range *movers = deposit->movers;
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_sb_deposit(device, deposit));
        return;
    }
#pragma omp parallel for collapse(2)
    for (int64_t x = 0; x < movers[0].count; x++) {
        for (int64_t y = 0; y < movers[1].count; y++)
            deposit_row(*deposit, (int)(movers[0].first + x), (int)(movers[1].first + y));
    }
}

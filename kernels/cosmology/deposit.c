#include "kernels/cosmology/deposit.h"

#define SB_SUFFIX
#include "kernels/pointwise/launch.h"

#include "kernels/cosmology/deposit_points.h"

SB_POINT void sb_deposit_at(const struct sb_deposit *a, int64_t x, int y, int z)
{
    const int held[3] = {(int)x, y, z};
    struct flight flights[3] = {flight_along(a, 0, held)};
    if (!lands(a, 0, flights[0]))
        return;
    flights[1] = flight_along(a, 1, held);
    if (!lands(a, 1, flights[1]))
        return;
    flights[2] = flight_along(a, 2, held);
    int64_t masses[CUBE];
    sum_cell(a, flights, masses);
    for (int i = 0; i < CUBE; i++)
        add_mass(a, flights[0].target + i / SQUARE, flights[1].target + i / REACH % REACH,
                 flights[2].target + i % REACH, masses[i]);
}
SB_SCATTER_KERNEL(sb_deposit)

void sb_deposit_particles(const struct sb_device *device, const struct sb_deposit *deposit)
{
    sb_deposit(device, deposit);
}

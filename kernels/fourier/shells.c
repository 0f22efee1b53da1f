#include "kernels/fourier/shells.h"

#define SB_POINTS "kernels/fourier/shells_points.h"
#include "kernels/pointwise/both_precisions.h"

int sb_shell_copies(const struct sb_device *device)
{
    return device->kind == SB_GPU ? GPU_COPIES : omp_get_max_threads();
}

void sb_sum_shells(const struct sb_device *device, enum sb_precision precision,
                   struct sb_grid modes, double *sums, int64_t count)
{
    const int *length = modes.length;
    int64_t longest = sb_max(length[0], sb_max(length[1], length[2]));
    int64_t cells = (int64_t)length[0] * length[1] * length[2];
    struct sum_shells arguments = {modes, sums, count, .denominator = cells / longest};
    arguments.grid.count[0] = length[0] / 2 / STRETCH + 1;
    for (int axis = 0; axis < 3; axis++) {
        arguments.unit[axis] = (double)longest / length[axis];
        arguments.whole_unit[axis] = cells / length[axis];
    }
    (precision == SB_SINGLE ? sum_shells_single : sum_shells_double)(device, &arguments);
}

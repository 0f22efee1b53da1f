#include "kernels/stacks/patches.h"

#include <string.h>

#include "kernels/pointwise/launch.h"

static void cut_patch(const struct sb_patches *cut, int64_t index)
{
    int64_t side = 2 * cut->radius + 1, pixel = 2 * cut->echoes, size = side * side * pixel;
    int64_t corner = sb_patch_corner(cut, cut->centres[index]);
    float *patch = cut->patches + index * size;
    cut->valid[index] = corner >= 0;
    if (corner < 0) {
        for (int64_t i = 0; i < size; i++)
            patch[i] = -1;
        return;
    }
    int64_t run = cut->spacing == 1 ? side : 1;
    for (int64_t y = 0; y < side; y++) {
        for (int64_t x = 0; x < side; x += run)
            memcpy(patch + (y * side + x) * pixel,
                   cut->source + (corner + (y * cut->columns + x) * cut->spacing) * pixel,
                   run * pixel * sizeof(float));
    }
}

void sb_cut_patches(const struct sb_device *device, const struct sb_patches *cut)
{
    if (device->kind == SB_GPU) {
        SB_RUN_ON_GPU(sb_cuda_cut_patches(device, cut));
        return;
    }
#pragma omp parallel for
    for (int64_t index = 0; index < cut->count; index++)
        cut_patch(cut, index);
}

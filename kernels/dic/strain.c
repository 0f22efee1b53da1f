#include <string.h>

#include "kernels/dic/subsets.h"

#include "kernels/dic/strain_points.h"

void sb_draw_maps(const struct sb_device *device, const struct sb_subset *subsets, int64_t frames,
                  struct sb_lattice lattice, int window, float *const *maps)
{
    struct draw_maps a = {
        {.items = frames, .count = {1, lattice.rows, lattice.columns}, .pitch = lattice.columns},
        subsets,
        lattice,
        window / 2,
    };
    memcpy(a.maps, maps, sizeof a.maps);
    draw_maps(device, &a);
}

#include <math.h>

#include "kernels/pointwise/launch.h"
#include "kernels/stacks/frames_points.h"

/* The kernel of sb_draw_maps(), which subsets.h describes. */
#define SB_SUFFIX

struct draw_maps {
    struct sb_grid grid;
    const struct sb_subset *subsets;
    struct sb_lattice lattice;
    int reach; /* The subsets from the centre of the strain window to its edge. */
    float *maps[SB_MAPS];
};

/* The sums over the good subsets around one central subset. Positions and displacements are
 * relative to those of the centre. The sums of the positions are whole numbers, so the test for
 * points that lie on one straight line is exact. */
struct moments {
    double count, x, y, xx, yy, xy;
    double u[3], v[3]; /* The sums of u and of v, times 1, x and y. */
};

SB_POINT struct moments moments_around(const struct draw_maps *a, int64_t frame, int y, int x)
{
    const struct sb_subset *centre = a->subsets + sb_grid_index(&a->grid, frame, y, x);
    struct moments sums = {0, 0, 0, 0, 0, 0, {0, 0, 0}, {0, 0, 0}};
    for (int down = -a->reach; down <= a->reach; down++) {
        for (int right = -a->reach; right <= a->reach; right++) {
            int row = sb_nearest_index(y + down, a->grid.count[1]);
            int column = sb_nearest_index(x + right, a->grid.count[2]);
            const struct sb_subset *other =
                a->subsets + sb_grid_index(&a->grid, frame, row, column);
            float dx = (float)(x + right - column) * (float)a->lattice.step;
            float dy = (float)(y + down - row) * (float)a->lattice.step;
            if (isnan(other->zncc) || fmaxf(fabsf(dx), fabsf(dy)) > (float)a->lattice.reach)
                continue;
            double place[3] = {1, (double)right, (double)down};
            double u = other->u[0] - centre->u[0] + other->u[1] * dx + other->u[2] * dy;
            double v = other->v[0] - centre->v[0] + other->v[1] * dx + other->v[2] * dy;
            sums.count += 1;
            sums.x += right;
            sums.y += down;
            sums.xx += right * right;
            sums.yy += down * down;
            sums.xy += right * down;
            SB_UNROLLED
            for (int i = 0; i < 3; i++) {
                sums.u[i] += place[i] * u;
                sums.v[i] += place[i] * v;
            }
        }
    }
    return sums;
}

SB_POINT void draw_maps_at(const struct draw_maps *a, int64_t frame, int y, int x)
{
    int64_t index = sb_grid_index(&a->grid, frame, y, x);
    const struct sb_subset *own = a->subsets + index;
    bool is_good = !isnan(own->zncc);
    struct moments s = moments_around(a, frame, y, x);
    double xx = s.count * s.xx - s.x * s.x, yy = s.count * s.yy - s.y * s.y;
    double xy = s.count * s.xy - s.x * s.y, determinant = xx * yy - xy * xy;
    double ux = s.count * s.u[1] - s.x * s.u[0], uy = s.count * s.u[2] - s.y * s.u[0];
    double vx = s.count * s.v[1] - s.x * s.v[0], vy = s.count * s.v[2] - s.y * s.v[0];
    double per = is_good && determinant > 0.5 ? 1 / (determinant * a->lattice.step) : NAN,
           strain[3];
    sb_green_strain((yy * ux - xy * uy) * per, (xx * uy - xy * ux) * per, (yy * vx - xy * vy) * per,
                    (xx * vy - xy * vx) * per, strain);

    a->maps[SB_U_MAP][index] = is_good ? own->u[0] : NAN;
    a->maps[SB_V_MAP][index] = is_good ? own->v[0] : NAN;
    a->maps[SB_ZNCC_MAP][index] = own->zncc;
    SB_UNROLLED
    for (int i = 0; i < 3; i++)
        a->maps[SB_EXX_MAP + i][index] = (float)strain[i];
}
SB_SCATTER_KERNEL(draw_maps)

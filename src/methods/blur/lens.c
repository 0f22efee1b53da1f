#include "src/methods/blur/lens.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/run/resources.h"

static void blend(const struct sb_mosaic *mosaic, const struct sb_blur_axis *axes, int64_t node,
                  float *lens)
{
    double y = sb_node_place(node / axes[1].nodes, axes[0].nodes, mosaic->tiles[0]);
    double x = sb_node_place(node % axes[1].nodes, axes[1].nodes, mosaic->tiles[1]);
    for (int64_t down = (int64_t)y; down <= (int64_t)ceil(y); down++) {
        for (int64_t across = (int64_t)x; across <= (int64_t)ceil(x); across++) {
            double share = (1 - fabs(y - (double)down)) * (1 - fabs(x - (double)across));
            for (int64_t row = 0; row < mosaic->rows; row++) {
                const double *from =
                    sb_mosaic_pixel(mosaic, down * mosaic->tiles[1] + across, row, 0);
                for (int i = 0; i < mosaic->columns; i++)
                    lens[row * mosaic->columns + i] += (float)(share * from[i]);
            }
        }
    }
}

static void find_light(const struct sb_mosaic *mosaic, int (*lit)[2])
{
    int64_t width = mosaic->tiles[1] * mosaic->columns;
    for (int64_t i = 0; i < mosaic->tiles[0] * mosaic->rows * width; i++) {
        const int64_t place[2] = {i / width % mosaic->rows, i % mosaic->columns};
        for (int axis = 0; axis < 2 && mosaic->pixels[i] > 0; axis++) {
            lit[axis][0] = (int)sb_min(lit[axis][0], place[axis]);
            lit[axis][1] = (int)sb_max(lit[axis][1], place[axis]);
        }
    }
}

struct sb_lens sb_blend_lens(struct sb_resources *resources, struct sb_owner *owner,
                             struct sb_mosaic mosaic, const struct sb_blur_axis *axes)
{
    int64_t nodes = (int64_t)axes[0].nodes * axes[1].nodes, pixels = mosaic.rows * mosaic.columns;
    sb_claim_host_memory(resources, nodes * pixels * (int64_t)sizeof(float), "the lens");
    float *lenses = sb_allocate(nodes * pixels * (int64_t)sizeof *lenses);
    sb_own(owner, lenses, free);
#pragma omp parallel for
    for (int64_t node = 0; node < nodes; node++)
        blend(&mosaic, axes, node, lenses + node * pixels);

    struct sb_lens lens = {{lenses, mosaic.rows, mosaic.columns},
                           {{mosaic.rows, 0}, {mosaic.columns, 0}}};
    find_light(&mosaic, lens.lit);
    return lens;
}

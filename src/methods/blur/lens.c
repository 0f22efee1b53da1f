#include "src/methods/blur/lens.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/world.h"

struct mosaic {
    double *pixels;
    int64_t tiles[2];
    int rows, columns; /* Of a tile. */
};

static double *pixel_in(const struct mosaic *mosaic, int64_t tile, int64_t y, int64_t x)
{
    int64_t row = tile / mosaic->tiles[1] * mosaic->rows + y;
    return mosaic->pixels + (row * mosaic->tiles[1] + tile % mosaic->tiles[1]) * mosaic->columns +
           x;
}

static void normalise(const struct mosaic *mosaic, const struct sb_input *input, int64_t tile)
{
    double sum = 0;
    for (int i = 0; i < mosaic->rows * mosaic->columns; i++) {
        const double *pixel = pixel_in(mosaic, tile, i / mosaic->columns, i % mosaic->columns);
        if (*pixel < 0)
            sb_refuse("--lens: %s has a negative weight at %s; clip it to 0", sb_input_name(input),
                      sb_position_text(sb_input_shape(input), pixel - mosaic->pixels).text);
        sum += *pixel;
    }
    if (sum == 0 || !isfinite(sum))
        sb_refuse("--lens: tile [%" PRId64 ", %" PRId64 "] of %s sums to %g, and cannot be scaled "
                  "to 1",
                  tile / mosaic->tiles[1], tile % mosaic->tiles[1], sb_input_name(input), sum);
    for (int i = 0; i < mosaic->rows * mosaic->columns; i++)
        *pixel_in(mosaic, tile, i / mosaic->columns, i % mosaic->columns) /= sum;
}

static struct mosaic read_mosaic(struct sb_job *job, const char *location, const int64_t *tiles)
{
    struct sb_input *input = sb_open_named_input(job, location, NULL);
    const struct sb_shape *shape = sb_input_shape(input);
    sb_require_real(job, input);
    if (shape->axes != 2 || shape->length[0] % tiles[0] != 0 || shape->length[1] % tiles[1] != 0)
        sb_refuse("--lens: %s is %s, which does not divide into the %" PRId64 " x %" PRId64
                  " tiles of --lens-grid",
                  sb_input_name(input), sb_shape_text(shape).text, tiles[0], tiles[1]);
    if (sb_max(shape->length[0] / tiles[0], shape->length[1] / tiles[1]) > SB_LARGEST_KERNEL)
        sb_refuse("--lens: %s is %s, and the limit for the side of a tile is %d",
                  sb_input_name(input), sb_shape_text(shape).text, SB_LARGEST_KERNEL);
    sb_claim_host_memory(job, sb_shape_size(shape) * (int64_t)sizeof(double), "the lens");
    struct mosaic mosaic = {sb_read_whole(job, input, (struct sb_number){SB_DOUBLE, false}),
                            {tiles[0], tiles[1]},
                            (int)(shape->length[0] / tiles[0]),
                            (int)(shape->length[1] / tiles[1])};
    for (int64_t tile = 0; tile < tiles[0] * tiles[1]; tile++)
        normalise(&mosaic, input, tile);
    sb_agree();
    return mosaic;
}

static void blend(const struct mosaic *mosaic, const struct sb_blur_axis *axes, int64_t node,
                  float *lens)
{
    double y = sb_node_place(node / axes[1].nodes, axes[0].nodes, mosaic->tiles[0]);
    double x = sb_node_place(node % axes[1].nodes, axes[1].nodes, mosaic->tiles[1]);
    for (int64_t down = (int64_t)y; down <= (int64_t)ceil(y); down++) {
        for (int64_t across = (int64_t)x; across <= (int64_t)ceil(x); across++) {
            double share = (1 - fabs(y - (double)down)) * (1 - fabs(x - (double)across));
            for (int64_t row = 0; row < mosaic->rows; row++) {
                const double *from = pixel_in(mosaic, down * mosaic->tiles[1] + across, row, 0);
                for (int i = 0; i < mosaic->columns; i++)
                    lens[row * mosaic->columns + i] += (float)(share * from[i]);
            }
        }
    }
}

static void find_light(const struct mosaic *mosaic, int (*lit)[2])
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

struct sb_lens sb_read_lens(struct sb_job *job, const char *location, const int64_t *tiles,
                            const struct sb_blur_axis *axes)
{
    double impulse = 1;
    struct mosaic mosaic =
        location ? read_mosaic(job, location, tiles) : (struct mosaic){&impulse, {1, 1}, 1, 1};
    int64_t nodes = (int64_t)axes[0].nodes * axes[1].nodes, pixels = mosaic.rows * mosaic.columns;
    sb_claim_host_memory(job, nodes * pixels * (int64_t)sizeof(float), "the lens");
    float *lenses = sb_allocate(nodes * pixels * (int64_t)sizeof *lenses);
    sb_job_own(job, lenses, free);
#pragma omp parallel for
    for (int64_t node = 0; node < nodes; node++)
        blend(&mosaic, axes, node, lenses + node * pixels);

    struct sb_lens lens = {{lenses, mosaic.rows, mosaic.columns},
                           {{mosaic.rows, 0}, {mosaic.columns, 0}}};
    find_light(&mosaic, lens.lit);
    return lens;
}

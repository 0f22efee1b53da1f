/* The residual is correlated with the reference. Whatever the fit has matched gives an even
 * correlation, however strong or periodic it is, and so does a change of focus or of contrast. Only
 * a motion gives an odd one, so only the odd part is searched.
 *
 * The correlation uses phases alone. Fringes and shading then count only by the few frequencies
 * that they fill, and noise gives a Gaussian whose width is known. */
#include "src/methods/dic/second_motion.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/allocation.h"

/* In standard deviations. The highest of a canvas's values from noise is about 4. */
static const double LEAST_SIGNIFICANCE = 6;

/* Along each axis. With two, a symmetric deformation would look the same in all of them. */
enum { TILES = 3 };

static struct sb_search *search_of(const struct sb_fitter *fitter)
{
    return &fitter->reference->searches[fitter->reference->search_count - 1];
}

/* Beyond three over sigma, smoothing has left less than what leaks in from the edge of a mask. */
static struct sb_residuals send_residuals(const struct sb_fitter *fitter, int index,
                                          const struct sb_fit *fits)
{
    const struct sb_pyramid *pyramid = &fitter->reference->pyramid;
    const struct sb_level *level = &pyramid->levels[index];
    double band = ldexp(3, index) / (2 * M_PI * fmax(pyramid->sigma, 0.5));
    sb_send_fits(fitter, index, fits);
    return (struct sb_residuals){level,          level->window, fitter->warps, fitter->lightings,
                                 fitter->frames, (float)band};
}

void sb_find_second_motions(const struct sb_fitter *fitter, int index, const struct sb_fit *fits,
                            struct sb_second_motion *motions)
{
    struct sb_search *search = search_of(fitter);
    struct sb_residuals residuals = send_residuals(fitter, index, fits);
    struct sb_correlation_peak *maxima = sb_search_residuals(search, fitter->device, &residuals);

    /* An image that fills only a part of the canvas puts its noise into as small a part. */
    double filled =
        fitter->reference->weights[index] / search->canvas.rows / search->canvas.columns;
    for (int64_t i = 0; i < fitter->frames; i++) {
        motions[i] = (struct sb_second_motion){
            !fits[i].is_idle && maxima[i].significance * sqrt(fmin(1, filled)) > LEAST_SIGNIFICANCE,
            .shift = {maxima[i].shift[0], maxima[i].shift[1]}};
    }
    free(maxima);
}

static struct sb_window tile_of(struct sb_window window, int tile)
{
    int rows = (int)sb_max(1, window.rows / TILES),
        columns = (int)sb_max(1, window.columns / TILES);
    return (struct sb_window){window.top + tile / TILES * (window.rows / TILES),
                              window.left + tile % TILES * (window.columns / TILES), rows, columns};
}

/* A motion is everywhere if the mean of its heights in the tiles exceeds their scatter. */
void sb_locate_second_motions(const struct sb_fitter *fitter, int index, const struct sb_fit *fits,
                              struct sb_second_motion *motions)
{
    struct sb_search *search = search_of(fitter);
    struct sb_residuals residuals = send_residuals(fitter, index, fits);
    struct moments {
        double count, sum, squares;
    } *tiles = sb_allocate(fitter->frames * (int64_t)sizeof *tiles);
    for (int tile = 0; tile < TILES * TILES; tile++) {
        residuals.window = tile_of(residuals.level->window, tile);
        free(sb_search_residuals(search, fitter->device, &residuals));
        for (int64_t i = 0; i < fitter->frames; i++) {
            if (fits[i].is_idle)
                continue;
            double height = sb_search_height(search, fitter->device, i, lround(motions[i].shift[0]),
                                             lround(motions[i].shift[1]));
            tiles[i].count += height != 0; /* A masked tile has no say. */
            tiles[i].sum += height;
            tiles[i].squares += height * height;
        }
    }
    for (int64_t i = 0; i < fitter->frames; i++)
        motions[i].is_everywhere = tiles[i].sum > sqrt(tiles[i].count * tiles[i].squares / 2);
    free(tiles);
}

/* Each frame's shift to the nearest pixel, by cross-correlation at one level. */
#ifndef SB_DIC_SEARCH_H
#define SB_DIC_SEARCH_H

#include "mpi/fft/pass.h"
#include "src/methods/dic/pyramid.h"

struct sb_search {
    int level;
    float *spectrum; /* The reference's. */
    double perfect;  /* The correlation of the reference with itself. */

    struct sb_canvas canvas;
    struct sb_peak *peaks;
    struct sb_pass_layout layout;
    struct sb_pass_memory memory;
    struct sb_pass *pass;
};

/* Sizes the canvas for a level, and gives the reference's spectrum room. */
void sb_place_spectrum(struct sb_search *search, const struct sb_level *level,
                       struct sb_arena *arena);

/* Sets the spectrum from the level's first frame, in host memory. */
void sb_find_spectrum(struct sb_search *search, const struct sb_level *level);

/* Lays out the transforms of up to so many frames. */
void sb_plan_search(struct sb_search *search, const struct sb_device *device, int64_t frames);
void sb_place_search(struct sb_search *search, struct sb_arena *arena);

/* Sets x and y of each, in the pixels of level 0; NaN for a frame that is not finite. */
void sb_search_shifts(struct sb_search *search, const struct sb_device *device,
                      const struct sb_pyramid *pyramid, int64_t frames, double (*shifts)[2]);

/* The highest point of a correlation. */
struct sb_summit {
    double shift[2];
    double significance; /* Its height over the correlation's root mean square. */
};

/* A window of the residuals of a block's frames. */
struct sb_residuals {
    const struct sb_level *level;
    struct sb_window window;
    const struct sb_warp *warps; /* This and the next are on the device. */
    const struct sb_lighting *lightings;
    int64_t frames;
    float band; /* The highest frequency that counts, in cycles a pixel. */
};

/* Finds the odd part of the phase correlation of each residual with the reference. The shifts are
 * known only modulo the canvas. The caller frees the result. */
struct sb_summit *sb_search_residuals(struct sb_search *search, const struct sb_device *device,
                                      const struct sb_residuals *residuals);

/* A frame's last correlation, at a shift in the canvas's pixels. */
double sb_search_height(const struct sb_search *search, const struct sb_device *device,
                        int64_t frame, int64_t x, int64_t y);

/* Whether the last search has shown a frame clearly at `found`, which is not rest, and clearly not
 * at `shift`. */
bool sb_search_rules_out(const struct sb_search *search, const struct sb_device *device,
                         int64_t frame, const double *found, const double *shift);

/* How high the last search's correlation stands, at some shift away from `shift`, above that at the
 * same distance on the other side. One motion alone gives a symmetric correlation, so this shows a
 * second motion. The unit is the height at `shift`. Returns 0 if chance could explain the excess.
 */
double sb_search_asymmetry(const struct sb_search *search, const struct sb_device *device,
                           int64_t frame, const double *shift);

void sb_end_search(struct sb_search *search);

#endif

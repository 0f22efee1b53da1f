/* A search finds each frame's shift to the nearest pixel, by cross-correlation with the reference
 * at one level of the pyramid. */
#ifndef SB_DIC_SEARCH_H
#define SB_DIC_SEARCH_H

#include "kernels/base/arena.h"
#include "mpi/fft/pass.h"
#include "src/methods/dic/pyramid.h"

struct sb_search {
    int level;
    float *spectrum; /* The spectrum of the reference. */
    double perfect;  /* The correlation of the reference with itself. */

    struct sb_canvas canvas;
    struct sb_peak *peaks;
    struct sb_pass_layout layout;
    struct sb_pass_memory memory;
    struct sb_pass *pass;
};

/* Sizes the canvas for a level, and takes the memory for the reference's spectrum from the
 * arena. */
void sb_place_spectrum(struct sb_search *search, const struct sb_level *level,
                       struct sb_arena *arena);

/* Sets the spectrum from the level's first frame, in host memory. */
void sb_find_spectrum(struct sb_search *search, const struct sb_level *level);

/* Lays out the transforms for up to `frames` frames. */
void sb_plan_search(struct sb_search *search, const struct sb_device *device, int64_t frames);
void sb_place_search(struct sb_search *search, struct sb_arena *arena);

/* Finds each frame's shift along x and y, in the pixels of level 0. The shift is NaN for a frame
 * that is not finite. */
void sb_search_shifts(struct sb_search *search, const struct sb_device *device,
                      const struct sb_pyramid *pyramid, int64_t frames, double (*shifts)[2]);

/* The highest point of a correlation. */
struct sb_correlation_peak {
    double shift[2];
    double significance; /* The height divided by the correlation's root mean square. */
};

/* A window of the residuals of a block's frames. */
struct sb_residuals {
    const struct sb_level *level;
    struct sb_window window;
    const struct sb_warp *warps; /* This and the next are on the device. */
    const struct sb_lighting *lightings;
    int64_t frames;
    float band; /* The highest frequency that counts, in cycles per pixel. */
};

/* Returns, for each frame, the highest point of the odd part of the phase correlation between its
 * residual and the reference. The shifts are known only modulo the size of the canvas. The caller
 * frees the result. */
struct sb_correlation_peak *sb_search_residuals(struct sb_search *search,
                                                const struct sb_device *device,
                                                const struct sb_residuals *residuals);

/* Returns the value of a frame's latest correlation at the shift (x, y), in the canvas's pixels. */
double sb_search_height(const struct sb_search *search, const struct sb_device *device,
                        int64_t frame, int64_t x, int64_t y);

/* Returns whether the last search has shown clearly that a frame has moved by `found`, and clearly
 * that it has not moved by `shift`. The answer is false if `found` means no motion. */
bool sb_search_rules_out(const struct sb_search *search, const struct sb_device *device,
                         int64_t frame, const double *found, const double *shift);

/* Measures how asymmetric the last search's correlation is about `shift`. One motion alone gives a
 * symmetric correlation, so an asymmetry shows a second motion. The result is the excess of the
 * correlation at some point over that at the opposite point, divided by the height at `shift`, and
 * at most 1. It is 0 if chance could explain the excess. */
double sb_search_asymmetry(const struct sb_search *search, const struct sb_device *device,
                           int64_t frame, const double *shift);

void sb_end_search(struct sb_search *search);

#endif

/* Tables of what depends on |k| alone, for the kernels of modes.h. Nothing here is collective. */
#ifndef SB_RADIAL_H
#define SB_RADIAL_H

#include "kernels/cosmology/modes.h"
#include "src/methods/cosmology/spectrum.h"
#include "src/run/owner.h"

/* The window at k * radius, times sqrt(volume * P(k)) if there is a spectrum. */
struct sb_radial_function {
    const struct sb_spectrum *spectrum;
    double volume;
    enum sb_window_shape window;
    double radius; /* 0 for no window. */
};

double sb_radial_value(const struct sb_radial_function *function, double k);

/* For a box of `cells`, `box_len` long along x. */
int64_t sb_radial_bytes(const int64_t cells[3]);
struct sb_radial sb_tabulate_radial(struct sb_owner *owner, const struct sb_device *device,
                                    const struct sb_radial_function *function,
                                    const int64_t cells[3], double box_len);

#endif

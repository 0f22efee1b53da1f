/* The kernel of window.h. */
#include "kernels/pointwise/complex.h"

/* Returns the sign to use for a wave number of N/2. That number is also -N/2, and the two are
 * shifted back by opposite phases. A real field needs a mode and its conjugate to choose opposite
 * signs. So N/2 takes the sign of the last wave number that is neither 0 nor N/2. If there is none,
 * the mode is real, and the function returns 0. */
SB_POINT int nyquist_sign(const int waves[3], int length)
{
    int sign = 0;
    SB_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        if (waves[axis] != 0 && 2 * waves[axis] != length)
            sign = waves[axis] < 0 ? -1 : 1;
    }
    return sign;
}

SB_POINT void correct_window_at(const struct sb_cloud_window *a, int64_t x, int y, int z)
{
    const int waves[3] = {sb_grid_wave(&a->grid, 0, (int)x), sb_grid_wave(&a->grid, 1, y),
                          sb_grid_wave(&a->grid, 2, z)};
    int length = a->grid.length[0], nyquist = nyquist_sign(waves, length);
    float gain = a->scale;
    struct sb_complex phase = {1, 0};
    SB_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int wave = waves[axis];
        struct sb_window_factor factor = a->factors[wave < 0 ? -wave : wave];
        bool is_negative = 2 * wave == length ? nyquist < 0 : wave < 0;
        gain *= factor.gain;
        phase =
            sb_times(phase, sb_complex_of(factor.cosine, is_negative ? -factor.sine : factor.sine));
    }
    int64_t index = sb_grid_index(&a->grid, x, y, z);
    struct sb_complex *place = (struct sb_complex *)a->grid.data + index, mode = *place;
    if (a->unmoved) {
        struct sb_complex unmoved = ((const struct sb_complex *)a->unmoved)[index];
        mode = sb_times(mode, phase);
        mode = sb_complex_of(unmoved.re + mode.re, nyquist == 0 ? 0 : unmoved.im + mode.im);
    }
    sb_put(place, sb_complex_of(gain * mode.re, gain * mode.im));
}
SB_GRID_KERNEL_OF(sb_cloud_window, correct_window)

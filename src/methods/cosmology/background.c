#include "src/methods/cosmology/background.h"

#include <math.h>

static const double OMEGA_RADIATION = 8.6e-5;
static const double HUBBLE_UNIT = 3.2407e-18; /* 100 km/s/Mpc, in 1/s. */

/* Growth relative to a universe of matter alone, at a matter fraction `omega`. */
static double suppression(double omega)
{
    return 2.5 * omega / (1.0 / 70 + omega * (209 - omega) / 140 + pow(omega, 4.0 / 7));
}

double sb_growth(const struct sb_cosmology *cosmology, double redshift)
{
    double today = cosmology->omega_m, matter = today * pow(1 + redshift, 3);
    double then = matter / (matter + 1 - today + OMEGA_RADIATION * pow(1 + redshift, 4));
    return suppression(then) / (suppression(today) * (1 + redshift));
}

double sb_growth_rate(const struct sb_cosmology *cosmology, double redshift)
{
    double step = 1e-5 * (1 + redshift), omega = cosmology->omega_m;
    double slope = (sb_growth(cosmology, redshift + step) - sb_growth(cosmology, redshift - step)) /
                   (2 * step);
    double hubble =
        HUBBLE_UNIT * cosmology->hubble * sqrt(omega * pow(1 + redshift, 3) + 1 - omega);
    return slope * -(1 + redshift) * hubble / sb_growth(cosmology, redshift);
}

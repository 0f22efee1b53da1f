#include "src/methods/cosmology/spectrum.h"

#include <math.h>

struct sb_spectrum sb_fitted_spectrum(const struct sb_cosmology *cosmology)
{
    double matter = cosmology->omega_m * cosmology->hubble * cosmology->hubble;
    double baryons = cosmology->omega_b * cosmology->hubble * cosmology->hubble;
    double f = baryons / matter, theta2 = pow(cosmology->t_cmb / 2.7, 2);

    double z_equality = 25000 * matter / (theta2 * theta2), k_equality = 0.0746 * matter / theta2;
    double b1 = 0.313 * pow(matter, -0.419) * (1 + 0.607 * pow(matter, 0.674));
    double b2 = 0.238 * pow(matter, 0.223);
    double z_drag = 1 + 1291 * pow(matter, 0.251) * (1 + b1 * pow(baryons, b2)) /
                            (1 + 0.659 * pow(matter, 0.828));
    double r_drag = 31500 * baryons / (theta2 * theta2 * z_drag);
    double r_equality = r_drag * z_drag / z_equality;
    double p = (5 - sqrt(25 - 24 * f)) / 4, y = 1 + z_equality / z_drag;
    double alpha = (1 - f) * (1 - 0.4 * p) * (1 - 0.553 * f + 0.126 * f * f * f) * pow(y, -p) *
                   (1 + p / (2 * y) * (1 + 1 / (7 * (3 - 4 * p))));

    struct sb_spectrum spectrum = {
        .amplitude = 1,
        .n_s = cosmology->n_s,
        .baryon_fraction = f,
        .sound_horizon =
            2 / (3 * k_equality) * sqrt(6 / r_equality) *
            log((sqrt(1 + r_drag) + sqrt(r_drag + r_equality)) / (1 + sqrt(r_equality))),
        .root_alpha = sqrt(alpha),
        .q_per_k = theta2 / matter,
    };
    spectrum.amplitude = pow(cosmology->sigma8 / sb_sigma8(&spectrum, cosmology->hubble), 2);
    return spectrum;
}

static double transfer_function(const struct sb_spectrum *fit, double k)
{
    double damping = 1 + pow(0.43 * k * fit->sound_horizon, 4);
    double q = k * fit->q_per_k / (fit->root_alpha + (1 - fit->root_alpha) / damping);
    double l = log(M_E + 1.84 * fit->root_alpha * q / (1 - 0.949 * fit->baryon_fraction));
    return l / (l + q * q * (14.4 + 325 / (1 + 60.5 * pow(q, 1.11))));
}

static double interpolate(const struct sb_spectrum *spectrum, double log_k)
{
    int64_t low = 0, high = spectrum->rows - 1;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(spectrum->table[middle][0] <= log_k ? &low : &high) = middle;
    }
    const double *a = spectrum->table[low], *b = spectrum->table[high];
    return a[1] + (b[1] - a[1]) * (log_k - a[0]) / (b[0] - a[0]);
}

double sb_power_at(const struct sb_spectrum *spectrum, double k)
{
    if (spectrum->table)
        return spectrum->amplitude * exp(interpolate(spectrum, log(k)));
    return spectrum->amplitude * pow(k, spectrum->n_s) * pow(transfer_function(spectrum, k), 2);
}

double sb_sigma8(const struct sb_spectrum *spectrum, double hubble)
{
    /* Simpson's rule in ln k. Beyond these limits lies less than 1e-9 of the variance. */
    enum { STEPS = 20000 };
    double radius = 8 / hubble, first = log(1e-4 / radius), last = log(1e3 / radius);
    if (spectrum->table) {
        first = fmax(first, spectrum->table[0][0]);
        last = fmin(last, spectrum->table[spectrum->rows - 1][0]);
    }
    double step = fmax(0, last - first) / STEPS, sum = 0;
    for (int i = 0; i <= STEPS; i++) {
        double k = exp(first + i * step), window = sb_window_at(SB_TOP_HAT, k * radius);
        int weight = i == 0 || i == STEPS ? 1 : 2 + 2 * (i % 2);
        sum += weight * k * k * k * sb_power_at(spectrum, k) * window * window;
    }
    return sqrt(sum * step / 3 / (2 * M_PI * M_PI));
}

double sb_window_at(enum sb_window_shape window, double x)
{
    if (window == SB_GAUSSIAN_WINDOW)
        return exp(-0.643 * 0.643 * x * x / 2);
    if (window == SB_SHARP_K)
        return 1;
    /* For small x the two terms cancel. */
    return x < 1e-2 ? 1 - x * x / 10 : 3 * (sin(x) - x * cos(x)) / (x * x * x);
}

double sb_window_edge(enum sb_window_shape window)
{
    return window == SB_SHARP_K ? 1 / 0.413566994 : INFINITY;
}

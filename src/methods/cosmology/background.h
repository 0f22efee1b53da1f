/* A flat universe and its linear growth, with the approximations of 21cmFAST. */
#ifndef SB_BACKGROUND_H
#define SB_BACKGROUND_H

/* Where 21cmFAST starts its particles. */
enum { SB_INITIAL_REDSHIFT = 300 };

struct sb_cosmology {
    double hubble; /* In units of 100 km/s/Mpc. */
    double omega_m, omega_b;
    double sigma8, n_s;
    double t_cmb; /* Kelvin. */
};

/* D(z), which is about 1 today. */
double sb_growth(const struct sb_cosmology *cosmology, double redshift);

/* (dD/dt) / D, in 1/s. */
double sb_growth_rate(const struct sb_cosmology *cosmology, double redshift);

#endif

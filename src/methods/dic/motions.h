/* The motions that a fit combines. A motion is one shape of displacement, such as a shift along x
 * or a rotation. It is either a named one or one of the user's custom fields. */
#ifndef SB_MOTIONS_H
#define SB_MOTIONS_H

#include "kernels/dic/correlation.h"

enum { SB_MOST_MOTIONS = SB_MOST_FIELDS };

/* The motions that have names. The list ends with NULL. */
extern const char *const sb_motion_names[];

/* A fit does not work on the motions themselves, but on modes. The modes are combinations of the
 * motions that are orthonormal over the mask. So the length of a vector of their amplitudes is a
 * root-mean-square displacement, whatever the motions' units. */
struct sb_motions {
    /* The names that messages use for the named and for the custom motions. */
    const char *option, *custom_option;
    int count, named; /* `named` of the `count` motions have names, and the others are custom. */
    int kinds[SB_MOST_MOTIONS];
    int terms;
    /* Each mode as a combination of the motions. */
    double motions[SB_MOST_MOTIONS][SB_MOST_MOTIONS];
    /* Each mode as a combination of the kernels' fields. */
    double fields[SB_MOST_MOTIONS][SB_MOST_FIELDS];
    double means[SB_MOST_MOTIONS][2]; /* The mean u and v of each mode. */
};

/* Chooses the motions. `kinds` are indices in sb_motion_names. Refuses named motions that depend on
 * each other, and refuses a fit with no motion at all. `option` and `custom_option` must have been
 * set. */
void sb_set_motions(struct sb_motions *motions, const int *kinds, int count, int customs);

/* Finds the modes on a reference in host memory, or refuses motions that depend on each other. */
void sb_find_modes(struct sb_motions *motions, const struct sb_level *level);

/* Lists the names of the motions, as in "x,y,custom0". */
struct sb_text sb_motions_text(const struct sb_motions *motions);

/* Converts the amplitudes of the modes into a coefficient for each motion. */
void sb_coefficients_of(const struct sb_motions *motions, const double *modes,
                        double *coefficients);

/* Sets `moved` to the u and v that the named motions give the point (x, y), in an image of this
 * size. */
void sb_named_displacement(const struct sb_motions *motions, const double *coefficients,
                           int64_t rows, int64_t columns, double x, double y, double *moved);

/* Sets `slopes` to the derivatives of u and v along x and y at the image's centre. Only the named
 * motions count. */
void sb_linear_part(const struct sb_motions *motions, const double *coefficients,
                    double slopes[2][2]);

#endif

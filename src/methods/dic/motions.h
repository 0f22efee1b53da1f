/* The motions that a fit combines. */
#ifndef SB_MOTIONS_H
#define SB_MOTIONS_H

#include "kernels/dic/correlation.h"

enum { SB_MOST_MOTIONS = SB_MOST_FIELDS };

/* The motions that have names. The list ends with NULL. */
extern const char *const sb_motion_names[];

/* A fit works on modes: mixes of the motions that are orthonormal over the mask. So the length of a
 * vector of them is a root-mean-square displacement, whatever the motions' units. */
struct sb_motions {
    const char *option, *custom_option; /* Messages call the two kinds of motions by these. */
    int count, named;                   /* The others are custom. */
    int kinds[SB_MOST_MOTIONS];
    int terms;
    double motions[SB_MOST_MOTIONS][SB_MOST_MOTIONS]; /* What each mode has of each motion. */
    double fields[SB_MOST_MOTIONS][SB_MOST_FIELDS];   /* And of each of the kernels' fields. */
    double means[SB_MOST_MOTIONS][2];                 /* Its mean u and v. */
};

/* `kinds` are indices in sb_motion_names. Refuses named motions that depend on each other, or none
 * at all. The two names for messages must be set. */
void sb_set_motions(struct sb_motions *motions, const int *kinds, int count, int customs);

/* Finds the modes on a reference in host memory, or refuses motions that depend on each other. */
void sb_find_modes(struct sb_motions *motions, const struct sb_level *level);

/* "x,y,custom0" */
struct sb_text sb_motions_text(const struct sb_motions *motions);

void sb_coefficients_of(const struct sb_motions *motions, const double *modes,
                        double *coefficients);

/* u and v that the named motions give a place in an image of this size. */
void sb_named_displacement(const struct sb_motions *motions, const double *coefficients,
                           int64_t rows, int64_t columns, double x, double y, double *moved);

/* The derivatives of u and v along x and y that the named motions give the image's centre. */
void sb_linear_part(const struct sb_motions *motions, const double *coefficients,
                    double slopes[2][2]);

#endif

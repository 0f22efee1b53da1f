/* Affine fits of small squares of the reference, and the strain between them. In SB_COMPUTE. */
#ifndef SB_SUBSETS_H
#define SB_SUBSETS_H

#include "kernels/dic/correlation.h"

/* The centres of the squares. */
struct sb_lattice {
    int first, step, rows, columns;
    int reach; /* From a centre to the edge of its square. */
};

struct sb_subset {
    float u[3], v[3]; /* At the centre, and their derivatives along x and y. */
    float zncc;       /* NaN if the fit has failed. */
    int32_t is_new;   /* Found by the latest pass. */
};

struct sb_subset_tally {
    int64_t news; /* 0 if no subset is new. */
    int64_t failures;
};

enum sb_subset_task {
    /* Starts each subset that has no fit yet from its frame's warp, unless that has an offset of
     * NaN. */
    SB_SEED_SUBSETS,
    /* Tries again where a new and better neighbour disagrees, from that neighbour's fit. */
    SB_SPREAD_SUBSETS,
    /* The fits before are of cleaned images. Keeps the more precise `plain` fit of each subset,
     * unless a fixed pattern has held that back. */
    SB_CHOOSE_SUBSETS,
};

/* One pass over the subsets of all frames. */
struct sb_subset_pass {
    struct sb_level level;
    struct sb_level warped; /* Has the fields of the warps. */
    const struct sb_warp *warps;
    int64_t frames;
    struct sb_lattice lattice;
    float least_zncc;
    enum sb_subset_task task;
    const struct sb_subset *plain;
    bool has_pattern;               /* The whole frames have shown a fixed pattern. */
    const struct sb_subset *before; /* NULL in the first, which seeds. */
    struct sb_subset *after;
    struct sb_subset_tally *tally; /* Zeroed before the pass. */
};

void sb_fit_subsets(const struct sb_device *device, const struct sb_subset_pass *pass);
void sb_cuda_fit_subsets(const struct sb_device *device, const struct sb_subset_pass *pass);

enum sb_map { SB_U_MAP, SB_V_MAP, SB_EXX_MAP, SB_EYY_MAP, SB_EXY_MAP, SB_ZNCC_MAP, SB_MAPS };

/* Sets all maps, [frames][rows][columns]. Green-Lagrange strain comes from planes through the good
 * subsets among `window` x `window`. A point beyond the lattice takes its displacement from the fit
 * of the outermost subset, if that covers it: so the window stays centred. */
void sb_draw_maps(const struct sb_device *device, const struct sb_subset *subsets, int64_t frames,
                  struct sb_lattice lattice, int window, float *const *maps);

/* xx, yy and xy, from the derivatives of u and v along x and y. */
SB_POINT void sb_green_strain(double ux, double uy, double vx, double vy, double *strain)
{
    strain[0] = ux + (ux * ux + vx * vx) / 2;
    strain[1] = vy + (uy * uy + vy * vy) / 2;
    strain[2] = (uy + vx + ux * uy + vx * vy) / 2;
}

#endif

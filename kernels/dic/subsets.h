/* Local displacements and strains. A subset is a small square of the reference, and each subset
 * gets its own affine fit to the frame. The strain comes from the fits of neighbouring subsets. The
 * kernels run in the queue SB_COMPUTE. */
#ifndef SB_SUBSETS_H
#define SB_SUBSETS_H

#include "kernels/dic/correlation.h"

/* The regular grid on which the centres of the subsets lie. */
struct sb_lattice {
    int first, step, rows, columns;
    int reach; /* The pixels from a centre to the edge of its subset. */
};

struct sb_subset {
    float u[3], v[3]; /* The displacement at the centre, and its derivatives along x and y. */
    float zncc;       /* The zero-normalised cross-correlation, or NaN if the fit has failed. */
    int32_t is_new;   /* The latest pass has found this fit. */
};

struct sb_subset_tally {
    int64_t new_fits; /* It is 0 if the pass has found no new fit. */
    int64_t failures;
};

enum sb_subset_task {
    /* Fits each subset that has no fit yet, starting from its frame's warp. A frame whose warp has
     * an offset of NaN is skipped. */
    SB_SEED_SUBSETS,
    /* Fits a subset again if a new and better neighbour disagrees with it, starting from that
     * neighbour's fit. */
    SB_SPREAD_SUBSETS,
    /* Chooses between the fits in `before`, which are of cleaned images, and those in `plain`,
     * which are of the original images. The plain fit is more precise, so it is kept unless a fixed
     * pattern has held it back. */
    SB_CHOOSE_SUBSETS,
};

/* One pass over the subsets of all frames. */
struct sb_subset_pass {
    struct sb_level level;
    struct sb_level warped; /* The level that has the fields to which the warps refer. */
    const struct sb_warp *warps;
    int64_t frames;
    struct sb_lattice lattice;
    float least_zncc;
    enum sb_subset_task task;
    const struct sb_subset *plain;
    bool has_pattern; /* The whole frames have shown a fixed pattern. */
    /* The previous fits. It is NULL in the first pass, which seeds. */
    const struct sb_subset *before;
    struct sb_subset *after;
    struct sb_subset_tally *tally; /* It must be zeroed before the pass. */
};

void sb_fit_subsets(const struct sb_device *device, const struct sb_subset_pass *pass);
void sb_cuda_fit_subsets(const struct sb_device *device, const struct sb_subset_pass *pass);

enum sb_map { SB_U_MAP, SB_V_MAP, SB_EXX_MAP, SB_EYY_MAP, SB_EXY_MAP, SB_ZNCC_MAP, SB_MAPS };

/* Sets all maps, each of which is [frames][rows][columns]. The Green-Lagrange strain comes from
 * planes that are fitted to the displacements of the good subsets among `window` x `window`.
 *
 * Near an edge, the window reaches beyond the lattice. A point out there takes its displacement
 * from the fit of the outermost subset, if that subset covers the point. So the window stays
 * centred. */
void sb_draw_maps(const struct sb_device *device, const struct sb_subset *subsets, int64_t frames,
                  struct sb_lattice lattice, int window, float *const *maps);

/* Sets the Green-Lagrange strains xx, yy and xy, from the derivatives of u and v along x and y. */
SB_POINT void sb_green_strain(double ux, double uy, double vx, double vy, double *strain)
{
    strain[0] = ux + (ux * ux + vx * vx) / 2;
    strain[1] = vy + (uy * uy + vy * vy) / 2;
    strain[2] = (uy + vx + ux * uy + vx * vy) / 2;
}

#endif

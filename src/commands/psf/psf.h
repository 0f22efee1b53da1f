/* The parts of the command `psf` that its benchmark also uses. */
#ifndef SB_COMMANDS_PSF_PSF_H
#define SB_COMMANDS_PSF_PSF_H

#include "src/methods/blur/shake.h"
#include "src/run/job.h"

struct sb_psf_options {
    struct sb_shape image_shape, size, grid, lens_grid;
    const char *poses, *lens;
    bool basis;
};

/* Collective. Reads the poses and the lens that the options name. */
struct sb_shake sb_describe_shake(struct sb_job *job);

#endif

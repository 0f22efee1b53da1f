/* Steps that pad a spectrum with zeros for a dealiased product, and that trim it again. They move
 * modes between a box of N cells a side and longer lines. The lines run along x, or along y once x
 * has been transformed. Only the wave numbers whose magnitude is below N / 2 are moved. */
#ifndef SB_PADDING_H
#define SB_PADDING_H

#include "kernels/base/device.h"

enum { SB_MOST_PADDED_FIELDS = 12 };

/* The modes of one field, without padding. A row is as long as in the spectrum of a real box, or is
 * a rank's part of such a row. */
struct sb_unpadded_field {
    void *modes;
    /* Padding multiplies each mode by powers of its wave numbers along the line and along z. These
     * are the exponents, from 0 to 2. */
    int line_power, z_power;
};

/* The arguments of both steps. The lines run along the first axis of the step's grid. The grid's
 * items are `planes` planes of the first field, then as many of the second field, and so on. */
struct sb_padding {
    struct sb_unpadded_field fields[SB_MOST_PADDED_FIELDS];
    int side, planes;
    int64_t line_step, plane_step; /* The strides within a field, counted in modes. */
    bool divides;                  /* Padding also divides by the square of the wave vector. */
    float scale;                   /* Trimming multiplies by it. */
};

/* Returns the step that fills the lines before an inverse transform. Both steps keep a pointer to
 * `padding`. */
struct sb_mode_step sb_padding_step(const struct sb_padding *padding);

/* Returns the step that copies the fields' modes out of the lines after a forward transform. */
struct sb_mode_step sb_trimming_step(const struct sb_padding *padding);

#endif

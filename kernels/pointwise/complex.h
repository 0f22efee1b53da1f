/* Complex numbers in single precision, for kernels. C99's complex type is several times slower. */
#ifndef SB_COMPLEX_H
#define SB_COMPLEX_H

#include <stdalign.h>

#include "kernels/base/grid.h"

/* The alignment lets a GPU load or store both parts at once. */
struct sb_complex {
    alignas(8) float re;
    float im;
};

SB_POINT struct sb_complex sb_complex_of(float re, float im)
{
    struct sb_complex value = {re, im};
    return value;
}

SB_POINT struct sb_complex sb_times(struct sb_complex a, struct sb_complex b)
{
    return sb_complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Stores the two parts separately, because GCC does not vectorise a loop that assigns whole
 * structs. */
SB_POINT void sb_put(struct sb_complex *place, struct sb_complex value)
{
    place->re = value.re;
    place->im = value.im;
}

#endif

#include "src/bench/chirp.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/host.h"

__extension__ typedef __int128 wide;

/* Powers are built from two short products, so that their rounding errors stay small. */
enum { STRIDE = 16 };

/* The phase of value j is (a j^2 + b j + c) / 8 N turns. */
struct term {
    wide a, b, c;
    double complex squares[SB_CHIRP_RUN]; /* The values for b = c = 0. */
};

/* A real line has the conjugate of the chirp as a second term. */
struct sb_chirp_line {
    int64_t length;
    double size;
    int term_count;
    struct term terms[2];
};

static double complex root(const struct sb_chirp_line *chirp, wide phase)
{
    int64_t period = 8 * chirp->length;
    return cexp(2 * M_PI * I * ((double)(int64_t)(phase % period) / (double)period));
}

/* C's own product checks for infinities, which is slow. */
static double complex times(double complex a, double complex b)
{
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                             creal(a) * cimag(b) + cimag(a) * creal(b));
}

struct sb_chirp_line *sb_chirp_create(int64_t length, int draw, bool is_real, bool is_spectrum)
{
    struct sb_chirp_line *chirp = sb_allocate(sizeof *chirp);
    chirp->length = length;
    chirp->term_count = is_real ? 2 : 1;
    chirp->size = (is_spectrum ? sqrt((double)length) : 1) / chirp->term_count;
    wide s = 2 * (length / (7 + draw) + 1) + length % 2;
    for (int i = 0; i < chirp->term_count; i++) {
        struct term *term = &chirp->terms[i];
        wide sign = i == 0 ? 1 : -1;
        term->a = is_spectrum ? 4 * sign : -4 * sign;
        term->b = is_spectrum ? 4 * s : -4 * s * sign;
        term->c = is_spectrum ? sign * (s * s - length) : 0;
        for (int j = 0; j < SB_CHIRP_RUN; j++)
            term->squares[j] = root(chirp, term->a * j * j);
    }
    return chirp;
}

void sb_chirp_values(const struct sb_chirp_line *chirp, struct sb_range run, double (*values)[2])
{
    memset(values, 0, run.count * sizeof *values);
    for (const struct term *term = chirp->terms; term < chirp->terms + chirp->term_count; term++) {
        wide j = run.first, slope = 2 * term->a * j + term->b;
        double complex coarse = chirp->size * root(chirp, (term->a * j + term->b) * j + term->c);
        double complex leap = root(chirp, STRIDE * slope), fine[STRIDE] = {1, root(chirp, slope)};
        for (int i = 2; i < STRIDE; i++)
            fine[i] = times(fine[i / 2], fine[i - i / 2]);
        for (int64_t first = 0; first < run.count; first += STRIDE, coarse = times(coarse, leap)) {
            for (int64_t i = first; i < sb_min(first + STRIDE, run.count); i++) {
                double complex value = times(times(coarse, fine[i - first]), term->squares[i]);
                values[i][0] += creal(value);
                values[i][1] += cimag(value);
            }
        }
    }
}

/* The kernels of modes.h. */
#include "kernels/cosmology/random.h"

struct wave {
    float x, y, z, q, inverse_q; /* The inverse of 0 is 0. */
};

SB_POINT struct wave wave_of(const int length[3], int mx, int my, int mz)
{
    struct wave k;
    k.x = (float)mx;
    k.y = (float)my * ((float)length[0] / (float)length[1]);
    k.z = (float)mz * ((float)length[0] / (float)length[2]);
    k.q = k.x * k.x + k.y * k.y + k.z * k.z;
    float inverse = sb_quotient(1, k.q);
    k.inverse_q = k.q > 0 ? inverse : 0;
    return k;
}

SB_POINT float radial_beyond_zero(const struct sb_radial *radial, float q)
{
    int32_t bits = sb_float_bits(q) - sb_float_bits(radial->least);
    bits = bits < 0 ? 0 : bits;
    int32_t node = bits >> SB_RADIAL_SHIFT;
    float part = (float)(bits & ((1 << SB_RADIAL_SHIFT) - 1)) * (1.0F / (1 << SB_RADIAL_SHIFT));
    float below = radial->values[node], above = radial->values[node + 1];
    return q > radial->cutoff ? 0 : below + part * (above - below);
}

SB_POINT float radial_at(const struct sb_radial *radial, float q)
{
    float value = radial_beyond_zero(radial, q);
    return q > 0 ? value : radial->at_zero;
}

SB_POINT struct sb_complex apply_gain(const struct sb_gain *gain, struct wave k,
                                      struct sb_complex mode)
{
    const float *t = gain->tensor, *v = gain->vector;
    float radial = radial_at(&gain->radial, k.q);
    float form = k.x * (t[0] * k.x + t[3] * k.y + t[4] * k.z) + k.y * (t[1] * k.y + t[5] * k.z) +
                 t[2] * k.z * k.z;
    float re = radial * (gain->constant + form * k.inverse_q);
    float im = radial * (v[0] * k.x + v[1] * k.y + v[2] * k.z) * k.inverse_q;
    return sb_times(sb_complex_of(re, im), mode);
}

/* The generator's modes are 0 on the Nyquist planes. */
SB_POINT float off_nyquist(const int length[3], int mx, int my, int mz, float scale)
{
    int on_nyquist = (2 * mx == length[0]) | (2 * my == length[1]) | (2 * mz == length[2]);
    return on_nyquist ? 0 : scale;
}

struct draw {
    struct sb_grid grid;
    uint64_t seed;
    int fixed;
    struct sb_gain gain;
};

/* The number of aliases that one launch adds up. The CPU takes only one, because a loop over them
 * would not vectorise. */
enum { GPU_ALIASES = 4, CPU_ALIASES = 1 };

struct weigh {
    struct sb_grid grid, source;
    struct sb_gain gain;
    /* The first plane of the source for this launch. Each later launch adds to the result of the
     * first. */
    int first_plane;
};

SB_POINT void weigh_at(const struct weigh *a, int64_t x, int y, int z)
{
    const struct sb_grid *grid = &a->grid, *source = &a->source;
    int my = sb_grid_wave(grid, 1, y), mz = grid->first[2] + z;
    struct sb_complex *mode = (struct sb_complex *)grid->data + sb_grid_index(grid, x, y, z);
    struct sb_complex sum = {a->first_plane ? mode->re : 0, a->first_plane ? mode->im : 0};
    SB_UNROLLED
    for (int i = 0; i < (SB_ON_GPU ? GPU_ALIASES : CPU_ALIASES); i++) {
        int plane = a->first_plane + (int)x + i * grid->length[0];
        if (i > 0 && plane >= source->length[0])
            break;
        const struct sb_complex *alias =
            (const struct sb_complex *)source->data +
            sb_grid_index(source, plane, y + grid->first[1] - source->first[1], z);
        struct wave k = wave_of(source->length, sb_grid_wave(source, 0, plane), my, mz);
        struct sb_complex term = apply_gain(&a->gain, k, sb_complex_of(alias->re, alias->im));
        sum = sb_complex_of(sum.re + term.re, sum.im + term.im);
    }
    sb_put(mode, sum);
}
SB_GRID_KERNEL(weigh)

/* One alias of a folded mode. `scale` is the factor of its random number. */
struct alias {
    int mx, my, mz;
    struct wave k;
    float scale;
};

/* x, y and z are indices in the fine box, before sampling. */
SB_POINT struct alias alias_at(const struct sb_fold *fold, int x, int y, int z)
{
    const int *sampled = fold->grid.length;
    const int length[3] = {sampled[0] * fold->ratio, sampled[1] * fold->ratio,
                           sampled[2] * fold->ratio};
    struct alias alias;
    alias.mx = sb_wave_number(x, length[0]);
    alias.my = sb_wave_number(y, length[1]);
    alias.mz = sb_wave_number(z, length[2]);
    alias.k = wave_of(sampled, alias.mx, alias.my, alias.mz);
    alias.scale =
        off_nyquist(length, alias.mx, alias.my, alias.mz, radial_at(&fold->radial, alias.k.q));
    return alias;
}

/* Sums over the aliases that have the same ky and kz. They are the sums of the density, of the
 * density over q, and of kx times the density over q. */
struct line_sums {
    struct sb_complex density, potential, along_x;
};

/* Adds an alias, whose random bits are given, to the sums. With a `side` of -1, it adds the alias
 * at -kx instead. */
SB_POINT struct line_sums add_alias(const struct sb_fold *fold, struct line_sums line,
                                    struct alias alias, int side, struct sb_philox bits)
{
    struct sb_complex mode =
        sb_mode_from_bits(bits, fold->fixed, side * alias.mx, alias.my, alias.mz, alias.scale);
    float inverse_q = alias.k.inverse_q, slope = (float)side * (alias.k.x * inverse_q);
    line.density.re += mode.re;
    line.density.im += mode.im;
    line.potential.re += inverse_q * mode.re;
    line.potential.im += inverse_q * mode.im;
    line.along_x.re += slope * mode.re;
    line.along_x.im += slope * mode.im;
    return line;
}

/* Adds a line to `sums`, which has the real and imaginary parts of the four fields. They lie
 * `apart` floats from each other. */
SB_POINT void add_line(float *sums, int apart, struct line_sums line, struct wave k)
{
    sums[0 * apart] += line.density.re;
    sums[1 * apart] += line.density.im;
    sums[2 * apart] -= line.along_x.im;
    sums[3 * apart] += line.along_x.re;
    sums[4 * apart] -= k.y * line.potential.im;
    sums[5 * apart] += k.y * line.potential.re;
    sums[6 * apart] -= k.z * line.potential.im;
    sums[7 * apart] += k.z * line.potential.re;
}

SB_POINT void put_folded(const struct sb_fold *fold, int64_t index, const float *sums, int apart)
{
    for (int field = 0; field < SB_FOLDED_FIELDS; field++) {
        float factor = field == 0 ? fold->density_factor : fold->displacement_factor;
        struct sb_complex mode = {factor * sums[2 * field * apart],
                                  factor * sums[(2 * field + 1) * apart]};
        if (fold->fields[field])
            sb_put((struct sb_complex *)fold->fields[field] + index, mode);
    }
}

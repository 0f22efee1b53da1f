/* The kernels of signal.h. */
#ifndef SB_SIGNAL_POINTS_H
#define SB_SIGNAL_POINTS_H

#include "kernels/launch.h"

#define SB_SUFFIX

struct cut_band {
    struct sb_grid grid;
    struct sb_spectra source, result;
    struct sb_band band;
};

SB_POINT int place_of_mode(const struct sb_spectra *spectra, unsigned k)
{
    unsigned parts = (unsigned)spectra->parts;
    return (int)(parts == 1 ? k : k % parts * (spectra->length / 2 / parts) + k / parts);
}

SB_POINT struct sb_complex unfolded_mode(const struct sb_spectra *spectra, int64_t item, int k)
{
    const struct sb_complex *modes = spectra->modes + item * spectra->pitch;
    if (!spectra->twiddles)
        return modes[k];
    int half = spectra->length / 2;
    struct sb_complex a = modes[place_of_mode(spectra, k == half ? 0 : k)];
    struct sb_complex b = modes[place_of_mode(spectra, k == 0 ? 0 : half - k)];
    struct sb_complex w = spectra->twiddles[k], odd = sb_complex_of(a.im + b.im, b.re - a.re);
    return sb_complex_of((a.re + b.re + w.re * odd.re - w.im * odd.im) / 2,
                         (a.im - b.im + w.re * odd.im + w.im * odd.re) / 2);
}

/* As in NumPy's irfft, the imaginary parts at 0 and at Nyquist count for nothing. */
SB_POINT struct sb_complex band_mode(const struct cut_band *a, int64_t item, int j)
{
    if (j > a->band.last)
        return sb_complex_of(0, 0);
    struct sb_complex mode = unfolded_mode(&a->source, item, a->band.first + j);
    float gain = j == a->band.last ? a->band.last_gain : a->band.gain;
    return sb_complex_of(gain * mode.re, j == 0 || 2 * j == a->result.length ? 0 : gain * mode.im);
}

/* Makes mode j and its mirror image, which folding mixes. */
SB_POINT void cut_band_at(const struct cut_band *a, int64_t item, int y, int j)
{
    (void)y;
    struct sb_complex *modes = a->result.modes + item * a->result.pitch;
    int mirror = a->result.length / 2 - j;
    struct sb_complex low = band_mode(a, item, j), high = band_mode(a, item, mirror);
    if (!a->result.twiddles) {
        modes[j] = low;
        modes[mirror] = high;
        return;
    }
    struct sb_complex w = a->result.twiddles[j],
                      even = sb_complex_of(low.re + high.re, low.im - high.im);
    struct sb_complex apart = sb_complex_of(low.re - high.re, low.im + high.im);
    struct sb_complex odd =
        sb_complex_of(w.im * apart.re - w.re * apart.im, w.re * apart.re + w.im * apart.im);
    modes[j] = sb_complex_of(even.re + odd.re, even.im + odd.im);
    if (j > 0)
        modes[mirror] = sb_complex_of(even.re - odd.re, odd.im - even.im);
}
SB_SCATTER_KERNEL(cut_band)

/* The columns that one point takes through all parts. */
enum { ABREAST = SB_ON_GPU ? 1 : SB_PART_GRAIN };

struct split_signals {
    struct sb_grid grid;
    struct sb_spectra spectra;
    struct sb_splitting splitting;
};

/* Their real and imaginary parts by turns. */
struct abreast {
    alignas(8) float at[2 * ABREAST];
};

SB_POINT void add_multiple(struct abreast *sum, float factor, const struct abreast *term)
{
    SB_SIMD
    for (int i = 0; i < 2 * ABREAST; i++)
        sum->at[i] += factor * term->at[i];
}

/* Of even + i sign odd. */
SB_POINT struct abreast twiddled(struct abreast even, float sign, struct abreast odd,
                                 struct abreast twiddles)
{
    struct abreast result;
    for (int i = 0; i < 2 * ABREAST; i += 2) {
        struct sb_complex sum = {even.at[i] - sign * odd.at[i + 1],
                                 even.at[i + 1] + sign * odd.at[i]};
        struct sb_complex product =
            sb_times(sum, sb_complex_of(twiddles.at[i], twiddles.at[i + 1]));
        result.at[i] = product.re;
        result.at[i + 1] = product.im;
    }
    return result;
}

/* A transform across the parts, by its definition. Parts s and -s share their roots, and so do the
 * results r and -r, which leaves a quarter of the products. */
SB_POINT void split_signals_at(const struct split_signals *a, int64_t item, int y, int z)
{
    (void)y;
    int parts = a->spectra.parts, pitch = a->grid.count[2];
    struct abreast *own = (struct abreast *)(a->spectra.modes + item * a->spectra.pitch) + z;
    const struct abreast *twiddles = (const struct abreast *)a->splitting.twiddles + z,
                         none = {{0}};
    struct abreast first = own[0], sums[SB_MOST_PAIRS], differences[SB_MOST_PAIRS];
    SB_UNROLLED
    for (int s = 1; s <= SB_MOST_PAIRS; s++) {
        struct abreast high = 2 * s < parts ? own[(parts - s) * pitch] : none;
        sums[s - 1] = differences[s - 1] = 2 * s < parts ? own[s * pitch] : none;
        add_multiple(&sums[s - 1], 1, &high);
        add_multiple(&differences[s - 1], -1, &high);
    }

    for (int r = 0; 2 * r < parts; r++) {
        const struct sb_complex *roots = a->splitting.roots + r * SB_MOST_PAIRS;
        int low = r * pitch, high = r > 0 ? (parts - r) * pitch : 0;
        struct abreast even = first, odd = none, ahead = twiddles[low], behind = twiddles[high];
        SB_UNROLLED
        for (int s = 0; s < SB_MOST_PAIRS; s++) {
            add_multiple(&even, roots[s].re, &sums[s]);
            add_multiple(&odd, roots[s].im, &differences[s]);
        }
        own[low] = twiddled(even, 1, odd, ahead);
        own[high] = twiddled(even, -1, odd, behind);
    }
}
SB_SCATTER_KERNEL(split_signals)

struct take_samples {
    struct sb_grid grid;
    struct sb_sampling sampling;
    struct sb_sample_rows result;
};

SB_POINT float sample_at(const struct sb_sampling *sampling, const float *signal, int64_t i)
{
    int64_t place = sampling->start + i * sampling->step, last = sampling->signal_length - 1;
    if (sampling->unit == 1)
        return signal[place];
    int64_t before = place / sampling->unit, past = place - before * sampling->unit;
    float here = signal[before], next = signal[before < last ? before + 1 : last];
    if (!sampling->is_nearest)
        return here + (float)past / (float)sampling->unit * (next - here);
    bool is_odd = (before % 2 != 0) != sampling->starts_odd;
    return 2 * past + is_odd > sampling->unit ? next : here;
}

SB_POINT void take_samples_at(const struct take_samples *a, int64_t stream, int row, int x)
{
    int64_t i = (int64_t)row * a->result.length + x;
    const float *signal = a->sampling.signals + stream * a->sampling.signal_length;
    a->result.samples[(stream * a->result.rows + row) * a->result.pitch + x] =
        i < a->sampling.count ? sample_at(&a->sampling, signal, i) : 0;
}
SB_SCATTER_KERNEL(take_samples)

struct join_rows {
    struct sb_grid grid;
    struct sb_sample_rows source;
    int64_t count;
    float *result;
};

SB_POINT void join_rows_at(const struct join_rows *a, int64_t stream, int row, int x)
{
    int64_t i = (int64_t)row * a->source.length + x;
    if (i < a->count)
        a->result[stream * a->count + i] =
            a->source.samples[(stream * a->source.rows + row) * a->source.pitch + x];
}
SB_GRID_KERNEL(join_rows)

#undef SB_SUFFIX

#endif

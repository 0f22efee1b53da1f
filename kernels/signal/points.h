/* The kernels of signal.h. */
#ifndef SB_SIGNAL_POINTS_H
#define SB_SIGNAL_POINTS_H

#include "kernels/pointwise/launch.h"

#define SB_SUFFIX

enum { PART_SHIFT = 34 };

struct cut_band {
    struct sb_grid grid;
    struct sb_spectra source, result;
    struct sb_band band;
    unsigned part_length; /* Of the source. */
    uint64_t per_part;    /* 2^PART_SHIFT divided by the source's number of parts, rounded up. */
};

/* Returns the index of mode k in a spectrum that comes in parts. The multiplication divides
 * exactly, because k times the number of parts is below 2^PART_SHIFT. */
SB_POINT int place_of_mode(const struct cut_band *a, unsigned k)
{
    unsigned within = (unsigned)(k * a->per_part >> PART_SHIFT);
    return (int)((k - within * a->source.parts) * a->part_length + within);
}

SB_POINT struct sb_complex unfolded_mode(const struct cut_band *cut, int64_t item, int k)
{
    const struct sb_spectra *spectra = &cut->source;
    const struct sb_complex *modes = spectra->modes + item * spectra->pitch;
    if (!spectra->twiddles)
        return modes[k];
    int half = spectra->length / 2;
    struct sb_complex a = modes[place_of_mode(cut, k == half ? 0 : k)];
    struct sb_complex b = modes[place_of_mode(cut, k == 0 ? 0 : half - k)];
    struct sb_complex odd = sb_times(spectra->twiddles[k], sb_complex_of(a.im + b.im, b.re - a.re));
    return sb_complex_of((a.re + b.re + odd.re) / 2, (a.im - b.im + odd.im) / 2);
}

/* Returns mode j of the result. As in NumPy's irfft, the imaginary parts at 0 and at the Nyquist
 * frequency are ignored. */
SB_POINT struct sb_complex band_mode(const struct cut_band *a, int64_t item, int j)
{
    if (j > a->band.last)
        return sb_complex_of(0, 0);
    struct sb_complex mode = unfolded_mode(a, item, a->band.first + j);
    float gain = j == a->band.last ? a->band.last_gain : a->band.gain;
    return sb_complex_of(gain * mode.re, j == 0 || 2 * j == a->result.length ? 0 : gain * mode.im);
}

/* Makes mode j and its mirror image, mode length / 2 - j, because folding mixes the two. */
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
    struct sb_complex w = a->result.twiddles[j];
    struct sb_complex even = sb_complex_of(low.re + high.re, low.im - high.im);
    struct sb_complex odd =
        sb_times(sb_complex_of(w.im, w.re), sb_complex_of(low.re - high.re, low.im + high.im));
    modes[j] = sb_complex_of(even.re + odd.re, even.im + odd.im);
    if (j > 0)
        modes[mirror] = sb_complex_of(even.re - odd.re, odd.im - even.im);
}
SB_SCATTER_KERNEL(cut_band)

/* The number of neighbouring columns that one call takes through all the parts. */
enum { ABREAST = SB_ON_GPU ? 1 : SB_PART_GRAIN };

struct split_signals {
    struct sb_grid grid;
    struct sb_spectra spectra;
    struct sb_splitting splitting;
};

/* The values of those columns, with real and imaginary parts alternating. */
struct abreast {
    alignas(8) float at[2 * ABREAST];
};

/* Sets the result to first + factor * second. */
SB_POINT void combine(struct abreast *result, const struct abreast *first, float factor,
                      const struct abreast *second)
{
    SB_SIMD
    for (int i = 0; i < 2 * ABREAST; i++)
        result->at[i] = first->at[i] + factor * second->at[i];
}

/* Sets the result to (even + i sign odd) times the twiddle factors. */
SB_POINT void put_twiddled(struct abreast *result, const struct abreast *even, float sign,
                           const struct abreast *odd, const struct abreast *twiddles)
{
    SB_INDEPENDENT
    for (int i = 0; i < 2 * ABREAST; i += 2) {
        struct sb_complex sum = {even->at[i] - sign * odd->at[i + 1],
                                 even->at[i + 1] + sign * odd->at[i]};
        struct sb_complex product =
            sb_times(sum, sb_complex_of(twiddles->at[i], twiddles->at[i + 1]));
        result->at[i] = product.re;
        result->at[i + 1] = product.im;
    }
}

/* Transforms across the parts, by the sum that defines a DFT. Parts s and -s share their roots, and
 * so do the results r and -r. That leaves only a quarter of the products to compute. */
SB_POINT void split_signals_at(const struct split_signals *a, int64_t item, int y, int z)
{
    (void)y;
    int parts = a->spectra.parts, pitch = a->grid.count[2];
    struct abreast *own = (struct abreast *)(a->spectra.modes + item * a->spectra.pitch) + z;
    const struct abreast *twiddles = (const struct abreast *)a->splitting.twiddles + z;
    const struct abreast first = own[0], none = {{0}};
    struct abreast sums[SB_MOST_PAIRS], differences[SB_MOST_PAIRS];
    SB_UNROLLED
    for (int s = 1; s <= SB_MOST_PAIRS; s++) {
        /* A pair that does not exist is the first part less itself. */
        bool exists = 2 * s < parts;
        const struct abreast *low = own + exists * s * pitch,
                             *high = own + exists * (parts - s) * pitch;
        combine(&sums[s - 1], low, exists ? 1 : -1, high);
        combine(&differences[s - 1], low, -1, high);
    }

    for (int r = 0; 2 * r < parts; r++) {
        const struct sb_complex *roots = a->splitting.roots + r * SB_MOST_PAIRS;
        int low = r * pitch, high = r > 0 ? (parts - r) * pitch : 0;
        struct abreast even, odd, ahead = twiddles[low], behind = twiddles[high];
        combine(&even, &first, roots[0].re, &sums[0]);
        combine(&odd, &none, roots[0].im, &differences[0]);
        SB_UNROLLED
        for (int s = 1; s < SB_MOST_PAIRS; s++) {
            combine(&even, &even, roots[s].re, &sums[s]);
            combine(&odd, &odd, roots[s].im, &differences[s]);
        }
        put_twiddled(&own[low], &even, 1, &odd, &ahead);
        put_twiddled(&own[high], &even, -1, &odd, &behind);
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

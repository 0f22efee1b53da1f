#include "kernels/cosmology/random_span.h"

#include <string.h>

#include "kernels/base/grid.h"
#include "kernels/cosmology/random.h"

#ifdef __x86_64__

#include <immintrin.h>

/* Most of Philox's work is the high halves of products. GCC does not find AVX2's instruction for
 * them by itself, so this code names it. */
#define AVX2 __attribute__((target("avx2")))

enum { LANES = 8, ODD_LANES = 0xAA };
typedef uint32_t words __attribute__((vector_size(LANES * sizeof(uint32_t))));

AVX2 static words high_products(uint32_t factor, words values)
{
    __m256i factors = _mm256_set1_epi64x(factor);
    __m256i even = _mm256_mul_epu32((__m256i)values, factors);
    __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)values, 32), factors);
    return (words)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, ODD_LANES);
}

/* One round of sb_philox() on all counters, of which there may be a few more than `count`. */
AVX2 static void run_round(words *a, words *b, words *c, words *d, int count, uint32_t low,
                           uint32_t high)
{
    for (int i = 0; i * LANES < count; i++) {
        words old_a = a[i], old_c = c[i];
        a[i] = high_products(SB_PHILOX_FACTOR_C, old_c) ^ b[i] ^ low;
        b[i] = SB_PHILOX_FACTOR_C * old_c;
        c[i] = high_products(SB_PHILOX_FACTOR_A, old_a) ^ d[i] ^ high;
        d[i] = SB_PHILOX_FACTOR_A * old_a;
    }
}

AVX2 static void draw_with_avx2(struct sb_span_bits *bits, uint64_t seed, int mx, int my, int first,
                                int count, int length)
{
    union {
        uint32_t single[SB_SPAN];
        words vectors[SB_SPAN / LANES];
    } a, b, c, d;
    for (int z = 0; z < (count + LANES - 1) / LANES * LANES; z++) {
        struct sb_philox counter = sb_mode_counter(mx, my, sb_wave_number(first + z, length));
        a.single[z] = counter.a;
        b.single[z] = counter.b;
        c.single[z] = counter.c;
        d.single[z] = counter.d;
    }
    for (uint32_t round = 0; round < SB_PHILOX_ROUNDS; round++)
        run_round(a.vectors, b.vectors, c.vectors, d.vectors, count,
                  (uint32_t)seed + round * SB_PHILOX_LOW_STEP,
                  (uint32_t)(seed >> 32) + round * SB_PHILOX_HIGH_STEP);
    memcpy(bits->a, a.single, count * sizeof *bits->a);
    memcpy(bits->b, b.single, count * sizeof *bits->b);
}

#endif

void sb_draw_span_bits(struct sb_span_bits *bits, uint64_t seed, int mx, int my, struct sb_range z,
                       int length)
{
    int first = (int)z.first, count = (int)z.count;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        draw_with_avx2(bits, seed, mx, my, first, count, length);
        return;
    }
#endif
    for (int i = 0; i < count; i++) {
        struct sb_philox drawn = sb_mode_bits(seed, mx, my, sb_wave_number(first + i, length));
        bits->a[i] = drawn.a;
        bits->b[i] = drawn.b;
    }
}

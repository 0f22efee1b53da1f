#include "kernels/cosmology/random.h"
#include "kernels/cosmology/random_span.h"
#include "tests/unit/unit.h"

/* The known-answer vectors that come with Random123 (D. E. Shaw Research). */
static void philox_gives_the_published_values(void **state)
{
    (void)state;
    const struct {
        struct sb_philox counter;
        uint64_t key;
        struct sb_philox result;
    } vectors[] = {
        {{0, 0, 0, 0}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX},
         UINT64_MAX,
         {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         0x299f31d0a4093822,
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (int i = 0; i < SB_LENGTH(vectors); i++) {
        struct sb_philox found = sb_philox(vectors[i].counter, vectors[i].key);
        assert_memory_equal(&found, &vectors[i].result, sizeof found);
    }
}

static void a_span_has_the_bits_of_its_modes(void **state)
{
    (void)state;
    enum { FIRST = 3, LENGTH = 300 };
    const uint64_t seed = 0x123456789ABCDEF0U;
    for (int count = 0; count <= SB_SPAN; count++) {
        int mx = count % 3 - 1, my = count / 3 % 3 - 1;
        struct sb_span_bits bits;
        sb_draw_span_bits(&bits, seed, mx, my, (struct sb_range){FIRST, count}, LENGTH);
        for (int i = 0; i < count; i++) {
            int z = FIRST + i;
            struct sb_philox right = sb_mode_bits(seed, mx, my, z > LENGTH / 2 ? z - LENGTH : z);
            assert_int_equal(bits.a[i], right.a);
            assert_int_equal(bits.b[i], right.b);
        }
    }
}

static void assert_accurate(uint32_t bits)
{
    double u = (bits + 0.5) * 0x1p-32;
    assert_true(fabs(sb_minus_log_uniform(bits) / -log(u) - 1) < 3e-7);
    struct sb_complex phase = sb_uniform_phase(bits, 1);
    assert_true(hypot(phase.re - cos(2 * M_PI * u), phase.im - sin(2 * M_PI * u)) < 2e-7);
}

static void logarithm_and_phase_hold_to_both_ends(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 1U << 20; i++) {
        assert_accurate(i);
        assert_accurate(~i);
        assert_accurate(i * 2654435761U);
    }
}

static void decay_holds_down_to_zero(void **state)
{
    (void)state;
    for (int i = 0; i < 1 << 20; i++) {
        float x = (float)i * -1e-4F;
        assert_true(fabs(sb_exp_nonpositive(x) - exp((double)x)) < 2e-7);
    }
    assert_true(sb_exp_nonpositive(0) == 1 && sb_exp_nonpositive(-1e20F) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_values),
        cmocka_unit_test(a_span_has_the_bits_of_its_modes),
        cmocka_unit_test(logarithm_and_phase_hold_to_both_ends),
        cmocka_unit_test(decay_holds_down_to_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

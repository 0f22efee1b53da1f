/* The real transforms of plans that expect a long run, against the definition. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/base/local_fft.h"
#include "src/base/host.h"
#include "tests/unit/unit.h"

enum { ROWS = 70, LONGEST = 250, PITCH = LONGEST + 2 };

static void transform(struct sb_fft_spec spec, enum sb_direction direction, float *in, float *out)
{
    spec.direction = direction;
    void *work = sb_device_allocate(&sb_cpu, sb_local_fft_work_bytes(&sb_cpu, &spec));
    struct sb_local_fft *fft = sb_local_fft_create(&sb_cpu, &spec, work);
    sb_local_fft_run(&sb_cpu, fft, sb_plain_call(in, out));
    sb_local_fft_destroy(&sb_cpu, fft);
    sb_device_release(&sb_cpu, work);
}

static void check_rows(int length, bool in_place)
{
    static float right[ROWS][LONGEST], field[ROWS * PITCH], apart[ROWS * PITCH];
    const struct sb_fft_spec spec = {SB_SINGLE,          .real = true,         .dims = 1,
                                     .length = {length}, .count = ROWS,        .stride = 1,
                                     .workload = 1e15,   .is_dense = !in_place};
    int pitch = in_place ? length + 2 : length;
    float *modes = in_place ? field : apart;
    for (int i = 0; i < ROWS * length; i++)
        field[i / length * pitch + i % length] = right[i / length][i % length] =
            (float)drand48() - 0.5F;

    transform(spec, SB_FORWARD, field, modes);
    for (int row = 0; row < ROWS; row++) {
        for (int k = 0; k <= length / 2; k++) {
            const float *found = &modes[row * (length + 2) + 2 * k];
            double complex sum = 0;
            for (int j = 0; j < length; j++)
                sum += right[row][j] * cexp(-2 * M_PI * I * j * k / length);
            assert_true(cabs(found[0] + I * found[1] - sum) < 1e-6 * sqrt(length));
        }
    }
    for (int i = 0; i < ROWS * length && !in_place; i++)
        field[i] = NAN;
    transform(spec, SB_INVERSE, modes, field);
    for (int i = 0; i < ROWS * length; i++)
        assert_true(fabsf(field[i / length * pitch + i % length] / (float)length -
                          right[i / length][i % length]) < 1e-6F);
}

static void half_lengths_of_every_remainder(void **state)
{
    (void)state;
    const int lengths[] = {30, 32, 34, 36, 38, LONGEST};
    for (int i = 0; i < SB_LENGTH(lengths); i++) {
        check_rows(lengths[i], true);
        check_rows(lengths[i], false);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(half_lengths_of_every_remainder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

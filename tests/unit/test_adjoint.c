/* <Ax, y> = <x, A'y> for the blur, on the CPU, and on a GPU if there is one. */
#include <math.h>
#include <stdlib.h>

#include "kernels/cuda/gpu.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/host.h"
#include "src/bench/separable.h"
#include "src/methods/blur/operator.h"
#include "tests/unit/unit.h"

enum { FRAMES = 2 };

static float *noise(int stream, int64_t count)
{
    float *values = sb_allocate(count * (int64_t)sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)sb_random_at(stream, i);
    return values;
}

struct product {
    double value, scale;
};

/* Of `other` with what the operator makes of `source`. */
static struct product product_with(const struct sb_blur_operator *blur, bool is_adjoint, void *work,
                                   const float *source, int64_t sources, const float *other,
                                   int64_t results)
{
    const struct sb_device *device = blur->device;
    int64_t source_bytes = sources * (int64_t)sizeof(float);
    int64_t result_bytes = results * (int64_t)sizeof(float);
    float *from = sb_device_allocate(device, source_bytes),
          *to = sb_device_allocate(device, result_bytes);
    float *result = noise(9, results);
    sb_copy_now(device, from, source, source_bytes);
    sb_copy_now(device, to, result, result_bytes);
    sb_apply_blur(blur, is_adjoint, from, to, FRAMES, work);
    sb_copy_now(device, result, to, result_bytes);
    struct product product = {0};
    for (int64_t i = 0; i < results; i++) {
        product.value += (double)result[i] * other[i];
        product.scale = hypot(product.scale, (double)result[i] * other[i]);
    }
    sb_device_release(device, from);
    sb_device_release(device, to);
    free(result);
    return product;
}

static void check(const struct sb_device *device, struct sb_blur_axis down,
                  struct sb_blur_axis across)
{
    int64_t blurred = (int64_t)FRAMES * down.pixels * across.pixels;
    int64_t sharp =
        (int64_t)FRAMES * (down.pixels + down.taps - 1) * (across.pixels + across.taps - 1);
    float *kernels = noise(0, (int64_t)down.nodes * across.nodes * down.taps * across.taps);
    float *x = noise(1, sharp), *y = noise(2, blurred);
    struct sb_blur_operator blur;
    sb_plan_blur(&blur, device, (struct sb_psf){down, across, kernels}, true);
    void *tables = sb_device_allocate(device, blur.table_bytes);
    void *work = sb_device_allocate(device, sb_size_blur(&blur, FRAMES));
    sb_load_blur(&blur, tables);

    struct product forward = product_with(&blur, false, work, x, sharp, y, blurred);
    struct product adjoint = product_with(&blur, true, work, y, blurred, x, sharp);
    assert_true(forward.scale > 0);
    assert_true(fabs(forward.value - adjoint.value) < 1e-5 * forward.scale);

    sb_device_release(device, work);
    sb_device_release(device, tables);
    sb_end_blur(&blur);
    free(kernels);
    free(x);
    free(y);
}

static void check_all(const struct sb_device *device)
{
    const struct sb_blur_axis axes[] = {{1, 1, 1},   {5, 2, 21},  {98, 3, 31},
                                        {197, 8, 9}, {40, 40, 3}, {150, 2, 141}};
    for (int i = 0; i < SB_LENGTH(axes) * SB_LENGTH(axes); i++)
        check(device, axes[i / SB_LENGTH(axes)], axes[i % SB_LENGTH(axes)]);
}

static void on_the_cpu(void **state)
{
    (void)state;
    check_all(&sb_cpu);
}

static void on_a_gpu(void **state)
{
    (void)state;
    struct sb_gpu gpu = sb_gpu_open(0, &sb_library_error);
    if (gpu.device)
        check_all(gpu.device);
    else
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(on_the_cpu), cmocka_unit_test(on_a_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

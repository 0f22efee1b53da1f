#include <math.h>

#include "src/bench/fourier.h"
#include "src/bench/separable.h"
#include "src/fourier/measurement.h"

void sb_bench_power(struct sb_job *job, struct sb_bench *bench, enum sb_transport transport)
{
    struct sb_measurement measurement = {0};
    sb_plan_measurement(job, &measurement, sb_bench_shape(job, bench, 1024), SB_SINGLE, "--shape",
                        transport);
    struct sb_box *box = sb_open_measured_box(job, &measurement);
    struct sb_separable field, spectrum;
    sb_separable_create(&measurement.problem, &field, &spectrum);
    double modulus = sb_separable_whiten(&field, &spectrum), error = 0;

    sb_separable_load(&field, box);
    sb_bench_file(job, bench, box, &bench->shape, field.number);
    sb_measure_shells(box, &measurement);
    for (int64_t j = 0; j < measurement.shells; j++) {
        struct sb_shell sum = measurement.sums[j];
        error +=
            pow(sum.power / sum.modes / (modulus * modulus) - 1, 2) / (double)measurement.shells;
    }
    sb_bench_accept(bench, sqrt(error), SB_SINGLE, "the power");

    for (int64_t i = 0; i < bench->repeat; i++) {
        sb_separable_load(&field, box);
        sb_bench_start(job, bench);
        sb_measure_shells(box, &measurement);
        sb_bench_stop(job, bench, i, 1);
    }
    sb_separable_destroy(&field);
    sb_separable_destroy(&spectrum);
}

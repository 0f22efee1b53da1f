#include "src/bench/fourier.h"
#include "src/bench/separable.h"
#include "src/run/array/boxes.h"

void sb_bench_filter(struct sb_job *job, struct sb_bench *bench, struct sb_problem problem,
                     struct sb_filter filter, enum sb_transport transport)
{
    problem.repeats = bench->repeat;
    struct sb_plan plan = sb_plan_boxes(job, &(struct sb_demand){1, {problem}}, transport);
    struct sb_box *box = sb_bench_open_box(job, &plan);

    struct sb_separable field, spectrum;
    sb_separable_create(&problem, 1, &field, &spectrum);
    sb_load_first_draw(&problem, box);
    while (sb_bench_next(bench)) {
        if (bench->is_last)
            sb_separable_load(&field, box);
        sb_bench_start(job, bench);
        sb_filter_box(box, &problem, filter);
        sb_bench_stop(job, bench);
    }
    sb_bench_file(job, bench, box, &bench->shape, field.number);
    sb_separable_blur(&field, &spectrum, filter.sigma);
    sb_bench_accept(bench, sb_separable_error(&field, box), problem.precision, "the blurred field");
    sb_separable_destroy(&field);
    sb_separable_destroy(&spectrum);
}

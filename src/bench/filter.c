#include <math.h>

#include "src/bench/separable.h"
#include "src/bench/table.h"
#include "src/commands/filter.h"
#include "src/methods/fourier/filtering.h"
#include "src/run/array/boxes.h"

/* Only a Gaussian filter can be checked. */
static void run_filter_trials(struct sb_job *job, struct sb_bench *bench, struct sb_problem problem,
                              struct sb_filter filter, const struct sb_distribution *distribution)
{
    problem.repeats = bench->repeat;
    struct sb_plan plan =
        sb_plan_boxes(job->boxes, &(struct sb_demand){1, {problem}}, distribution);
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

void sb_time_filter(struct sb_job *job, struct sb_bench *bench)
{
    struct sb_filter_options *opt = job->step->options;
    struct sb_filter filter = sb_describe_filter(job->step);
    if (filter.above >= 0 || isfinite(filter.upto))
        sb_refuse(
            "bench: of the filters, only --gaussian has a known result to be checked against");
    if (!sb_given(&job->step->settings, &opt->gaussian))
        filter.sigma = 1;
    struct sb_problem problem =
        sb_describe_filtering(opt, sb_bench_shape(job, bench, 1024), "--shape");
    run_filter_trials(job, bench, problem, filter, &opt->distribution);
}

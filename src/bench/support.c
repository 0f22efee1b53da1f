/* What the commands' benchmarks share. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/bench/bench.h"
#include "src/run/array/boxes.h"
#include "src/run/inputs.h"
#include "src/run/outputs.h"

const struct sb_shape *sb_bench_shape(const struct sb_job *job, struct sb_bench *bench,
                                      int64_t gpu_side)
{
    int64_t side = job->resources.device->kind == SB_GPU ? gpu_side : 256;
    if (bench->shape.axes == 0)
        bench->shape = (struct sb_shape){3, {side, side, side}};
    return &bench->shape;
}

bool sb_bench_next(struct sb_bench *bench)
{
    bench->is_last = bench->runs_begun == bench->repeat;
    return bench->runs_begun++ <= bench->repeat;
}

static double exchanged_seconds(const struct sb_job *job)
{
    return sb_exchanged_seconds(job->boxes) + job->report.seconds[SB_EXCHANGING];
}

void sb_bench_start(const struct sb_job *job, struct sb_bench *bench)
{
    sb_device_finish(job->resources.device);
    sb_barrier();
    bench->exchanged = exchanged_seconds(job);
    bench->started = sb_now();
}

void sb_bench_stop(const struct sb_job *job, struct sb_bench *bench)
{
    sb_device_finish(job->resources.device);
    double seconds = sb_now() - bench->started;
    int64_t timed = bench->runs_begun - 2;
    if (timed < 0)
        return;
    bench->seconds[timed] += sb_most_of_all(seconds);
    bench->exchange_seconds[timed] += sb_most_of_all(exchanged_seconds(job) - bench->exchanged);
}

void sb_bench_accept(struct sb_bench *bench, double error, enum sb_precision precision,
                     const char *what)
{
    if (!(error <= (precision == SB_SINGLE ? 1e-5 : 1e-12)))
        sb_give_up("bench: %s is wrong, with a relative error of %.2g", what, error);
    sb_agree();
    bench->error = fmax(bench->error, error);
}

void sb_bench_require_one_round(const struct sb_plan *plan)
{
    if (plan->layouts[0].rounds > 1)
        sb_refuse("--shape: a benchmark holds its whole batch at once, so the batch must fit in "
                  "memory and have an item for each rank");
}

struct sb_box *sb_bench_open_box(struct sb_job *job, const struct sb_plan *plan)
{
    sb_bench_require_one_round(plan);
    struct sb_box *box = sb_open_box(job->boxes, &plan->layouts[0]);
    sb_box_next_round(box);
    return box;
}

static void remove_file(void *path)
{
    if (sb_world()->rank == 0)
        unlink(path);
    free(path);
}

struct sb_scratch_file sb_bench_create_file(struct sb_job *job, const struct sb_bench *bench,
                                            const struct sb_shape *shape, enum sb_element element)
{
    int64_t tag = sb_least_of_all(getpid());
    char *path = sb_format("%s/splitbox-bench-%d.h5", bench->io, (int)tag);
    struct sb_dataset field = {"field", *shape, element};
    struct sb_destination *destination = sb_claim(job, path, false);
    sb_clear_destination(destination, sb_datasets_bytes(&field, 1));
    struct sb_output *output = sb_new_output(job, destination, &field, 1);
    sb_own(&job->owner, path, remove_file);
    return (struct sb_scratch_file){path, output};
}

void sb_bench_file(struct sb_job *job, struct sb_bench *bench, struct sb_box *box,
                   const struct sb_shape *shape, struct sb_number number)
{
    if (!bench->io)
        return;
    double start = sb_now();
    struct sb_scratch_file file = sb_bench_create_file(job, bench, shape, sb_element_of(number));
    sb_write_box(&job->report, box, file.output, 0, 0);
    sb_output_commit(file.output);
    bench->write_seconds = sb_most_of_all(sb_now() - start);

    /* So that a check that follows sees only what was read. */
    sb_box_scale(box, 0);
    start = sb_now();
    sb_read_box(&job->report, box, sb_open_array(job, file.path, NULL), number);
    bench->read_seconds = sb_most_of_all(sb_now() - start);
}

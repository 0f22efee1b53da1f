/* The benchmark of the distributed FFT. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "mpi/world.h"
#include "src/bench/bench.h"
#include "src/bench/separable.h"
#include "src/job/boxes.h"

static void fill(struct sb_box *box, const struct sb_separable *array)
{
    struct sb_transfer load = sb_box_load(box, array->number, array->length[SB_MAX_DIMS - 1]);
    for (struct sb_block block; sb_transfer_next(&load, &block);)
        sb_separable_fill(array, block);
}

/* The relative L2 error over all ranks. A wrong result ends the benchmark. */
static double checked_error(struct sb_box *box, const struct sb_separable *array, const char *name)
{
    double sums[2] = {0, 0};
    struct sb_transfer store = sb_box_store(box, array->number, array->length[SB_MAX_DIMS - 1]);
    for (struct sb_block block; sb_transfer_next(&store, &block);)
        sb_separable_compare(array, block, sums);
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, sb_world()->all);

    double error = sqrt(sums[0] / sums[1]);
    if (!(error <= (array->number.precision == SB_SINGLE ? 1e-5 : 1e-12)))
        sb_give_up("bench: the %s is wrong, with a relative error of %.2g", name, error);
    sb_agree();
    return error;
}

static void remove_file(void *path)
{
    if (sb_world()->rank == 0)
        unlink(path);
    free(path);
}

/* Sends the field through a file, as the command would. */
static void time_file(struct sb_job *job, struct sb_bench *bench, struct sb_box *box,
                      struct sb_number number)
{
    int64_t tag = sb_least_of_all(getpid());
    char *path = sb_format("%s/splitbox-bench-%d.h5", bench->io, (int)tag);
    struct sb_dataset dataset = {"field", bench->shape, number};

    double start = sb_now();
    struct sb_output *output = sb_new_output(job);
    sb_output_create(output, path, false, &dataset, 1);
    sb_job_own(job, path, remove_file);
    sb_write_box(job, box, output, 0);
    sb_output_commit(output);
    bench->write_seconds = sb_most_of_all(sb_now() - start);

    /* So that the check that follows sees only what was read. */
    sb_box_scale(box, 0);
    start = sb_now();
    sb_read_box(job, box, sb_open_array(job, path, NULL), number);
    bench->read_seconds = sb_most_of_all(sb_now() - start);
}

/* A first round trip, which also makes the plans. */
static void check(struct sb_job *job, struct sb_bench *bench, struct sb_box *box,
                  const struct sb_problem *problem)
{
    struct sb_separable field, spectrum;
    sb_separable_create(problem, &field, &spectrum);
    fill(box, &field);
    sb_box_forward(box);
    sb_box_to_natural(box);
    bench->error = checked_error(box, &spectrum, "spectrum");

    sb_box_to_transposed(box);
    sb_box_inverse(box);
    sb_box_scale(box, 1 / (double)sb_product(problem->length, problem->dims));
    if (bench->io)
        time_file(job, bench, box, field.number);
    bench->error = fmax(bench->error, checked_error(box, &field, "field"));
    sb_separable_destroy(&field);
    sb_separable_destroy(&spectrum);
}

void sb_bench_box(struct sb_job *job, struct sb_bench *bench, struct sb_problem problem,
                  enum sb_transport transport)
{
    problem.forward = problem.inverse = true;
    problem.repeats = bench->repeat;
    struct sb_layout layout = sb_lay_out_box(job, &problem, transport);
    if (layout.rounds > 1)
        sb_refuse("--shape: a benchmark holds its whole batch at once, so the batch must fit in "
                  "memory and have an item for each rank");
    struct sb_box *box = sb_open_box(job, &layout);
    sb_box_next_round(box);
    check(job, bench, box, &problem);

    for (int64_t i = 0; i < bench->repeat; i++) {
        MPI_Barrier(sb_world()->all);
        double start = sb_now(), exchanged = sb_box_exchange_seconds(box);
        sb_box_forward(box);
        sb_box_inverse(box);
        bench->seconds[i] = sb_most_of_all(sb_now() - start) / 2;
        bench->exchange_seconds[i] = sb_most_of_all(sb_box_exchange_seconds(box) - exchanged) / 2;
        sb_box_scale(box, 1 / (double)sb_product(problem.length, problem.dims));
    }
}

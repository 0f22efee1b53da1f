/* Correct uses of the shared library. Usage: library-values DEVICE. It names each that passes. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include "caller.h"

static const int64_t shape[] = {7, 10, 12};

static void plan_and_verify(splitbox_context *context, const splitbox_fft_options *options)
{
    splitbox_fft *fft = plan(context, options);
    verify(fft, options);
    REQUIRE(splitbox_fft_destroy(fft) == SPLITBOX_OK);
}

static void kinds_and_axes(splitbox_context *context)
{
    for (int i = 0; i < 12; i++) {
        splitbox_fft_options options = splitbox_fft_defaults(1 + i % 3, shape);
        options.kind = i % 2 ? SPLITBOX_REAL : SPLITBOX_COMPLEX;
        options.in_place = i >= 6;
        options.precision = i / 2 % 2 ? SPLITBOX_DOUBLE : SPLITBOX_SINGLE;
        options.batch = 1 + i / 4;
        options.process_grid[1] = i == 5 || i == 8 ? job.ranks : 0;
        plan_and_verify(context, &options);
    }
}

static void ghost_cells(splitbox_context *context)
{
    splitbox_region brick = last_axis_share(shape);
    brick.stride[2] = 1;
    brick.stride[1] = brick.count[2] + 2;
    brick.stride[0] = brick.stride[1] * (brick.count[1] + 2);
    splitbox_fft_options options = splitbox_fft_defaults(3, shape);
    options.kind = SPLITBOX_REAL;
    options.field = &brick;
    plan_and_verify(context, &options);
}

/* The area is not aligned, and between transforms the other plan overwrites it. */
static void shared_work_area(splitbox_context *context)
{
    splitbox_fft_options options[] = {splitbox_fft_defaults(3, shape),
                                      splitbox_fft_defaults(3, (int64_t[]){9, 5, 11})};
    options[1].kind = SPLITBOX_REAL;
    options[1].precision = SPLITBOX_DOUBLE;
    splitbox_fft *ffts[2];
    int64_t bytes = 0;
    for (int i = 0; i < 2; i++) {
        options[i].external_work = true;
        ffts[i] = plan(context, &options[i]);
        if (splitbox_fft_work_bytes(ffts[i]) > bytes)
            bytes = splitbox_fft_work_bytes(ffts[i]);
    }
    REQUIRE(bytes > 0);
    char *work = allocate_on_device(bytes + 3);
    for (int i = 0; i < 2; i++)
        REQUIRE(splitbox_fft_set_work(ffts[i], work + 3) == SPLITBOX_OK);
    for (int i = 0; i < 4; i++)
        verify(ffts[i % 2], &options[i % 2]);
    for (int i = 0; i < 2; i++)
        REQUIRE(splitbox_fft_destroy(ffts[i]) == SPLITBOX_OK);
    free_on_device(work);
}

/* The size of the work area depends on the threads, and a plan must keep to the size it gave. */
static void more_threads_after_planning(splitbox_context *context)
{
    enum { GUARD = 1 << 22 };
    int threads = omp_get_max_threads();
    splitbox_fft_options options = splitbox_fft_defaults(3, (int64_t[]){96, 64, 80});
    options.external_work = true;
    omp_set_num_threads(1);
    splitbox_fft *fft = plan(context, &options);
    int64_t bytes = splitbox_fft_work_bytes(fft);
    char *work = allocate_on_device(bytes + GUARD);
    memset(work, 1, bytes + GUARD);
    omp_set_num_threads(4);
    REQUIRE(splitbox_fft_set_work(fft, work) == SPLITBOX_OK);
    verify(fft, &options);
    REQUIRE(omp_get_max_threads() == 4);
    for (int64_t i = bytes; i < bytes + GUARD; i++)
        REQUIRE(work[i] == 1);
    omp_set_num_threads(threads);
    splitbox_fft_destroy(fft);
    free_on_device(work);
}

static void stream(splitbox_context *context)
{
    REQUIRE(splitbox_context_set_stream(context, job.stream) == SPLITBOX_OK);
    kinds_and_axes(context);
    ghost_cells(context);
    REQUIRE(splitbox_context_unset_stream(context) == SPLITBOX_OK);
}

enum { POOL_BYTES = 1 << 20 };

/* Both arrays and the work area lie in the middle of one allocation. */
static void verify_within(splitbox_context *context, char *pool)
{
    for (int i = 0; i < 4; i++) {
        splitbox_fft_options options = splitbox_fft_defaults(3, shape);
        options.kind = i % 2 ? SPLITBOX_REAL : SPLITBOX_COMPLEX;
        options.in_place = i >= 2;
        splitbox_fft *fft = plan(context, &options);
        REQUIRE(splitbox_fft_work_bytes(fft) <= POOL_BYTES / 2);
        REQUIRE(splitbox_fft_set_work(fft, pool + POOL_BYTES / 2) == SPLITBOX_OK);
        verify_in(fft, &options, pool + 8, pool + 8 + (options.in_place ? 0 : POOL_BYTES / 4));
        splitbox_fft_destroy(fft);
    }
}

static void middle_of_an_allocation(splitbox_context *context)
{
    void *pool = allocate_on_device(POOL_BYTES);
    verify_within(context, pool);
    free_on_device(pool);
}

#ifdef WITH_CUDA
static void memory_pool(splitbox_context *context)
{
    void *pool = NULL;
    REQUIRE(!cudaMallocAsync(&pool, POOL_BYTES, job.stream) && !cudaStreamSynchronize(job.stream));
    verify_within(context, pool);
    REQUIRE(!cudaFreeAsync(pool, job.stream));
}

static void managed_memory(splitbox_context *context)
{
    void *pool = NULL;
    REQUIRE(!cudaMallocManaged(&pool, POOL_BYTES, cudaMemAttachGlobal));
    verify_within(context, pool);
    REQUIRE(!cudaFree(pool));
}
#endif

static void run(splitbox_context *context, const char *name, void (*use)(splitbox_context *))
{
    use(context);
    if (job.rank == 0)
        puts(name);
    fflush(stdout);
}

#define RUN(use) run(context, #use, use)

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    start_job(argv[1]);
    splitbox_context *context = NULL;
    REQUIRE(splitbox_context_create(MPI_COMM_WORLD, job.device, &context) == SPLITBOX_OK);
    RUN(kinds_and_axes);
    RUN(ghost_cells);
    RUN(shared_work_area);
    RUN(middle_of_an_allocation);
    if (job.device == SPLITBOX_CPU)
        RUN(more_threads_after_planning);
    else
        RUN(stream);
#ifdef WITH_CUDA
    if (job.device == SPLITBOX_GPU) {
        RUN(memory_pool);
        RUN(managed_memory);
    }
#endif
    REQUIRE(splitbox_context_destroy(context) == SPLITBOX_OK);
    return MPI_Finalize();
}

#include "caller.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

struct job job;

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: on rank %d, this does not hold: %s\n", file, line, job.rank, condition);
    _exit(1);
}

void start_job(const char *device)
{
    int threads = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    job.is_last = job.rank == job.ranks - 1;
    job.device = strcmp(device, "gpu") == 0 ? SPLITBOX_GPU : SPLITBOX_CPU;
    REQUIRE(!splitbox_device_problem(job.device));
#ifdef WITH_CUDA
    if (job.device == SPLITBOX_GPU)
        REQUIRE(!cudaStreamCreateWithFlags((cudaStream_t *)&job.stream, cudaStreamNonBlocking));
#endif
}

/* Memory */

static void *allocate(int64_t bytes, bool on_host)
{
    void *memory = NULL;
#ifdef WITH_CUDA
    if (job.device == SPLITBOX_GPU)
        REQUIRE(!(on_host ? cudaMallocHost : cudaMalloc)(&memory, bytes + 1));
#endif
    (void)on_host;
    memory = memory ? memory : malloc(bytes + 1);
    REQUIRE(memory);
    return memory;
}

static void release(void *memory, bool on_host)
{
#ifdef WITH_CUDA
    if (job.device == SPLITBOX_GPU) {
        REQUIRE(!(on_host ? cudaFreeHost : cudaFree)(memory));
        return;
    }
#endif
    (void)on_host;
    free(memory);
}

void *allocate_on_device(int64_t bytes)
{
    return allocate(bytes, false);
}

void free_on_device(void *memory)
{
    release(memory, false);
}

#ifdef WITH_CUDA
static void dawdle(void *unused)
{
    (void)unused;
    usleep(5000);
}
#endif

/* An upload arrives late, so a transform that did not wait for it would read the wrong values. */
static void copy(void *to, const void *from, int64_t bytes, bool is_upload)
{
#ifdef WITH_CUDA
    if (job.device == SPLITBOX_GPU) {
        REQUIRE(!is_upload || !cudaLaunchHostFunc(job.stream, dawdle, NULL));
        REQUIRE(!cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, job.stream));
        REQUIRE(is_upload || !cudaStreamSynchronize(job.stream));
        return;
    }
#endif
    (void)is_upload;
    memcpy(to, from, bytes);
}

/* Plans */

splitbox_fft *plan(splitbox_context *context, const splitbox_fft_options *options)
{
    splitbox_fft *fft = NULL;
    if (splitbox_fft_create(context, options, &fft) != SPLITBOX_OK)
        fail(__FILE__, __LINE__, splitbox_last_error(context));
    return fft;
}

splitbox_region last_axis_share(const int64_t *shape)
{
    int64_t first = shape[2] * job.rank / job.ranks, end = shape[2] * (job.rank + 1) / job.ranks;
    return (splitbox_region){.first = {0, 0, first}, .count = {shape[0], shape[1], end - first}};
}

/* The field is a sum of products of one factor for each axis. So its spectrum is the same sum, of
 * the factors' transforms, and those are short enough to be summed directly. */

enum { TERMS = 2, MOST_BATCH = 3, LONGEST = 128, GAP_BYTE = 0x5a };

struct side {
    splitbox_region region;
    int parts; /* Real numbers in an element. */
    double complex factors[MOST_BATCH * TERMS][3][LONGEST];
    char *expected, *found, *on_device;
};

static void make_factors(const splitbox_fft_options *options, int term, int axis,
                         struct side *field, struct side *spectrum)
{
    int64_t n = options->shape[axis];
    REQUIRE(n <= LONGEST && options->batch <= MOST_BATCH);
    for (int i = 0; i < n; i++) {
        double complex value = cexp(I * (i * i * (0.7 + axis) + (i + 1) * (1.3 + term)));
        field->factors[term][axis][i] = field->parts == 1 ? creal(value) : value;
        for (int k = 0; k < n; k++)
            spectrum->factors[term][axis][k] +=
                field->factors[term][axis][i] *
                cexp(-2 * M_PI * I * (double)(i * k % n) / (double)n);
    }
}

static double complex value_at(const struct side *side, int64_t array, const int64_t *index)
{
    double complex sum = 0;
    for (int64_t term = array * TERMS; term < (array + 1) * TERMS; term++) {
        double complex product = 1;
        for (int axis = 0; axis < 3; axis++)
            product *= side->factors[term][axis][side->region.first[axis] + index[axis]];
        sum += product;
    }
    return sum;
}

/* Writes the side's values, times `scale`, into `expected`. */
static void expect(struct side *side, const splitbox_fft_options *options, double scale)
{
    const int64_t *count = side->region.count, *stride = side->region.stride;
    int64_t size = count[0] * count[1] * count[2];
    memset(side->expected, GAP_BYTE, side->region.bytes);
    for (int64_t n = 0; n < options->batch * size; n++) {
        int64_t index[] = {n / count[2] / count[1] % count[0], n / count[2] % count[1],
                           n % count[2]};
        double complex value = scale * value_at(side, n / size, index);
        void *array = side->expected + n / size * (side->region.bytes / options->batch);
        int64_t at = index[0] * stride[0] + index[1] * stride[1] + index[2] * stride[2];
        for (int part = 0; part < side->parts; part++) {
            double number = part ? cimag(value) : creal(value);
            if (options->precision == SPLITBOX_DOUBLE)
                ((double *)array)[at * side->parts + part] = number;
            else
                ((float *)array)[at * side->parts + part] = (float)number;
        }
    }
}

static double number_at(const void *array, int64_t i, int64_t width)
{
    return width == sizeof(double) ? ((const double *)array)[i] : ((const float *)array)[i];
}

/* Collective. */
static void compare(struct side *side, const splitbox_fft_options *options)
{
    int64_t width = options->precision == SPLITBOX_DOUBLE ? sizeof(double) : sizeof(float);
    char gap[sizeof(double)];
    memset(gap, GAP_BYTE, sizeof gap);
    copy(side->found, side->on_device, side->region.bytes, false);
    double squares[2] = {0};
    for (int64_t i = 0; i < side->region.bytes / width; i++) {
        if (memcmp(side->expected + i * width, gap, width) == 0) {
            REQUIRE(options->in_place || memcmp(side->found + i * width, gap, width) == 0);
            continue;
        }
        double right = number_at(side->expected, i, width);
        squares[0] += pow(number_at(side->found, i, width) - right, 2);
        squares[1] += right * right;
    }
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(sqrt(squares[0] / squares[1]) < (width == sizeof(double) ? 1e-12 : 1e-5));
}

static void verify_direction(splitbox_fft *fft, const splitbox_fft_options *options, bool forward,
                             struct side *from, struct side *to)
{
    const int64_t *shape = options->shape;
    expect(from, options, 1);
    expect(to, options, forward ? 1 : (double)(shape[0] * shape[1] * shape[2]));
    memset(to->found, GAP_BYTE, to->region.bytes);
    copy(to->on_device, to->found, to->region.bytes, true);
    copy(from->on_device, from->expected, from->region.bytes, true);
    REQUIRE((forward ? splitbox_fft_forward : splitbox_fft_inverse)(fft, from->on_device,
                                                                    to->on_device) == SPLITBOX_OK);
    compare(to, options);
    copy(from->found, from->on_device, from->region.bytes, false);
    REQUIRE(options->in_place || memcmp(from->found, from->expected, from->region.bytes) == 0);
}

void verify_in(splitbox_fft *fft, const splitbox_fft_options *options, void *field, void *spectrum)
{
    struct side sides[] = {
        {splitbox_fft_field(fft), options->kind == SPLITBOX_REAL ? 1 : 2, .on_device = field},
        {splitbox_fft_spectrum(fft), 2, .on_device = spectrum},
    };
    for (int i = 0; i < options->batch * TERMS * 3; i++)
        make_factors(options, i / 3, i % 3, &sides[0], &sides[1]);
    for (int i = 0; i < 2; i++) {
        sides[i].expected = allocate(sides[i].region.bytes, true);
        sides[i].found = allocate(sides[i].region.bytes, true);
    }
    verify_direction(fft, options, true, &sides[0], &sides[1]);
    verify_direction(fft, options, false, &sides[1], &sides[0]);
    for (int i = 0; i < 2; i++) {
        release(sides[i].expected, true);
        release(sides[i].found, true);
    }
}

void verify(splitbox_fft *fft, const splitbox_fft_options *options)
{
    int64_t bytes = splitbox_fft_spectrum(fft).bytes;
    void *field = allocate_on_device(splitbox_fft_field(fft).bytes + options->in_place * bytes);
    void *spectrum = allocate_on_device(bytes);
    verify_in(fft, options, field, options->in_place ? field : spectrum);
    free_on_device(field);
    free_on_device(spectrum);
}

/* FFTW-MPI with measured plans and a transposed spectrum, on one thread a rank. It is timed both in
 * place and out of place, and the better of the two is reported. */
#include <fftw3-mpi.h>

#include "peer.h"

struct plans {
    fftwf_plan forward, inverse;
};

static size_t local_elements(const struct request *request)
{
    ptrdiff_t shape[3], unused[4];
    memcpy(shape, request->length, sizeof shape);
    if (request->real)
        shape[request->dims - 1] = shape[request->dims - 1] / 2 + 1;
    return fftwf_mpi_local_size_transposed(request->dims, shape, MPI_COMM_WORLD, &unused[0],
                                           &unused[1], &unused[2], &unused[3]);
}

static struct plans make_plans(const struct request *request, fftwf_complex *field,
                               fftwf_complex *modes)
{
    unsigned out = FFTW_MEASURE | FFTW_DESTROY_INPUT | FFTW_MPI_TRANSPOSED_OUT;
    unsigned in = FFTW_MEASURE | FFTW_DESTROY_INPUT | FFTW_MPI_TRANSPOSED_IN;
    int dims = request->dims;
    const ptrdiff_t *length = request->length;
    if (request->real)
        return (struct plans){
            fftwf_mpi_plan_dft_r2c(dims, length, (float *)field, modes, MPI_COMM_WORLD, out),
            fftwf_mpi_plan_dft_c2r(dims, length, modes, (float *)field, MPI_COMM_WORLD, in)};
    return (struct plans){
        fftwf_mpi_plan_dft(dims, length, field, modes, MPI_COMM_WORLD, FFTW_FORWARD, out),
        fftwf_mpi_plan_dft(dims, length, modes, field, MPI_COMM_WORLD, FFTW_BACKWARD, in)};
}

static double time_plans(const struct request *request, fftwf_complex *field, fftwf_complex *modes)
{
    struct plans plans = make_plans(request, field, modes);
    if (!plans.forward || !plans.inverse) {
        fprintf(stderr, "peer-fftw-mpi: FFTW cannot plan this transform\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    float *values = (float *)field;
    size_t floats = 2 * local_elements(request);
    for (size_t i = 0; i < floats; i++)
        values[i] = (float)(2 * drand48() - 1);

    double milliseconds[1 + MOST_REPEATS];
    for (int i = 0; i <= request->repeat; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        fftwf_execute(plans.forward);
        fftwf_execute(plans.inverse);
        milliseconds[i] = (MPI_Wtime() - start) * 1e3 / 2;
        MPI_Allreduce(MPI_IN_PLACE, &milliseconds[i], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        for (size_t j = 0; j < floats; j++)
            values[j] *= (float)(1 / request->cells);
    }
    fftwf_destroy_plan(plans.forward);
    fftwf_destroy_plan(plans.inverse);
    return median(milliseconds + 1, request->repeat);
}

int main(int argc, char **argv)
{
    struct request request = parse_request(argc, argv);
    MPI_Init(NULL, NULL);
    fftwf_mpi_init();
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    size_t elements = local_elements(&request);
    fftwf_complex *field = fftwf_alloc_complex(elements), *modes = fftwf_alloc_complex(elements);
    double in_place = time_plans(&request, field, field);
    double out_of_place = time_plans(&request, field, modes);
    if (rank == 0 && in_place <= out_of_place)
        print_result(in_place, elements * sizeof *field);
    else if (rank == 0)
        print_result(out_of_place, 2 * elements * sizeof *field);

    fftwf_free(field);
    fftwf_free(modes);
    MPI_Finalize();
    return 0;
}

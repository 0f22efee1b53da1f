/* FFTW-MPI with measured plans and a transposed spectrum, on one thread a rank. It is timed both in
 * place and out of place, and the better of the two is reported. */
#include <fftw3-mpi.h>

#include "peer.h"

struct plans {
    fftwf_plan forward, inverse;
};

/* This rank's planes of the field, and its rows of the transposed spectrum. */
struct share {
    size_t elements;
    ptrdiff_t planes, first_plane, rows, first_row;
    ptrdiff_t shape[3]; /* Of the spectrum. */
};

static struct share share_of(const struct request *request)
{
    struct share share;
    memcpy(share.shape, request->length, sizeof share.shape);
    share.shape[request->dims - 1] = (ptrdiff_t)row_floats(request) / 2;
    share.elements =
        fftwf_mpi_local_size_transposed(request->dims, share.shape, MPI_COMM_WORLD, &share.planes,
                                        &share.first_plane, &share.rows, &share.first_row);
    return share;
}

/* It leaves `mode` as it is, unless this rank has the one that is checked. */
static void pick_mode(const struct request *request, const struct share *share,
                      fftwf_complex *modes, float *mode)
{
    ptrdiff_t row = checked_mode(request, 1) - share->first_row;
    ptrdiff_t index = (row * share->shape[0] + checked_mode(request, 0)) * share->shape[2];
    if (row >= 0 && row < share->rows)
        memcpy(mode, modes[index + (request->dims == 3 ? checked_mode(request, 2) : 0)],
               sizeof *modes);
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

struct timing {
    double milliseconds, error;
};

static struct timing time_plans(const struct request *request, fftwf_complex *field,
                                fftwf_complex *modes)
{
    struct plans plans = make_plans(request, field, modes);
    if (!plans.forward || !plans.inverse) {
        fprintf(stderr, "peer-fftw-mpi: FFTW cannot plan this transform\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    struct share share = share_of(request);
    size_t plane = 2 * share.shape[1] * share.shape[2];
    size_t first = share.first_plane * plane, floats = share.planes * plane;
    float *values = (float *)field, mode[2] = {0, 0};

    double milliseconds[1 + MOST_REPEATS];
    for (int i = 0; i <= request->repeat; i++) {
        for (size_t j = 0; j < floats && (i == 0 || i == request->repeat); j++)
            values[j] = value_at(first + j);
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        fftwf_execute(plans.forward);
        pick_mode(request, &share, modes, mode);
        fftwf_execute(plans.inverse);
        milliseconds[i] = (MPI_Wtime() - start) * 1e3 / 2;
        MPI_Allreduce(MPI_IN_PLACE, &milliseconds[i], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        for (size_t j = 0; j < floats; j++)
            values[j] *= (float)(1 / request->cells);
    }
    fftwf_destroy_plan(plans.forward);
    fftwf_destroy_plan(plans.inverse);

    double sums[SUMS] = {0};
    for (size_t j = 0; j < floats; j++)
        add_float(request, first + j, values[j], sums);
    MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, mode, 2, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    return (struct timing){median(milliseconds + 1, request->repeat),
                           require_right("peer-fftw-mpi", sums, mode)};
}

int main(int argc, char **argv)
{
    struct request request = parse_request(argc, argv);
    MPI_Init(NULL, NULL);
    fftwf_mpi_init();
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    size_t elements = share_of(&request).elements;
    fftwf_complex *field = fftwf_alloc_complex(elements), *modes = fftwf_alloc_complex(elements);
    struct timing in_place = time_plans(&request, field, field);
    struct timing out_of_place = time_plans(&request, field, modes);
    if (rank == 0 && in_place.milliseconds <= out_of_place.milliseconds)
        print_result(in_place.milliseconds, elements * sizeof *field, in_place.error);
    else if (rank == 0)
        print_result(out_of_place.milliseconds, 2 * elements * sizeof *field, out_of_place.error);

    fftwf_free(field);
    fftwf_free(modes);
    MPI_Finalize();
    return 0;
}
